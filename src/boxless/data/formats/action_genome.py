"""This module reads Action Genome's two pickles, with the filters that its literature applies."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from boxless.core.progress import tracked
from boxless.data.format import DatasetFormat
from boxless.data.media.names import frame_file_name
from boxless.data.reading import Label, Reading, known_word, parsing
from boxless.storage.pickles import load_pickle
from boxless.vocabulary import Phrase, PredicateGroup, Vocabulary

SMALL_SIDE = 16  # pixels; an object's shorter side must be longer
MIN_FRAMES = 3

# Spelt as in the pickles. The dataset's text files leave out the slashes and underscores.
OBJECT_CLASSES = (
    "bag", "bed", "blanket", "book", "box", "broom", "chair", "closet/cabinet", "clothes",
    "cup/glass/bottle", "dish", "door", "doorknob", "doorway", "floor", "food", "groceries",
    "laptop", "light", "medicine", "mirror", "paper/notebook", "phone/camera", "picture", "pillow",
    "refrigerator", "sandwich", "shelf", "shoe", "sofa/couch", "table", "television", "towel",
    "vacuum", "window",
)  # fmt: skip
ATTENTION = ("looking_at", "not_looking_at", "unsure")
SPATIAL = ("above", "beneath", "in_front_of", "behind", "on_the_side_of", "in")
CONTACTING = (
    "carrying", "covered_by", "drinking_from", "eating", "have_it_on_the_back", "holding",
    "leaning_on", "lying_on", "not_contacting", "other_relationship", "sitting_on", "standing_on",
    "touching", "twisting", "wearing", "wiping", "writing_on",
)  # fmt: skip

VOCABULARY = Vocabulary(
    classes=("person", *OBJECT_CLASSES),
    subject_classes=("person",),
    object_classes=OBJECT_CLASSES,
    max_subjects=1,
    groups=(
        PredicateGroup(name="attention", predicates=ATTENTION, exclusive=True),
        PredicateGroup(name="spatial", predicates=SPATIAL, reversed=True),
        PredicateGroup(name="contacting", predicates=CONTACTING),
    ),
    phrases={
        **{name: Phrase(text=name.replace("_", " "), reversed=name != "in") for name in SPATIAL},
        **{
            name: Phrase(text=name.replace("_", " "))
            for name in CONTACTING
            if name not in ("not_contacting", "other_relationship")
        },
        "have_it_on_the_back": Phrase(text="on the back of", reversed=True),
    },
    prompt_groups=("contacting", "spatial"),
    min_clip_frames=MIN_FRAMES,
)


class ActionGenome(DatasetFormat, name="action_genome"):
    annotation_sets = (
        ("annotations/object_bbox_and_relationship.pkl", "annotations/person_bbox.pkl"),
    )
    annotation_origin = "Action Genome's annotations, at https://github.com/JingweiJ/ActionGenome"
    has_cuts = False  # so no false cut changes the published propagation
    media_folders = ("frames", "videos")
    media_origin = "the 480p videos of Charades, at https://prior.allenai.org/projects/charades"

    def read(self, root: Path) -> Reading:
        [objects_file], [people_file] = self.annotation_files(root)
        objects, people = load_pickle(objects_file), load_pickle(people_file)
        reading = Reading(VOCABULARY)
        with parsing(people_file, "Action Genome's people"):
            person_boxes = {
                key: tuple(float(corner) for corner in person["bbox"][0])
                for key, person in people.items()
                if len(person["bbox"])
            }
            reading.annotated_sizes = {
                key.partition("/")[0]: (float(size[0]), float(size[1]))
                for key, person in people.items()
                if (size := person.get("bbox_size")) is not None
            }
        with parsing(objects_file, "Action Genome's objects"):
            keys_by_video: dict[str, dict[int, str]] = defaultdict(dict)
            for key in objects:
                video, picture = key.split("/")
                keys_by_video[video][int(picture.partition(".")[0])] = key
            for video, keys in tracked(keys_by_video.items(), "annotations", "video"):
                frames = {n: (objects[key], person_boxes.get(key)) for n, key in keys.items()}
                _add_video(reading, video, frames)
        return reading


def _add_video(reading: Reading, video: str, frames: dict[int, tuple[Any, Any]]) -> None:
    """`frames` has each frame's objects, and its person's box if any."""
    kept: dict[int, list[Label]] = {}
    split = ""
    for number, (objects, person_box) in frames.items():
        if person_box is None:
            reading.exclude("no person box", video, number)
            continue
        for entry in objects:
            if reason := _reason_to_drop(entry):
                reading.exclude(reason, video, number, entry["class"])
            else:
                kept.setdefault(number, []).append(_pair(entry, person_box))
                split = known_word(entry["metadata"]["set"], ("train", "test"))
        if number not in kept:
            reading.exclude("no usable object", video, number)
    if len(kept) < MIN_FRAMES:
        reading.exclude(f"fewer than {MIN_FRAMES} usable frames", video)
        return
    pictures = {number: f"frames/{video}/{frame_file_name(number)}" for number in kept}
    reading.add_clip(video, split, kept, video_file=f"videos/{video}", picture_files=pictures)


def _reason_to_drop(entry: dict[str, Any]) -> str | None:
    if not entry["visible"] or entry["bbox"] is None:
        return "not visible"
    if not all(entry[f"{group.name}_relationship"] for group in VOCABULARY.groups):
        return "a group of predicates is empty"
    if min(entry["bbox"][2:]) <= SMALL_SIDE:
        return f"shorter side not above {SMALL_SIDE} pixels"
    return None


def _pair(entry: dict[str, Any], person_box: tuple[float, ...]) -> Label:
    x, y, width, height = map(float, entry["bbox"])
    predicates = [
        known_word(name, group.predicates)
        for group in VOCABULARY.groups
        for name in entry[f"{group.name}_relationship"]
    ]
    object_class = known_word(entry["class"], OBJECT_CLASSES)
    return Label("person", object_class, predicates, person_box, (x, y, x + width, y + height))
