"""VidHOI is read from its own frame annotations, or from the VidOR files they were made of."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from boxless.core.progress import tracked
from boxless.data.format import DatasetFormat
from boxless.data.reading import Box, Label, Reading, Size, known_word, parsing
from boxless.vocabulary import Vocabulary

PEOPLE = ("adult", "child", "baby")
NOMINAL_RATES = (24, 30)

# VidHOI's words are in the index order of its release (Chiou et al., 2021; Apache-2.0).
CLASSES = (
    "person", "car", "guitar", "chair", "handbag", "toy", "baby_seat", "cat", "bottle", "backpack",
    "motorcycle", "ball/sports_ball", "laptop", "table", "surfboard", "camera", "sofa",
    "screen/monitor", "bicycle", "vegetables", "dog", "fruits", "cake", "cellphone", "cup", "bench",
    "snowboard", "skateboard", "bread", "bus/truck", "ski", "suitcase", "stool", "bat", "elephant",
    "fish", "baby_walker", "dish", "watercraft", "scooter", "pig", "refrigerator", "horse", "crab",
    "bird", "piano", "cattle/cow", "lion", "chicken", "camel", "electric_fan", "toilet",
    "sheep/goat", "rabbit", "train", "penguin", "hamster/rat", "snake", "frisbee", "aircraft",
    "oven", "racket", "faucet", "antelope", "duck", "stop_sign", "sink", "kangaroo", "stingray",
    "turtle", "tiger", "crocodile", "bear", "microwave", "traffic_light", "panda", "leopard",
    "squirrel",
)  # fmt: skip

PHRASES = {
    "lean_on": "leaning on", "watch": "watching", "above": "above", "next_to": "next to",
    "behind": "behind", "away": "moving away from", "towards": "moving towards",
    "in_front_of": "in front of", "hit": "hitting", "hold": "holding", "wave": "waving",
    "pat": "patting", "carry": "carrying", "point_to": "pointing to", "touch": "touching",
    "play(instrument)": "playing", "release": "releasing", "ride": "riding", "grab": "grabbing",
    "lift": "lifting", "use": "using", "press": "pressing", "inside": "inside",
    "caress": "caressing", "pull": "pulling", "get_on": "getting on", "cut": "cutting",
    "hug": "hugging", "bite": "biting", "open": "opening", "close": "closing", "throw": "throwing",
    "kick": "kicking", "drive": "driving", "get_off": "getting off", "push": "pushing",
    "wave_hand_to": "waving to", "feed": "feeding", "chase": "chasing", "kiss": "kissing",
    "speak_to": "speaking to", "beneath": "beneath", "smell": "smelling", "clean": "cleaning",
    "lick": "licking", "squeeze": "squeezing", "shake_hand_with": "shaking hands with",
    "knock": "knocking on", "hold_hand_of": "holding the hand of", "shout_at": "shouting at",
}  # fmt: skip
PREDICATES = tuple(PHRASES)

VOCABULARY = Vocabulary.ungrouped(CLASSES, ["person"], CLASSES, PHRASES)


@dataclass
class _Video:
    file: str  # FOLDER/ID.mp4
    size: Size  # that its boxes refer to
    # By frame, then by the track ids of the subject and the object.
    pairs: dict[int, dict[tuple[int, int], Label]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    @property
    def name(self) -> str:
        return Path(self.file).name

    def add(self, frame: int, tracks: tuple[int, int], triplet: Label) -> None:
        pair = self.pairs[frame].setdefault(tracks, triplet._replace(predicates=[]))
        pair.predicates.extend(triplet.predicates)


class Vidhoi(DatasetFormat, name="vidhoi"):
    annotation_sets = (
        ("train_frame_annots.json", "val_frame_annots.json"),
        ("training/*/*.json", "validation/*/*.json"),
    )
    annotation_origin = "https://github.com/coldmanck/VidHOI, or VidOR's training/ and validation/"
    media_folders = ("video", "videos")
    media_origin = "VidOR, at https://xdshang.github.io/docs/vidor.html"

    def read(self, root: Path) -> Reading:
        folder = next((name for name in self.media_folders if (root / name).is_dir()), "video")
        reading = Reading(VOCABULARY)
        for split, files in zip(("train", "test"), self.annotation_files(root), strict=True):
            for path in tracked(files, f"annotations ({split})", "file"):
                with parsing(path, "VidHOI or VidOR"):
                    content = json.loads(path.read_bytes())
                    is_vidor = isinstance(content, dict)
                    for video in [_from_vidor(content, reading)] if is_vidor else _grouped(content):
                        _add_video(reading, video, split, f"{folder}/{video.file}")
        return reading


def _add_video(reading: Reading, video: _Video, split: str, video_file: str) -> None:
    if not video.pairs:
        reading.exclude("no keyframe with a person's relation", video.name)
        return
    # A fixed order, so that both kinds of file give the same tables.
    pairs_by_frame = {
        frame: [
            pair._replace(predicates=sorted(pair.predicates, key=PREDICATES.index))
            for _, pair in sorted(pairs.items())
        ]
        for frame, pairs in video.pairs.items()
    }
    reading.annotated_sizes[video.name] = video.size
    reading.add_clip(video.name, split, pairs_by_frame, video_file=video_file)


def _grouped(records: list[dict[str, Any]]) -> Iterator[_Video]:
    """VidHOI has a record for each triplet, and these are gathered by video."""
    videos: dict[str, _Video] = {}
    for record in records:
        file = f"{record['video_folder']}/{record['video_id']}.mp4"
        if file not in videos:
            videos[file] = _Video(file, _size(record))
        boxes = _box(record["person_box"]), _box(record["object_box"])
        predicates = [PREDICATES[record["action_class"]]]
        triplet = Label("person", CLASSES[record["object_class"]], predicates, *boxes)
        tracks = record["person_id"], record["object_id"]
        videos[file].add(int(record["frame_id"]), tracks, triplet)
    yield from videos.values()


def _from_vidor(content: dict[str, Any], reading: Reading) -> _Video:
    """The result has the relations of people, on one keyframe a second."""
    video = _Video(content["video_path"], _size(content))
    classes = {
        track["tid"]: "person" if track["category"] in PEOPLE else track["category"]
        for track in content["subject/objects"]
    }
    rate = min(NOMINAL_RATES, key=lambda nominal: abs(nominal - content["fps"]))
    # The trajectories may stop before the video does.
    tracked = dict(enumerate(content["trajectories"], 1))
    keyframes = {
        frame: {entry["tid"]: _box(entry["bbox"]) for entry in tracked.get(frame, ())}
        for frame in range(rate // 2, max(len(tracked), content.get("frame_count", 0)) + 1, rate)
    }
    for relation in content["relation_instances"]:
        tracks = subject, other = relation["subject_tid"], relation["object_tid"]
        words = f"{classes[subject]} {relation['predicate']} {classes[other]}"
        # VidOR's spans count from 0 and leave out their end.
        first, last = relation["begin_fid"] + 1, relation["end_fid"]
        frames = [frame for frame in keyframes if first <= frame <= last]
        if classes[subject] != "person":
            reading.exclude("the subject is not a person", video.name, first, words)
            continue
        if not frames:
            reading.exclude("between keyframes", video.name, first, words)
        object_class = known_word(classes[other], CLASSES)
        predicates = [known_word(relation["predicate"], PREDICATES)]
        for frame in frames:
            boxes = keyframes[frame]
            if subject in boxes and other in boxes:
                triplet = Label("person", object_class, predicates, boxes[subject], boxes[other])
                video.add(frame, tracks, triplet)
            else:
                reading.exclude("no box on the keyframe", video.name, frame, words)
    return video


def _size(record: dict[str, Any]) -> Size:
    return float(record.get("width", 0)), float(record.get("height", 0))


def _box(corners: dict[str, float]) -> Box:
    return tuple(float(corners[name]) for name in ("xmin", "ymin", "xmax", "ymax"))
