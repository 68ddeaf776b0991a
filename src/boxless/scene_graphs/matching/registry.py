"""The matchers. Each turns weak labels and pairs into evidence, and decides nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.matching.attention_table import ATTENTION
from boxless.scene_graphs.matching.candidates import candidates_of, class_evidence
from boxless.scene_graphs.matching.settings import MatcherSettings
from boxless.storage.tables import on_frames

Findings = tuple[pd.DataFrame, pd.DataFrame]  # EVIDENCE and ATTENTION


@dataclass(frozen=True)
class Scene:
    """All that a matcher may see."""

    candidates: pd.DataFrame
    pairs: pd.DataFrame  # of the labelled frames
    pictures: pd.DataFrame
    vocabulary: Vocabulary
    device: Callable[[], Any]  # called only by a matcher that uses torch
    files: Mapping[str, Any]  # what a matcher learned elsewhere
    progress: Path | None = None  # where a costly matcher keeps finished videos


def _by_class(scene: Scene, settings: Any) -> Findings:
    return class_evidence(scene.candidates), ATTENTION.from_rows()


def _by_layout(scene: Scene, settings: Any) -> Findings:
    from boxless.scene_graphs.matching.layout import layout_evidence

    evidence = layout_evidence(scene.candidates, scene.pairs, scene.vocabulary, settings)
    return evidence, ATTENTION.from_rows()


def _by_grounding_dino(scene: Scene, settings: Any) -> Findings:
    from boxless.scene_graphs.matching.groundingdino import ground

    return ground(
        scene.candidates, scene.pictures, scene.vocabulary, settings, scene.device(), scene.progress
    )


def _by_transfer(scene: Scene, settings: Any) -> Findings:
    from boxless.localization.matcher import transfer_evidence

    evidence = transfer_evidence(scene.candidates, scene.pictures, scene.files, scene.device())
    return evidence, ATTENTION.from_rows()


MATCHERS: dict[str, Callable[[Scene, Any], Findings]] = {
    "class": _by_class,
    "layout": _by_layout,
    "groundingdino": _by_grounding_dino,
    "tst": _by_transfer,
}


def gather_evidence(
    weak_labels: pd.DataFrame,
    pairs: pd.DataFrame,
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: MatcherSettings,
    device: Callable[[], Any],
    progress: Path | None = None,
    files: Mapping[str, Any] | None = None,
) -> Findings:
    pairs = on_frames(pairs, weak_labels)
    scene = Scene(
        candidates_of(weak_labels, pairs),
        pairs,
        pictures,
        vocabulary,
        device,
        files or {},
        progress,
    )
    return MATCHERS[settings.backend](scene, settings)
