"""The region proposal network."""

import torch
from torch import Tensor, nn
from torchvision.ops import nms

from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.box_coding import decode


def cell_anchors(architecture: Architecture) -> Tensor:
    """Return the first cell's anchors [ratios × sizes, 4], as corners."""
    stride = architecture.anchor_stride
    anchors = []
    for ratio in architecture.anchor_ratios:
        # Extents are rounded at the size of one cell, and only then scaled.
        width = round(stride / ratio**0.5)
        height = round(width * ratio)
        for size in architecture.anchor_sizes:
            x, y = ((extent * size / stride - 1) / 2 for extent in (width, height))
            anchors.append([-x, -y, x, y])
    # The CPU is named so that they have values even while the network is an empty shell.
    return torch.tensor(anchors, device="cpu") + (stride - 1) / 2


class ProposalNetwork(nn.Module):
    anchors: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.register_buffer("anchors", cell_anchors(architecture), persistent=False)
        channels, per_cell = architecture.c4_channels, len(self.anchors)
        self.head = nn.ModuleDict(
            {
                "conv": nn.Conv2d(channels, channels, 3, padding=1),
                "cls_logits": nn.Conv2d(channels, per_cell, 1),
                "bbox_pred": nn.Conv2d(channels, 4 * per_cell, 1),
            }
        )

    def forward(self, c4: Tensor, input_wh: tuple[int, int]) -> tuple[Tensor, Tensor]:
        """Turn C4 [1, C, h, w] into corners [P, 4] in pixels and objectness [P], best first."""
        architecture = self.architecture
        hidden = self.head["conv"](c4).relu_()
        objectness = self.head["cls_logits"](hidden)[0].permute(1, 2, 0).sigmoid()  # [h, w, A]
        deltas = self.head["bbox_pred"](hidden)[0].permute(1, 2, 0).reshape(-1, 4)

        count = min(architecture.rpn_pre_nms_top_n, objectness.numel())
        scores, best = objectness.flatten().topk(count)
        _, columns, kinds = objectness.shape
        row, column, kind = best // (columns * kinds), best // kinds % columns, best % kinds
        shifts = torch.stack([column, row, column, row], dim=1) * architecture.anchor_stride
        boxes = decode(deltas[best], self.anchors[kind] + shifts, (1, 1, 1, 1), input_wh)
        kept = nms(boxes, scores, architecture.rpn_nms_iou)[: architecture.rpn_post_nms_top_n]
        return boxes[kept], scores[kept]
