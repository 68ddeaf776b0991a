"""A pair's first vector R₀, from its features, its boxes and its classes."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.core.devices import send
from boxless.grounding.pair_layout import LAYOUT_FEATURES
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.dropout import Dropout
from boxless.scene_graphs.settings import ModelSettings

MASK_SIZE, MASK_GRID = 27, 7


def coverage_masks(boxes_xyxy: Tensor) -> Tensor:
    """Boxes [N, 2, 4] give their share [N, 2, 27, 27] of their union's cells, less 0.5."""
    start = boxes_xyxy[..., :2].amin(1, keepdim=True)
    extent = (boxes_xyxy[..., 2:].amax(1, keepdim=True) - start).clamp(min=1e-3)
    low, high = ((edge - start) / extent * MASK_SIZE for edge in boxes_xyxy.split(2, dim=-1))
    cells = torch.arange(MASK_SIZE, device=boxes_xyxy.device)
    covered = (high[..., None] - cells).clamp(0, 1) - (low[..., None] - cells).clamp(0, 1)
    columns, rows = covered.unbind(2)
    return rows[..., None] * columns[..., None, :] - 0.5


class MaskBranch(nn.Sequential):
    """Masks [N, 2, 27, 27] become maps [N, channels, 7, 7]."""

    def __init__(self, channels: int) -> None:
        super().__init__(
            nn.Conv2d(2, channels // 2, 7, stride=2, padding=3),
            nn.ReLU(inplace=True),
            nn.BatchNorm2d(channels // 2, momentum=0.01),
            nn.MaxPool2d(3, stride=2, padding=1),
            nn.Conv2d(channels // 2, channels, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.BatchNorm2d(channels, momentum=0.01),
        )


class PairEncoder(nn.Module):
    def __init__(
        self, settings: ModelSettings, classes: int, feature_width: int, union_channels: int
    ) -> None:
        super().__init__()
        width, channels = settings.feature_width, settings.mask_channels
        self.feature_dropout = Dropout(settings.feature_dropout)
        self.subject = nn.Linear(feature_width, width)
        self.object = nn.Linear(feature_width, width)
        self.masks = MaskBranch(channels)
        self.union = nn.Linear(union_channels, channels) if union_channels else None
        self.region = nn.Linear(channels * MASK_GRID**2, width)
        self.subject_classes = nn.Embedding(classes, settings.class_width)
        self.object_classes = nn.Embedding(classes, settings.class_width)
        self.layout = None
        if wide := settings.layout_width:
            self.layout = nn.Sequential(
                nn.Linear(LAYOUT_FEATURES, wide), nn.GELU(), nn.Linear(wide, wide)
            )

    def forward(self, batch: PairBatch) -> Tensor:
        """Give each pair's first vector R₀ [N, width]."""
        masks = coverage_masks(send(batch.boxes_xyxy, batch.device))
        region = self.masks(masks.contiguous(memory_format=torch.channels_last))
        if self.union is not None:
            # A coarser union grid is spread over the masks' 7×7.
            union = self.union(self.feature_dropout(batch.union_features).movedim(1, -1))
            region = region + F.interpolate(union.movedim(-1, 1), MASK_GRID, mode="nearest-exact")
        features, classes = self.feature_dropout(batch.features), send(batch.classes, batch.device)
        parts = [
            self.subject(features).index_select(0, batch.members[:, 0]),
            self.object(features).index_select(0, batch.members[:, 1]),
            self.region(region.movedim(1, -1).flatten(1)),
            self.subject_classes(classes[:, 0]),
            self.object_classes(classes[:, 1]),
        ]
        if self.layout is not None:
            parts.append(self.layout(batch.layouts))
        return torch.cat(parts, dim=1)

    @torch.no_grad()
    def start_from(self, class_vectors: Tensor) -> None:
        """Set both class tables to vectors [classes, class_width]."""
        self.subject_classes.weight.copy_(class_vectors)
        self.object_classes.weight.copy_(class_vectors)
