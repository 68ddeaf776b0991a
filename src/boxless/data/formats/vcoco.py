"""V-COCO in the JSON form that UPT and PViC use: photographs, each a clip of one frame."""

import json
from pathlib import Path
from typing import Any

from boxless.data.reading import Box, Collector, Pair, Reading, known_word, parsing
from boxless.data.registry import FORMATS
from boxless.data.vocabulary import Phrase, PredicateGroup, Vocabulary

MAX_SUBJECTS = 8

# A verb has a role: `obj` is what it acts on, `instr` what it is done with.
PHRASES = {
    "hold obj": "holding", "sit instr": "sitting on", "ride instr": "riding",
    "look obj": "looking at", "hit instr": "hitting with", "hit obj": "hitting",
    "eat obj": "eating", "eat instr": "eating with", "jump instr": "jumping with",
    "lay instr": "lying on", "talk_on_phone instr": "talking on", "carry obj": "carrying",
    "throw obj": "throwing", "catch obj": "catching", "cut instr": "cutting with",
    "cut obj": "cutting", "work_on_computer instr": "working on", "ski instr": "skiing on",
    "surf instr": "surfing on", "skateboard instr": "skateboarding on",
    "drink instr": "drinking from", "kick obj": "kicking", "read obj": "reading",
    "snowboard instr": "snowboarding on",
}  # fmt: skip


def read(root: Path) -> Reading:
    layout = FORMATS["vcoco"]
    folders = [name for name in layout.media_folders if (root / name).is_dir()] or ["images"]
    collector = Collector()
    vocabulary = None
    for split, [path] in zip(("train", "test"), layout.annotation_files(root), strict=True):
        with parsing(path, "V-COCO"):
            content = json.loads(path.read_bytes())
            vocabulary = vocabulary or _vocabulary(content)
            for image in content["annotations"]:
                name = image["file_name"]
                if pairs := _pairs(image, content, vocabulary):
                    places = [f"{folder}/{name}" for folder in folders]
                    picture = next((file for file in places if (root / file).exists()), places[0])
                    collector.add_clip(name, split, {1: pairs}, picture_files={1: picture})
                else:
                    collector.exclude("no triplet", name)
    assert vocabulary is not None
    return collector.finish(vocabulary)


def _vocabulary(content: dict[str, Any]) -> Vocabulary:
    classes, predicates = content["objects"][1:], content["classes"]  # 0 is the background
    return Vocabulary(
        classes=classes,
        subject_classes=("person",),
        object_classes=classes,
        max_subjects=MAX_SUBJECTS,
        groups=(PredicateGroup(name="predicates", predicates=predicates),),
        phrases={name: Phrase(text=PHRASES.get(name, name)) for name in predicates},
        prompt_groups=("predicates",),
    )


def _pairs(image: dict[str, Any], content: dict[str, Any], vocabulary: Vocabulary) -> list[Pair]:
    """Triplets merged into pairs, in the file's order. Equal boxes are its only mark of a pair."""
    pairs: dict[tuple[str, Box, Box], Pair] = {}
    columns = (image[name] for name in ("boxes_h", "boxes_o", "objects", "actions"))
    for person_box, object_box, object_index, action in zip(*columns, strict=True):
        object_class = known_word(content["objects"][object_index], vocabulary.classes)
        boxes = tuple(map(float, person_box)), tuple(map(float, object_box))
        pair = pairs.setdefault((object_class, *boxes), Pair("person", object_class, [], *boxes))
        pair.predicates.append(known_word(content["classes"][action], vocabulary.predicates))
    return list(pairs.values())
