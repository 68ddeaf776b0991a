"""VinVL's proposal network and box head under the checkpoint's names, and their loading."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import nms, roi_align

from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.backbone import C4_STRIDE, c4_backbone, named, stage
from boxless.detection.detectors.vinvl.checkpoint import read_checkpoint
from boxless.detection.detectors.vinvl.selection import decode
from boxless.detection.folding import fold_frozen_norms

BOXES_PER_CHUNK = 64  # at full size, a chunk's largest map takes about 100 MB

STORED_ANCHORS = "rpn.anchor_generator.cell_anchors.0"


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


class BoxHead(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width, classes = architecture.feature_dim, architecture.num_classes_with_background
        self.feature_extractor = named(head=named(layer4=stage(architecture, 4)))
        self.predictor = nn.ModuleDict(
            {"cls_score": nn.Linear(width, classes), "bbox_pred": nn.Linear(width, 4 * classes)}
        )

    def pool(self, c4: Tensor, boxes_xyxy: Tensor, grid: int) -> Tensor:
        """Return features [N, F, grid, grid] of boxes [N, 4] in the input's pixels."""
        size, sampling = self.architecture.roi_size, self.architecture.roi_sampling_ratio
        pooled = c4.new_empty(len(boxes_xyxy), self.architecture.feature_dim, grid, grid)
        for start in range(0, len(boxes_xyxy), BOXES_PER_CHUNK):
            chunk = slice(start, start + BOXES_PER_CHUNK)
            crops = roi_align(c4, [boxes_xyxy[chunk]], size, 1 / C4_STRIDE, sampling, aligned=False)
            pooled[chunk] = F.adaptive_avg_pool2d(self.feature_extractor(crops), grid)
        return pooled

    def forward(self, c4: Tensor, boxes_xyxy: Tensor) -> tuple[Tensor, Tensor]:
        """Return probabilities [N, K] and deltas [N, K, 4] by class, the background first."""
        features = self.pool(c4, boxes_xyxy, 1).flatten(1)
        probabilities = torch.softmax(self.predictor["cls_score"](features), dim=1)
        return probabilities, self.predictor["bbox_pred"](features).unflatten(1, (-1, 4))


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = c4_backbone(architecture)
        self.rpn = ProposalNetwork(architecture)
        self.roi_heads = named(box=BoxHead(architecture))

    @property
    def box_head(self) -> BoxHead:
        (head,) = self.roi_heads
        assert isinstance(head, BoxHead)
        return head


def load_network(weights: Path, architecture: Architecture) -> Network:
    """Load the network onto the CPU, ready for inference."""
    with torch.device("meta"):  # spares drawing 146 million values that would be overwritten
        network = Network(architecture)
    anchors = network.rpn.anchors
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    tensors = read_checkpoint(weights, required=shapes, optional={STORED_ANCHORS: anchors.shape})
    network.rpn.anchors = tensors.pop(STORED_ANCHORS, anchors)
    network.load_state_dict(tensors, assign=True)
    fold_frozen_norms(network)
    return network.eval().requires_grad_(False)
