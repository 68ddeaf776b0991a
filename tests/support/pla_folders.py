"""Folders in the form of PLA, PAWS and TRKT, and the settings to read them with."""

from pathlib import Path

import numpy as np
import yaml
from places import ROOT

from boxless.core.boxes import CORNERS
from boxless.detection.detector import Detector
from boxless.detection.shard import DETECTIONS_FILE, FEATURES_FILE
from boxless.storage.arrays import open_array
from boxless.tables import DETECTIONS, FRAME_KEY
from boxless.vocabulary import Vocabulary

DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_bytes())["detectors"]


def detector_settings(name, **overrides):
    return Detector.of(DEFAULTS[name] | overrides)


def vocabulary_of(classes):
    """The person is the one subject, and there are no predicates."""
    return Vocabulary(
        classes=classes,
        subject_classes=["person"],
        object_classes=[name for name in classes if name != "person"],
        max_subjects=1,
        groups=[],
        phrases={},
        prompt_groups=[],
    )


def write_pla_frame(root, video, frame, records, features):
    folder = Path(root, video, f"{frame:06d}.png")
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "dets.npy", records)
    np.save(folder / "feat.npy", features)
    return folder


def write_pla_folder(proposal_shard_folders, vocabulary, root, frames=None, labels=None):
    """Write our own cache under `root`, with the dataset's class numbers.

    A cache has no row for a frame without detections: `frames`, any table with the columns video
    and frame, gives those their folders. With the detector's `labels`, the numbers are the
    detector's (class_space: vinvl), and a detection with several classes is written once.
    """
    for key in [] if frames is None else frames[FRAME_KEY].itertuples(index=False):
        write_pla_frame(root, *key, [], [])
    names, column = (labels, "detector_label") if labels else (vocabulary.classes, "class_name")
    for shard in map(Path, proposal_shard_folders):
        detections = DETECTIONS.read([shard / DETECTIONS_FILE])
        features = open_array(shard, FEATURES_FILE)
        if labels:
            detections = detections.drop_duplicates([*FRAME_KEY, column, "confidence", *CORNERS])
        for key, rows in detections.groupby(FRAME_KEY):
            values = zip(
                rows[list(CORNERS)].to_numpy(), rows["confidence"], rows[column], strict=True
            )
            records = [
                {"rect": box, "conf": confidence, "class": names.index(name) + 1}
                for box, confidence, name in values
            ]
            write_pla_frame(root, *key, records, features[rows.index].astype(np.float32))
