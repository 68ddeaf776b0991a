"""The sizes and constants of a VinVL network. The defaults are those of X152-C4."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.settings import Fraction, Section

PositiveFloats = Annotated[tuple[PositiveFloat, ...], Field(min_length=1)]


class Architecture(Section):
    min_size: PositiveInt = 600
    max_size: PositiveInt = 1000
    pixel_mean_bgr: tuple[float, float, float] = (103.530, 116.280, 123.675)

    stem_channels: PositiveInt = 64
    stage_blocks: tuple[PositiveInt, PositiveInt, PositiveInt] = (3, 8, 36)
    groups: PositiveInt = 32
    width_per_group: PositiveInt = 8
    stage1_out_channels: PositiveInt = 256
    c4_channels: PositiveInt = 1024

    anchor_sizes: PositiveFloats = (32, 64, 128, 256, 512)
    anchor_ratios: PositiveFloats = (0.5, 1, 2)  # height over width
    anchor_stride: PositiveInt = 16
    rpn_pre_nms_top_n: PositiveInt = 6000
    rpn_post_nms_top_n: PositiveInt = 300
    rpn_nms_iou: Fraction = 0.7

    roi_size: PositiveInt = 14
    roi_sampling_ratio: NonNegativeInt = 0  # 0 adapts to the box
    head_blocks: PositiveInt = 3
    feature_dim: PositiveInt = 2048
    num_classes_with_background: Annotated[int, Field(ge=2)] = 1595
    box_weights: tuple[PositiveFloat, PositiveFloat, PositiveFloat, PositiveFloat] = (10, 10, 5, 5)

    class_nms_iou: Fraction = 0.3
    score_threshold: Fraction = 0.2
    min_detections: NonNegativeInt = 10
    max_detections: PositiveInt = 100
