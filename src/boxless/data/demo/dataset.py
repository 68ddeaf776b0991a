"""Render the demo: synthetic videos and their annotations, in Action Genome's own layout."""

import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from boxless.data.demo.figure import Pose, Use
from boxless.data.demo.scene import HEIGHT, WIDTH, random_scene
from boxless.data.demo.shapes import bounds
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.names import frame_file_name
from boxless.storage.atomic import atomic_path

FRAME_RATE, FRAMES_PER_VIDEO = 12, 14
LISTED_FRAMES = range(2, FRAMES_PER_VIDEO + 1, 3)  # counted from 1


def render_dataset(
    root: Path, *, train_videos: int, test_videos: int, seed: int, decoys: bool = False
) -> None:
    """Replace `root` with a folder of annotations/ and videos/.

    A video depends only on the seed, its split and its number. With `decoys`, idle twins
    of the objects in use stand within the figure's reach.
    """
    objects: dict[str, list[dict[str, Any]]] = {}
    people: dict[str, dict[str, Any]] = {}
    with atomic_path(root) as partial:
        videos, annotations = partial / "videos", partial / "annotations"
        videos.mkdir(parents=True)
        annotations.mkdir()
        for stream, (split, count) in enumerate((("train", train_videos), ("test", test_videos))):
            for number in range(count):
                video = f"{split}{number:03d}.mp4"
                scene = random_scene(
                    np.random.default_rng([seed, stream, number]), FRAMES_PER_VIDEO, decoys=decoys
                )
                write_video(map(scene.picture, range(FRAMES_PER_VIDEO)), videos / video)
                for frame in LISTED_FRAMES:
                    key, pose = f"{video}/{frame_file_name(frame)}", scene.poses[frame - 1]
                    people[key] = _person_record(pose)
                    objects[key] = [_object_record(use, video, frame, split) for use in pose.uses]
        (annotations / "object_bbox_and_relationship.pkl").write_bytes(pickle.dumps(objects, 4))
        (annotations / "person_bbox.pkl").write_bytes(pickle.dumps(people, 4))
        lists = {
            "frame_list": list(objects),
            "object_classes": [name.replace("/", "") for name in VOCABULARY.classes],
            "relationship_classes": [name.replace("_", "") for name in VOCABULARY.predicates],
        }
        for name, lines in lists.items():
            (annotations / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))


def write_video(pictures: Iterable[NDArray[np.uint8]], path: Path, rate: int = FRAME_RATE) -> None:
    with av.open(path, "w") as container:
        # The encoder's output depends on its number of threads, and with mbtree on unset memory.
        options = {"crf": "14", "preset": "veryfast", "threads": "1", "mbtree": "0"}
        stream = container.add_stream("libx264", rate, options)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for rgb in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())


def _person_record(pose: Pose) -> dict[str, Any]:
    return {
        "bbox": bounds(pose.body).astype(np.float32)[None],
        "bbox_score": np.ones(1, np.float32),
        "bbox_size": (WIDTH, HEIGHT),
        "bbox_mode": "xyxy",
        "keypoints": np.zeros((1, 17, 3), np.float32),
        "keypoints_logits": np.zeros((1, 17), np.float32),
    }


def _object_record(use: Use, video: str, frame: int, split: str) -> dict[str, Any]:
    x1, y1, x2, y2 = bounds(use.drawing).tolist()
    return {
        "class": use.class_name,
        "bbox": (x1, y1, x2 - x1, y2 - y1),
        "attention_relationship": [use.attention],
        "spatial_relationship": list(use.spatial),
        "contacting_relationship": list(use.contacting),
        "metadata": {"tag": f"{video}/{use.class_name}/{frame:06d}", "set": split},
        "visible": True,
    }
