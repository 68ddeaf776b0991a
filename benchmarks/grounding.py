"""Grounding: transformers' whole forward pass for each prompt.

The model has the full size of grounding-dino-base (Swin-B, BERT-base) and seeded weights.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from benchmarks.harness import Bench, Result, require, timed
from benchmarks.pictures import texture
from boxless.core.boxes import Floats
from boxless.core.precision import without_tf32
from boxless.grounding.attention_maps import fuse, grounding_scores, reliability
from boxless.grounding.cls_attention import ClsAttention
from boxless.grounding.matchers import GroundingDinoMatcher

FRAME_WH = (480, 270)  # 1333 × 750 once resized
PROMPTS = [
    "cup that the person is holding.",
    "sofa/couch that the person is sitting on.",
    "television that is in front of the person.",
]
SWIN_B = {"embed_dim": 128, "depths": [2, 2, 18, 2], "num_heads": [4, 8, 16, 32], "window_size": 12}
# The model knows BERT's delimiters by their ids.
FIXED_TOKENS = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: "."}


def measure(bench: Bench) -> Iterator[Result]:
    transformers.logging.disable_progress_bar()
    short_side, long_side = (192, 320) if bench.small else (800, 1333)
    rgb, device = texture(*FRAME_WH), bench.device
    model, processor = seeded_model(bench.scratch, bench.small)
    size = {"shortest_edge": short_side, "longest_edge": long_side}
    baseline, expected = timed(
        partial(whole_passes, model.to(device), processor, rgb, size), device
    )

    for stage, precision, limit in (
        ("grounding_fp32", "float32", 1e-4),
        ("grounding_bf16", "bfloat16", 0.1),
    ):
        settings = GroundingDinoMatcher(
            backend="groundingdino",
            model=str(bench.scratch),
            short_side=short_side,
            long_side=long_side,
            precision=precision,
        )
        seconds, attention = timed(partial(ClsAttention(settings, device), rgb, PROMPTS), device)
        found = np.array([np.concatenate(levels, axis=None) for levels in attention])
        error = np.abs(found - expected).sum(axis=1).max()  # each row sums to 1
        require(error < limit, f"attention differs by {error}")
        agreement = f"attention differs by {error:.1e} of its sum; {decisions(attention, expected)}"
        yield Result(stage, baseline, seconds, device.type, agreement)


def decisions(attention: list[list[Floats]], expected: Floats) -> str:
    """How reliability moves, and how often another of five seeded boxes scores best."""
    corners = np.random.default_rng(0).uniform(0, 0.7, (500, 2))
    boxes = np.hstack([corners, corners + 0.3]) * (*FRAME_WH, *FRAME_WH)
    gap, changed = 0.0, []
    for levels, row in zip(attention, expected, strict=True):
        parts = np.split(row, np.cumsum([level.size for level in levels])[:-1])
        theirs = [part.reshape(level.shape) for part, level in zip(parts, levels, strict=True)]
        maps = fuse(levels), fuse(theirs)
        gap = max(gap, abs(reliability(maps[0]) - reliability(maps[1])))
        best = [grounding_scores(fused, boxes, FRAME_WH).reshape(-1, 5).argmax(1) for fused in maps]
        changed += list(best[0] != best[1])
    return f"reliability by {gap:.1e}; {sum(changed)} of {len(changed)} choices change"


@torch.inference_mode()
@without_tf32()
def whole_passes(model: Any, processor: Any, rgb: NDArray[np.uint8], size: Any) -> Floats:
    """The [CLS] token's attention [prompts, positions] in the last fusion layer."""
    rows = []
    for prompt in PROMPTS:
        inputs = processor(images=rgb, text=prompt, size=size, return_tensors="pt")
        output = model(**inputs.to(model.device), output_attentions=True)
        _, text_to_image, _, _ = output.encoder_attentions
        rows.append(text_to_image[-1][:, 0].mean(dim=0).cpu().numpy())
    return np.array(rows)


@torch.no_grad()
def seeded_model(folder: Path, small: bool) -> tuple[Any, Any]:
    """The model and its processor, also saved in `folder`."""
    words = sorted({*" ".join(PROMPTS).replace("/", " / ").replace(".", "").split()})
    tokens = FIXED_TOKENS | dict(enumerate(words, start=1))
    ids = {tokens.get(index, f"[unused{index}]"): index for index in range(max(tokens) + 1)}
    swin = SWIN_B | ({"depths": [1, 1, 1, 1]} if small else {})
    config = transformers.GroundingDinoConfig(
        backbone_config=transformers.SwinConfig(**swin, out_indices=[2, 3, 4]),
        text_config=transformers.BertConfig(num_hidden_layers=1 if small else 12),
    )
    torch.manual_seed(0)
    model = transformers.GroundingDinoForObjectDetection(config).eval()
    # A fresh encoder all but shuts its fusion layers, and samples alike at every position.
    for name, weights in model.model.encoder.named_parameters():
        if name.endswith(("vision_param", "text_param")):
            weights.fill_(0.5)
        elif weights.ndim == 2:
            weights.normal_(std=weights.shape[1] ** -0.5)
    processor = transformers.GroundingDinoProcessor(
        transformers.GroundingDinoImageProcessor(), transformers.BertTokenizer(vocab=ids)
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor
