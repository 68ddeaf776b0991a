"""Reading a VinVL checkpoint: every tensor accounted for, and no code run."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Size, Tensor

from boxless.core.errors import BoxlessError

logger = logging.getLogger(__name__)

FAULTS_SHOWN = 10
BOX_HEAD, ATTRIBUTE_HEAD = "roi_heads.box.feature_extractor.", "attribute.feature_extractor."


def read_checkpoint(
    path: Path, required: Mapping[str, Size], optional: Mapping[str, Size]
) -> dict[str, Tensor]:
    """Read the wanted tensors as float32, and check their shapes. Others are ignored."""
    stored = _stored_tensors(path)
    shapes = {**required, **optional}
    tensors = {name: stored[key].float() for name, key in _stored_keys(shapes, stored).items()}

    faults = [f"{name} is missing" for name in required if name not in tensors]
    for name, tensor in tensors.items():
        if tensor.shape != shapes[name]:
            faults.append(f"{name} has shape {list(tensor.shape)}, not {list(shapes[name])}")
        elif not tensor.isfinite().all():
            faults.append(f"{name} has values that are not finite")
    if faults:
        more = f"; and {len(faults) - FAULTS_SHOWN} more" if len(faults) > FAULTS_SHOWN else ""
        raise BoxlessError(
            f"{path} does not fit the VinVL network: {'; '.join(faults[:FAULTS_SHOWN])}{more}. "
            "Use the X152-C4 checkpoint, or give this one's sizes in the setting `architecture`."
        )
    _warn_of_differing_copies(path, tensors, stored)
    return tensors


def _stored_tensors(path: Path) -> dict[str, Tensor]:
    content: object
    try:
        if path.suffix == ".safetensors":
            content = load_file(path)
        else:
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise nearly anything
        # torch's own message advises turning the protection off, so only its finding is passed on.
        if refused := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise BoxlessError(
                f"{path} was refused: opening it would run {refused[1]}. "
                "Use a copy that holds only tensors, such as a .safetensors file."
            ) from error
        raise BoxlessError(
            f"{path} could not be read as a checkpoint ({type(error).__name__}). "
            "It may be incomplete: download it again."
        ) from error
    if isinstance(content, dict):
        content = content.get("model", content)
    if not isinstance(content, dict):
        raise BoxlessError(f"{path} holds no dictionary of tensors. Use a VinVL checkpoint.")
    return {
        str(key).removeprefix("module."): value
        for key, value in content.items()
        if isinstance(value, Tensor)
    }


def _stored_keys(names: Collection[str], stored: Collection[str]) -> dict[str, str]:
    """Find each name's longest ending that is a stored key, if that key serves no other name."""
    keys = {}
    for name in names:
        parts = name.split(".")
        endings = (".".join(parts[start:]) for start in range(len(parts)))
        if key := next((ending for ending in endings if ending in stored), None):
            keys[name] = key
    uses = Counter(keys.values())
    return {name: key for name, key in keys.items() if uses[key] == 1}


def _warn_of_differing_copies(
    path: Path, tensors: Mapping[str, Tensor], stored: Mapping[str, Tensor]
) -> None:
    for key, copy in stored.items():
        name = key.replace(ATTRIBUTE_HEAD, BOX_HEAD)
        if name != key and name in tensors and not torch.equal(copy.float(), tensors[name]):
            logger.warning(
                "In %s, %s differs from %s. boxless uses the latter and the published code the "
                "former, so their detections will differ.",
                path,
                key,
                name,
            )
            return
