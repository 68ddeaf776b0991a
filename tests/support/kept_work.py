"""The costly stages, run as a job runs them: with a store, whose keys outlive the call."""

import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import torch

from boxless.detection import kept_proposals
from boxless.detection.cache import read_detections, read_pairs
from boxless.detection.shard import FEATURES_FILE, UNION_FILE
from boxless.grounding.evidence import gather_evidence
from boxless.grounding.matcher import LabelledFrames
from boxless.storage.arrays import open_array
from boxless.storage.kept import KEPT, SHARD, Store

ON_THE_CPU = partial(torch.device, "cpu")


def write_shard(pictures, vocabulary, settings, folder, kept=None, given=None):
    """With no folder `kept`, nothing is reused."""
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(kept or Path(scratch, KEPT), folder.name)
        kept_proposals.write_shard(
            pictures, vocabulary, settings, ON_THE_CPU, folder, store, given=given
        )
        store.keep({SHARD: folder})


def read_shard(folder):
    return SimpleNamespace(
        detections=read_detections([folder]),
        pairs=read_pairs([folder]),
        features=open_array(folder, FEATURES_FILE),
        union=open_array(folder, UNION_FILE),
    )


def evidence_of(frames, matcher, kept=None):
    with tempfile.TemporaryDirectory() as scratch:
        return gather_evidence(frames, matcher, Store(kept or Path(scratch), "shard"))


def ground(candidates, pictures, vocabulary, matcher):
    frames = LabelledFrames(candidates, candidates, pictures, vocabulary, ON_THE_CPU, {})
    return evidence_of(frames, matcher)
