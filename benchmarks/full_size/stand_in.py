"""Random annotations and proposals on Action Genome's frame lists. Only their shape is real."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from boxless.core.boxes import CORNERS, object_boxes, subject_boxes
from boxless.data.formats.action_genome import OBJECT_CLASSES, VOCABULARY
from boxless.detection.frame_proposals import FrameProposals, TabulatedFrames
from boxless.detection.shard import write_proposals
from boxless.storage.shards import in_shard, shard_names
from boxless.tables import EXCLUSIONS, FRAME_KEY, PICTURES, TRUTH

WIDTH, HEIGHT = 480, 270
OBJECTS = 14  # proposals a frame, beside the person
TRUE_OBJECTS = 3  # a video; each is annotated as invisible on a fifth of its frames
FEATURE_WIDTH = 32


def write_dataset(lists: Path, root: Path, every: int) -> None:
    """Both pickles and an empty file a video, for one video in `every`."""
    random = np.random.default_rng(0)
    (root / "videos").mkdir(parents=True)
    objects, people = {}, {}
    for split in ("train", "test"):
        videos = json.loads((lists / f"ag_{split}_id.json").read_bytes())
        for video, pictures in list(videos.items())[::every]:
            (root / "videos" / video).touch()
            things = [_thing(name, random) for name in random.choice(OBJECT_CLASSES, TRUE_OBJECTS)]
            tracks = _shaken(
                _boxes(random, 1 + TRUE_OBJECTS)[None].repeat(len(pictures), 0), random
            )
            for picture, (person, *boxes) in zip(pictures, tracks.tolist(), strict=True):
                key = f"{video}/{picture}"
                people[key] = {
                    "bbox": np.array([person], np.float32),
                    "bbox_score": np.ones(1, np.float32),
                    "keypoints": np.zeros((1, 17, 3), np.float32),
                    "keypoints_logits": np.zeros((1, 17), np.float32),
                }
                objects[key] = [
                    {name: value[:] for name, value in thing.items()}
                    | {
                        "bbox": (x1, y1, x2 - x1, y2 - y1),
                        "metadata": {"tag": f"{key}/{thing['class']}", "set": split},
                        "visible": random.random() > 0.2,
                    }
                    for thing, (x1, y1, x2, y2) in zip(things, boxes, strict=True)
                ]
    (root / "annotations").mkdir()
    for name, content in (("object_bbox_and_relationship", objects), ("person_bbox", people)):
        (root / "annotations" / f"{name}.pkl").write_bytes(pickle.dumps(content, 4))


def write_cache(results: Path, detector: str, shards: int) -> None:
    """What `frames` and `proposals` would leave. One picture stands for every frame."""
    random = np.random.default_rng(1)
    truth = TRUTH.read(sorted(results.glob("annotations/truth_*.parquet")))
    picture = results.absolute() / "picture.jpg"
    Image.effect_noise((WIDTH, HEIGHT), 10).convert("RGB").save(picture)
    for shard in shard_names(shards):
        videos = [video for video in truth.video.unique() if in_shard(video, shard)]
        own = truth[truth.video.isin(videos)].sort_values(FRAME_KEY)
        frames = own[FRAME_KEY].drop_duplicates().assign(path=str(picture))
        frames = frames.reindex(columns=PICTURES.columns)
        PICTURES.write(frames, results / "frames" / shard / "pictures.parquet")
        EXCLUSIONS.write(EXCLUSIONS.from_rows(), results / "frames" / shard / "skipped.parquet")
        write_proposals(_proposals(own, random), results / "proposals" / detector / shard)


def _proposals(truth: pd.DataFrame, random: np.random.Generator) -> list[FrameProposals]:
    """The person, then each true object, a rival of its class, and others that stay put."""
    frames = truth.drop_duplicates(FRAME_KEY)
    video, names = frames.video.factorize()
    boxes = _boxes(random, len(names), 1 + OBJECTS)[video]
    classes = random.choice(OBJECT_CLASSES, (len(names), 1 + OBJECTS)).astype(object)[video]
    boxes[:, 0], classes[:, 0] = subject_boxes(frames), "person"
    frame, slot = truth.groupby(FRAME_KEY).ngroup(), 1 + truth.groupby(FRAME_KEY).cumcount()
    boxes[frame, slot] = object_boxes(truth)
    classes[frame, slot] = classes[frame, slot + TRUE_OBJECTS] = truth.object_class

    detections = frames.iloc[np.arange(len(frames)).repeat(1 + OBJECTS)][FRAME_KEY].assign(
        detection=np.tile(np.arange(1 + OBJECTS), len(frames)),
        class_name=classes.ravel(),
        detector_label=classes.ravel(),
        confidence=np.sort(random.uniform(0.2, 1, classes.shape))[:, ::-1].ravel(),
        **dict(zip(CORNERS, _shaken(boxes, random).reshape(-1, 4).T, strict=True)),
    )

    def side(role: str, rows: pd.DataFrame) -> pd.DataFrame:
        renamed = {name: f"{role}_{name}" for name in ("confidence", *CORNERS)}
        return rows.rename(columns=renamed | {"detection": role, "class_name": f"{role}_class"})

    first = detections.detection == 0
    pairs = side("subject", detections[first]).merge(
        side("object", detections[~first]), on=FRAME_KEY
    )
    features = random.random((len(detections), FEATURE_WIDTH), np.float32).astype(np.float16)
    union = features[~first][..., None, None]
    made = TabulatedFrames(detections, pairs.assign(width=WIDTH, height=HEIGHT), features, union)
    return [made[name] for name in made.detections.rows]


def _thing(name: str, random: np.random.Generator) -> dict[str, str | list[str]]:
    predicates = {
        f"{group.name}_relationship": [str(random.choice(group.predicates))]
        for group in VOCABULARY.groups
    }
    return {"class": str(name), **predicates}


def _boxes(random: np.random.Generator, *shape: int) -> np.ndarray:
    corner = random.uniform(5, (WIDTH - 130, HEIGHT - 130), (*shape, 2))
    return np.concatenate([corner, corner + random.uniform(40, 120, (*shape, 2))], axis=-1)


def _shaken(boxes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return boxes + random.uniform(-2, 2, boxes.shape)
