"""Loading a model of transformers, without its progress bar and its report."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers.utils import logging

from boxless.core.errors import BoxlessError


@contextmanager
def loading(role: str, name: str) -> Iterator[None]:
    """Turns a library's complaints about the files of the model `name` into a message."""
    try:
        yield
    except Exception as error:  # the errors of the hub and of each file format have no common base
        raise BoxlessError(f"The {role} '{name}' could not be loaded: {error}") from error


def load_pretrained(auto_class: Any, role: str, name: str, needed: str = "", **options: Any) -> Any:
    """The model in float32, ready for inference, with every tensor that `needed` matches.

    The library would fill those that are missing or misshapen with random numbers.
    """
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Unlike disable_progress_bar, this leaves the hub its bars for downloads.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        with loading(role, name):
            model, report = auto_class.from_pretrained(
                name,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # its error would point to the report
                **options,
            )
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)
    lacking = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if missing := sorted(key for key in lacking if re.match(needed, key)):
        raise BoxlessError(
            f"The {role} '{name}' lacks {len(missing)} of its tensors: it has no weights for "
            f"{missing[0]}. Use a whole checkpoint that was trained as a {role}."
        )
    return model.eval()
