"""How long a run will take here, from the stages' costs and a probe of the processor."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from boxless.config.configuration import Config
from boxless.config.experiments import SceneGraphExperiment
from boxless.core.errors import BoxlessError
from boxless.core.hardware import real_cores, visible_gpus
from boxless.data.annotations import Annotations
from boxless.detection.kept_proposals import frame_keys
from boxless.storage.kept import KEPT, entries
from boxless.storage.named_rows import name_of
from boxless.tables import PICTURES
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.keeping import store_of
from boxless.workflow.runtime.user_files import UserFiles
from boxless.workflow.stages.frames import Frames, picture_tables
from boxless.workflow.stages.grounding import Grounding
from boxless.workflow.stages.proposals import Features, Proposals, learned_folder, proposal_shards
from boxless.workflow.stages.stage import DatasetSize, Stage
from boxless.workflow.stages.training import Predictions, Student, Teacher
from boxless.workflow.stages.words import Views

USUAL_FLOPS = 55e9  # of the core on which a Cost's cpu_seconds hold: 2 s for a pass of OWL-ViT
PROBE_SECONDS = 0.5
PROBE_SHAPE = 576, 768, 768  # rows, inputs and outputs, as in a layer of a vision transformer
START_SECONDS = 3  # the mean in which a job starts Python and imports its libraries
SMALL_JOBS, SMALL_JOBS_A_RUN = 6, 4  # which only make tables


class _Work(NamedTuple):
    part: str  # as the estimate calls it
    stage: Stage
    frames: float  # on which it spends its cost
    jobs: int  # that share the work, and can run side by side


def estimate_duration(
    config: Config,
    dataset: str,
    experiments: Sequence[SceneGraphExperiment],
    annotations: Annotations,
) -> str:
    """Say how long these experiments will take, and which parts take that time."""
    frames = annotations.frames
    undetected = {
        name: _undetected(Proposals(config, dataset, detector=name), frames, annotations.vocabulary)
        for name in dict.fromkeys(each.detector for each in experiments)
    }
    work = list(_work(config, dataset, experiments, frames, undetected))
    jobs: dict[str, int] = defaultdict(int)
    for each in work:
        jobs[each.part] += each.jobs

    threads, cards = config.preset(dataset).threads, len(visible_gpus())
    cores = min(real_cores(), threads * max(jobs.values()))
    speed = measure_flops(cores) / cores / USUAL_FLOPS
    seconds: dict[str, float] = defaultdict(float)
    for part, stage, count, _ in work:
        cost = stage.cost
        if cards and cost.gpu_seconds is not None:
            seconds[part] += count * cost.gpu_seconds / min(cards, jobs[part])
        else:
            seconds[part] += count * cost.cpu_seconds / speed / min(cores, threads * jobs[part])
    runs = sum(len(each.seeds) for each in experiments)
    started = sum(jobs.values()) + SMALL_JOBS + SMALL_JOBS_A_RUN * runs
    seconds["starting jobs"] = started * START_SECONDS / speed / min(cores, 2)  # most must wait

    shares = ", ".join(f"{part} {_rounded(own)}" for part, own in seconds.items() if own >= 1)
    machine = "a GPU, whose speed is a guess" if cards else f"{cores} of this machine's cores"
    return (
        f"Time: about {_rounded(sum(seconds.values()))} on {machine}, to detect "
        f"{sum(undetected.values()):,} frames and then train ({shares})."
    )


def measure_flops(cores: int) -> float:
    """Measure the operations a second that this many cores do together, beside any other work."""
    import torch  # only now, so that a missing file is reported without waiting for it

    rows, inputs, outputs = PROBE_SHAPE
    tokens, weights = torch.ones(rows, inputs), torch.ones(inputs, outputs)

    def multiply(_: int) -> float:
        torch.set_num_threads(1)
        tokens @ weights  # the first call also allocates
        count, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < PROBE_SECONDS:
            tokens @ weights
            count += 1
        return count * 2 * rows * inputs * outputs / elapsed

    threads = torch.get_num_threads()
    with ThreadPoolExecutor(cores) as pool:
        flops = sum(pool.map(multiply, range(cores)))
    torch.set_num_threads(threads)
    return flops


def _work(
    config: Config,
    dataset: str,
    experiments: Sequence[SceneGraphExperiment],
    frames: pd.DataFrame,
    undetected: dict[str, int],
) -> Iterator[_Work]:
    training = frames[frames["split"] == "train"]
    size = DatasetSize(training["video"].nunique(), len(training), len(frames) - len(training))
    shards = min(config.shards(dataset), frames["video"].nunique())
    yield _Work("decoding", Frames(config, dataset), min(undetected.values()), shards)
    for name, count in undetected.items():
        yield _Work("detection", Proposals(config, dataset, detector=name), count, shards)
    for name, folder in {(e.detector, e.features_folder) for e in experiments if e.features}:
        stage = Features(config, dataset, detector=name, backbone=folder)
        yield _Work("features", stage, undetected[name], shards)
    for name in {e.detector for e in experiments if e.words and e.words.model}:
        yield _Work("words", Views(config, dataset), undetected[name], shards)
    experiments = [each for each in experiments if each.is_trained]
    for _, matcher in {(e.detector, e.matcher) for e in experiments if not e.supervised}:
        grounding = Grounding(config, dataset, matcher=matcher)
        jobs = shards if grounding.matcher.opens_pictures else 1
        yield _Work("matching", grounding, grounding.frames_seen(size), jobs)
    for each in experiments:
        for kind in (Student, Predictions) if each.supervised else (Teacher, Student, Predictions):
            model = kind(config, dataset, experiment=each.name)
            for _ in each.seeds:
                yield _Work("training", model, model.frames_seen(size), 1)


def _undetected(stage: Proposals, frames: pd.DataFrame, vocabulary: Vocabulary) -> int:
    """Count the FRAMES whose pictures, as last decoded, have no detections under these settings."""
    names = set(map(name_of, frames["video"], frames["frame"]))
    shard = Path(proposal_shards(stage)[0])
    if kept := entries(shard.with_name(KEPT)):
        with suppress(BoxlessError):  # without its tables or its files, nothing counts as kept
            files, settings = UserFiles(), stage.settings()
            store = store_of(shard, stage.version, settings, files.state(stage), files.digests)
            source = stage.config.proposals(stage.dataset, stage.detector).described_by(None)
            for folder in learned_folder(stage, stage.detector):
                source = source.with_learned(Path(folder))
            pictures = PICTURES.read(map(Path, picture_tables(stage)))
            keys = frame_keys(pictures, vocabulary, source, store).items()
            for entry in (entry for entry in kept if entry.origins in (None, store.origins)):
                names -= {name for name, _ in entry.keys.items() & keys}
    return len(names)


def _rounded(seconds: float) -> str:
    """An estimate is given in the largest unit of which it has two."""
    for unit, length in (("days", 86_400), ("hours", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
