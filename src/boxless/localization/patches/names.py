"""The names of classes as vectors, which SigLIP's `meanings` of patches can be compared with."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from boxless.core.text import letters

# What a patch may be instead of a class. One that is a class is left out.
BACKGROUND = (
    *("wall", "floor", "ceiling", "sky", "grass", "tree", "road", "ground", "water", "building"),
    *("mountain", "sand", "snow", "window", "fence", "room", "field", "curtain", "shelf", "rock"),
)
PEOPLE = ("person", "face", "hand", "clothes")  # background only where no class is a person
PROMPTS_AT_ONCE = 64


def words_for(classes: Sequence[str]) -> list[str]:
    """The classes, as in "cup or glass" for cup/glass, and then the background."""
    taken = {letters(part) for name in classes for part in name.split("/")}
    others = [*BACKGROUND, *(() if "person" in taken else PEOPLE)]
    spoken = [name.replace("_", " ").replace("/", " or ") for name in classes]
    return [*spoken, *(word for word in others if word not in taken)]


@torch.no_grad()
def word_vectors(model: str, words: Sequence[str]) -> Tensor:
    """[words, D], of unit length."""
    from transformers import SiglipTextModel

    from boxless.detection.pretrained import load_pretrained, load_tokenizer, read_config

    read_config("model of names", model, ["siglip"])
    encoder = load_pretrained(SiglipTextModel, "model of names", model)
    # It was trained on texts padded to its full length, and reads the last position.
    tokens = load_tokenizer("model of names", model)(
        [f"a photo of a {word}" for word in words],
        padding="max_length",
        truncation=True,
        max_length=encoder.config.max_position_embeddings,
        return_tensors="pt",
    )["input_ids"]
    vectors = [encoder(some).pooler_output for some in tokens.split(PROMPTS_AT_ONCE)]
    return F.normalize(torch.cat(vectors), dim=1)
