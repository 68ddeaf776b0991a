"""Whether a detector can serve a dataset. No weights are loaded."""

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.vision.detectors.imported import DETECTIONS_FILE, FEATURES_FILE, frame_folder
from boxless.vision.registry import backend
from boxless.vision.settings import ImportedSettings, ProposalSettings, another_detector
from boxless.workflow.checks.findings import Findings, listing


def check_classes(
    dataset: str,
    name: str,
    settings: ProposalSettings,
    vocabulary: Vocabulary,
    labels: pd.DataFrame | None,
    findings: Findings,
) -> None:
    """Name the classes that can never be proposed, with the weak `labels` that each costs."""
    source = backend(settings.detector.backend)
    class_map = source.class_map(settings.detector, vocabulary, settings.synonyms)
    reached = {word for words in class_map.values() for word in words}
    missed = [word for word in vocabulary.classes if word not in reached]
    if not missed:
        return
    roles = vocabulary.subject_classes, vocabulary.object_classes
    fatal = any(reached.isdisjoint(role) for role in roles)
    cost = ""
    if labels is not None and len(labels):
        classes = labels[["subject_class", "object_class"]]
        counts = classes.stack().value_counts()
        lost = int(classes.isin(missed).any(axis=1).sum())
        missed = [f"{word} ({counts[word]:,})" if word in counts else word for word in missed]
        cost = f" That leaves {lost:,} of {len(labels):,} labels without a candidate."
        fatal |= lost == len(labels)
    (findings.errors if fatal else findings.warnings).append(
        f"The detector '{name}' can never propose: {', '.join(missed)}.{cost} "
        "The dataset's setting synonyms gives a class some of the detector's labels. "
        + another_detector(dataset)
    )


def check_imported(settings: ImportedSettings, frames: pd.DataFrame, findings: Findings) -> None:
    keys = zip(frames["video"], frames["frame"], strict=True)
    folders = (frame_folder(settings.root, video, frame) for video, frame in keys)
    if missing := [
        str(folder)
        for folder in folders
        if not all((folder / name).is_file() for name in (DETECTIONS_FILE, FEATURES_FILE))
    ]:
        heading = f"Frames without an imported {DETECTIONS_FILE} and {FEATURES_FILE}"
        findings.errors.append(listing(heading, missing))
