"""Loading a model of transformers, without its progress bar and its report."""

from typing import Any

import torch
from transformers.utils import logging


def load_quietly(auto_class: Any, name: str, **options: Any) -> tuple[Any, list[str]]:
    """The model in float32, and the names of the tensors that its files lack or have misshapen.

    The library fills those with random numbers, so the caller must refuse any that it needs.
    """
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Unlike disable_progress_bar, this leaves the hub its bars for downloads.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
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
    return model, sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
