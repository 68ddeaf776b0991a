"""Class names as the text input of an open-vocabulary detector."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from boxless.core.errors import BoxlessError
from boxless.detection.pretrained import load_tokenizer

NO_CLASS = -1


class Phrase(NamedTuple):
    text: str
    owner: int  # the position of its class in the vocabulary


@dataclass(frozen=True)
class Prompt:
    inputs: Mapping[str, Tensor]  # the model's text arguments
    columns: Tensor  # [K] those of the model's logits that stand for a class
    owners: Tensor  # [K] the class of each

    def to(self, device: torch.device) -> "Prompt":
        inputs = {key: tokens.to(device) for key, tokens in self.inputs.items()}
        return Prompt(inputs, self.columns.to(device), self.owners.to(device))


def class_prompts(config: Any, name: str, classes: Sequence[str]) -> list[Prompt]:
    """Make the prompts that ask the model `name` for the classes. No weights are loaded."""
    phrases, tokenizer = class_phrases(classes), load_tokenizer("detector", name)
    if hasattr(config, "max_text_len"):  # a Grounding DINO
        return joined_prompts(phrases, tokenizer, config.max_text_len)
    return [separate_prompts(phrases, tokenizer, config.text_config.max_position_embeddings)]


def class_phrases(classes: Sequence[str]) -> list[Phrase]:
    """Each part of a name becomes plain words: "ball/sports_ball" gives "ball", "sports ball"."""
    # A full stop or question mark would end the phrase for Grounding DINO.
    return [
        Phrase(text, owner)
        for owner, name in enumerate(classes)
        for part in name.split("/")
        if (text := re.sub(r"[\s_.?]+", " ", part).strip().lower())
    ]


def separate_prompts(phrases: Sequence[Phrase], tokenizer: Any, limit: int) -> Prompt:
    """Make a batch [T, tokens] with one phrase a row."""
    texts = [f"a photo of a {phrase.text}" for phrase in phrases]
    for phrase, ids in zip(phrases, tokenizer(texts, verbose=False)["input_ids"], strict=True):
        _check_length(phrase, len(ids), limit)
    batch = tokenizer(texts, padding="max_length", max_length=limit, return_tensors="pt")
    inputs = {key: batch[key] for key in ("input_ids", "attention_mask")}
    return _prompt(inputs, torch.tensor([phrase.owner for phrase in phrases]))


def joined_prompts(phrases: Sequence[Phrase], tokenizer: Any, limit: int) -> list[Prompt]:
    """Make prompts [1, T] such as "cup. dining table.", as few as keep T within `limit`."""
    stop = (tokenizer.convert_tokens_to_ids("."), NO_CLASS)
    first, last = (tokenizer.cls_token_id, NO_CLASS), (tokenizer.sep_token_id, NO_CLASS)
    bodies: list[list[tuple[int, int]]] = [[]]
    for phrase in phrases:
        ids = tokenizer.encode(phrase.text, add_special_tokens=False, verbose=False)
        tokens = [*((token, phrase.owner) for token in ids), stop]
        _check_length(phrase, len([first, *tokens, last]), limit)
        if len([first, *bodies[-1], *tokens, last]) > limit:
            bodies.append([])
        bodies[-1] += tokens
    columns = [torch.tensor([first, *body, last]).T for body in bodies]
    return [_prompt({"input_ids": ids[None]}, owners) for ids, owners in columns]


def _prompt(inputs: Mapping[str, Tensor], owners: Tensor) -> Prompt:
    """`owners` [T] has the class of every column, or NO_CLASS."""
    (columns,) = torch.where(owners != NO_CLASS)
    return Prompt(inputs, columns, owners[columns])


def _check_length(phrase: Phrase, tokens: int, limit: int) -> None:
    if tokens > limit:
        raise BoxlessError(
            f"The prompt for the class '{phrase.text}' has {tokens} tokens, and this detector "
            f"reads at most {limit}. Shorten the class's name, or choose another detector."
        )
