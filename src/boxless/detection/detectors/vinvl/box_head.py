"""Features, class probabilities and box deltas of regions."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import roi_align

from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.backbone import C4_STRIDE, named, stage

BOXES_PER_CHUNK = 64  # at full size, a chunk's largest map takes about 100 MB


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
