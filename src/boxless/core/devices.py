"""This module chooses the device that computes, and moves tensors to it and back."""

import logging
from collections.abc import Sequence

import torch

from boxless.core.errors import BoxlessError
from boxless.core.hardware import visible_gpus

logger = logging.getLogger(__name__)


def usable_gpu() -> torch.device:
    """The GPU must first compute something, since torch also lists cards that it cannot drive."""
    device = torch.device("cuda")
    try:
        (torch.ones(1, device=device) + 1).item()
    except (RuntimeError, AssertionError) as error:  # the second from a build without CUDA
        cause = str(error).strip().splitlines()[0]
        raise BoxlessError(
            f"torch {torch.__version__} cannot use the GPU: {cause}\n"
            "Its default build needs NVIDIA's driver 580 or later, and compute capability 7.5 or "
            "more. Update the driver, or install a build for your card from https://pytorch.org. "
            "To run the workflow on the CPU, add `--resources gpu=0`."
        ) from error
    return device


def best_device() -> torch.device:
    """It prefers a GPU. One that cannot be used is named, so that no run is slow in silence."""
    if visible_gpus() or torch.cuda.is_available():
        try:
            return usable_gpu()
        except BoxlessError as error:
            logger.warning("Going on with the CPU, since %s", error)
    return torch.device("cpu")


def device_name(device: torch.device) -> str:
    if device.type != "cuda":
        return "the CPU"
    card = torch.cuda.get_device_properties(device)
    return f"{card.name} ({card.total_memory / 1e9:.0f} GB)"


def seed_device(seed: int, device: torch.device) -> None:
    """Seed the host and `device` alone. `torch.manual_seed` is slow to try every other kind."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed_all(seed)


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy from the host without waiting for the work that the GPU has queued."""
    if device.type == "cuda" and tensor.is_cpu:
        # CUDA is sure not to wait only if the source is pinned. Unlike `pin_memory()`, this also
        # takes an expanded tensor, and closes a slice's gaps, which torch would close unpinned.
        tensor = torch.empty_like(tensor, pin_memory=True).copy_(tensor)
    return tensor.to(device, non_blocking=True)


def fetch(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Copy to the host with one wait for all. They travel as the widest type among them."""
    if all(tensor.is_cpu for tensor in tensors):
        return list(tensors)
    joined = torch.cat([tensor.flatten() for tensor in tensors]).cpu()
    parts = joined.split([tensor.numel() for tensor in tensors])
    return [part.view(t.shape).to(t.dtype) for part, t in zip(parts, tensors, strict=True)]
