"""Relation-aware matching: the evidence that Grounding DINO's attention gives for each pair."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.batching import Batcher, batch_size
from boxless.core.boxes import Floats
from boxless.core.progress import tracked
from boxless.data.media.pictures import read_pictures
from boxless.grounding.attention_maps import fuse, grounding_scores, reliability
from boxless.grounding.attention_table import map_columns
from boxless.grounding.cls_attention import ClsAttention
from boxless.grounding.matcher import LabelledFrames
from boxless.grounding.prompts import prompt_for
from boxless.grounding.scoresheet import LabelEnd, Scoresheet
from boxless.grounding.settings import GroundingDinoSettings
from boxless.tables import FRAME_KEY


def ground_videos(
    frames: LabelledFrames, settings: GroundingDinoSettings
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield each video's EVIDENCE and ATTENTION. A batch spans videos, as most have one frame."""
    sheet, device = Scoresheet(frames.candidates), frames.device()
    paths = frames.pictures.set_index(FRAME_KEY)["path"].to_dict()
    shown = [(video, frame) for video, own in sheet.ends.items() for frame in own]

    def prompt(end: LabelEnd) -> str:
        return prompt_for(end.role, *end.words, frames.vocabulary)

    prompts = (sorted(set(map(prompt, sheet.ends[video][frame]))) for video, frame in shown)
    rgbs = read_pictures([paths[frame] for frame in shown], device.type)
    counted = tracked(rgbs, "grounding", "frame", len(shown))
    fuse_batch = partial(_fused_maps, ClsAttention(settings, device))
    batcher = Batcher(fuse_batch, batch_size(device.type), lambda asked: asked[0].shape)
    answers = batcher(zip(counted, prompts, strict=True))

    for video, own in sheet.ends.items():
        attention = []
        for frame, ends in own.items():
            maps, image_wh = next(answers)
            for end in ends:
                focus = reliability(fused := maps[text := prompt(end)])
                sheet.enter(end, focus, grounding_scores(fused, end.boxes_xyxy, image_wh))
                key = {"video": video, "frame": frame, "label": end.label, "role": end.role}
                attention.append(key | {"prompt": text, "reliability": focus} | map_columns(fused))
        yield sheet.evidence(video), pd.DataFrame(attention)
    next(answers, None)  # completes the bar


def _fused_maps(
    attend: ClsAttention, asked: Sequence[tuple[NDArray[np.uint8], Sequence[str]]]
) -> list[tuple[dict[str, Floats], tuple[int, int]]]:
    """Return each picture's maps [h, w] by prompt, with its width and height."""
    return [
        (dict(zip(prompts, map(fuse, attention), strict=True)), (rgb.shape[1], rgb.shape[0]))
        for (rgb, prompts), attention in zip(asked, attend.batch(asked), strict=True)
    ]
