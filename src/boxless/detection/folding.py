"""Merging frozen batch norms into their convolutions, which spares two passes over every map."""

from itertools import pairwise

from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

EPSILON = 1e-5  # fixed in the frozen norms of transformers
NORM_TENSORS = ("running_mean", "running_var", "weight", "bias")


def fold_frozen_norms(model: nn.Module) -> None:
    for block in list(model.modules()):
        if not _runs_children_in_order(block):
            continue
        for (_, conv), (name, norm) in pairwise(list(block.named_children())):
            if type(conv) is nn.Conv2d and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                mean, variance, scale, shift = map(norm.get_buffer, NORM_TENSORS)
                epsilon = getattr(norm, "eps", EPSILON)
                conv.weight, conv.bias = fuse_conv_bn_weights(
                    conv.weight, conv.bias, mean, variance, epsilon, scale, shift
                )
                setattr(block, name, nn.Identity())


def _runs_children_in_order(block: nn.Module) -> bool:
    """Elsewhere, a norm that is listed after a convolution need not be applied to its output."""
    kind = type(block)
    return (
        kind is nn.Sequential
        or kind.__module__ == "timm.models.resnet"
        or kind.__name__.endswith("ConvLayer")
        or kind.__module__ == "boxless.detection.detectors.vinvl.backbone"
    )
