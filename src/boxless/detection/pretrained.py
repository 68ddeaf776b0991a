"""Loading a model of transformers, without its progress bar and its report."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoConfig, AutoImageProcessor, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging

from boxless.core.errors import BoxlessError
from boxless.core.hub import described, hub_fault, present_refusal, revision_of


@contextmanager
def loading(role: str, name: str) -> Iterator[str | None]:
    """The block gets the commit to load, and a library's complaint in it becomes a message."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield revision_of(name)
    except Exception as error:  # the errors of the hub and of each file format have no common base
        fault = hub_fault(error) or present_refusal(name) or error
        raise BoxlessError(f"The {role} {described(name)} could not be loaded: {fault}") from error
    finally:
        logging.set_verbosity(verbosity)


def stored_config(role: str, name: str) -> dict[str, Any]:
    """Read config.json as it stands, even of a model that transformers does not know."""
    with loading(role, name) as revision:
        return PreTrainedConfig.get_config_dict(name, revision=revision)[0]


def read_config(role: str, name: str, supported: Collection[str]) -> Any:
    if (kind := stored_config(role, name).get("model_type")) not in supported:
        found = f"is of type '{kind}'" if kind else "has no config.json with a model_type"
        raise BoxlessError(
            f"The {role} '{name}' {found}. Use one of these types: {', '.join(sorted(supported))}."
        )
    with loading(role, name) as revision:
        return AutoConfig.from_pretrained(name, revision=revision)


def load_tokenizer(role: str, name: str) -> Any:
    with loading(role, name) as revision:
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
        # Without its files, the library makes a tokenizer to which every word is unknown.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise FileNotFoundError("its tokenizer's files are missing")
    return tokenizer


def load_detector(auto_class: Any, name: str, config: Any) -> tuple[Any, Any]:
    """Return a detector's model and its image processor, both of the same commit."""
    with loading("detector", name) as revision:
        processor = AutoImageProcessor.from_pretrained(name, revision=revision)
    return load_pretrained(auto_class, "detector", name, config=config), processor


def load_pretrained(auto_class: Any, role: str, name: str, needed: str = "", **options: Any) -> Any:
    """Load the model in float32 for inference, and require every tensor that `needed` matches.

    The library would fill those that are missing or misshapen with random numbers.
    """
    # Unlike disable_progress_bar, this leaves the hub its bars for downloads.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        with loading(role, name) as revision:
            model, report = auto_class.from_pretrained(
                name,
                revision=revision,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # its error would point to the report
                **options,
            )
    finally:
        logging.set_tqdm_hook(hook)
    lacking = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if missing := sorted(key for key in lacking if re.match(needed, key)):
        raise BoxlessError(
            f"The {role} '{name}' lacks {len(missing)} of its tensors: it has no weights for "
            f"{missing[0]}. Use a whole checkpoint that was trained as a {role}."
        )
    return model.eval()
