"""ResNeXt with frozen norms. Modules are named as the checkpoint names them."""

from collections import OrderedDict

from torch import Tensor, nn
from torchvision.ops import FrozenBatchNorm2d

from boxless.detection.detectors.vinvl.architecture import Architecture

C4_STRIDE = 16


def frozen_norm(channels: int) -> nn.Module:
    return FrozenBatchNorm2d(channels, eps=0.0)  # the weights were trained without an epsilon


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, outputs: int, groups: int, stride: int) -> None:
        super().__init__()
        self.downsample: nn.Module = nn.Identity()
        if inputs != outputs or stride != 1:
            projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, frozen_norm(outputs))
        self.conv1 = nn.Conv2d(inputs, inner, 1, bias=False)
        self.bn1 = frozen_norm(inner)
        self.conv2 = nn.Conv2d(inner, inner, 3, stride, padding=1, groups=groups, bias=False)
        self.bn2 = frozen_norm(inner)
        self.conv3 = nn.Conv2d(inner, outputs, 1, bias=False)
        self.bn3 = frozen_norm(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        inner = self.bn1(self.conv1(maps)).relu_()
        inner = self.bn2(self.conv2(inner)).relu_()
        return self.bn3(self.conv3(inner)).add_(self.downsample(maps)).relu_()


def named(**modules: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(modules))


def stage(architecture: Architecture, number: int) -> nn.Sequential:
    """Build one of the checkpoint's layer1 to layer4. All but the first halve the resolution."""
    channels = (
        architecture.stem_channels,
        architecture.stage1_out_channels,
        architecture.stage1_out_channels * 2,
        architecture.c4_channels,
        architecture.feature_dim,
    )
    inputs, outputs = channels[number - 1], channels[number]
    blocks = (*architecture.stage_blocks, architecture.head_blocks)[number - 1]
    groups = architecture.groups
    inner = groups * architecture.width_per_group * 2 ** (number - 1)
    return nn.Sequential(
        Bottleneck(inputs, inner, outputs, groups, stride=1 if number == 1 else 2),
        *(Bottleneck(outputs, inner, outputs, groups, stride=1) for _ in range(blocks - 1)),
    )


def c4_backbone(architecture: Architecture) -> nn.Sequential:
    """The network turns [B, 3, H, W] into the C4 map [B, C, ceil(H / 16), ceil(W / 16)]."""
    stem = named(
        conv1=nn.Conv2d(3, architecture.stem_channels, 7, stride=2, padding=3, bias=False),
        bn1=frozen_norm(architecture.stem_channels),
        relu=nn.ReLU(inplace=True),
        pool=nn.MaxPool2d(3, stride=2, padding=1),
    )
    stages = {f"layer{number}": stage(architecture, number) for number in (1, 2, 3)}
    return named(body=named(stem=stem, **stages))
