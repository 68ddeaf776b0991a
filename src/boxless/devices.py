"""Where tensors are computed."""

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy from the host without waiting for the work that the GPU has queued."""
    return tensor.to(device, non_blocking=True)
