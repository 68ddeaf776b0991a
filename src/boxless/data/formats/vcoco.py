"""V-COCO is read in the JSON form of UPT and PViC. Each photograph is a clip of one frame."""

import json
from pathlib import Path
from typing import Any

from boxless.core.requirements import RequiredFile
from boxless.data.format import DatasetFormat
from boxless.data.reading import Box, Label, Reading, known_word, parsing
from boxless.vocabulary import Vocabulary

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
OFFICIAL = ("vcoco_test.json", "instances_vcoco_all_2014.json")
OFFICIAL_ORIGIN = "V-COCO's official annotations, at https://github.com/s-gupta/v-coco"


class Vcoco(DatasetFormat, name="vcoco"):
    annotation_sets = (("instances_vcoco_trainval.json", "instances_vcoco_test.json"),)
    annotation_origin = "V-COCO's annotations, at https://github.com/fredzzhang/vcoco"
    media_folders = ("images", "mscoco2014/train2014", "mscoco2014/val2014")
    media_origin = "the 2014 images of COCO, at https://cocodataset.org"

    def official_files(self, root: Path, setting: str) -> list[RequiredFile]:
        """It lists the files that role AP is scored on, if the first of them is in the root."""
        files = [RequiredFile(root / name, OFFICIAL_ORIGIN, setting) for name in OFFICIAL]
        return files if files[0].path.exists() else []

    def required_files(self, root: Path, setting: str) -> list[RequiredFile]:
        return super().required_files(root, setting) + self.official_files(root, setting)[:1]

    def read(self, root: Path) -> Reading:
        folders = [name for name in self.media_folders if (root / name).is_dir()] or ["images"]
        reading, is_official = Reading(), bool(self.official_files(root, "root"))
        for split, [path] in zip(("train", "test"), self.annotation_files(root), strict=True):
            with parsing(path, "V-COCO"):
                content = json.loads(path.read_bytes())
                reading.vocabulary = reading.vocabulary or _vocabulary(content)
                for image in content["annotations"]:
                    name = image["file_name"]
                    pairs = _pairs(image, content, reading.vocabulary)
                    # The official measure counts the guesses on a picture with no triplet too.
                    if pairs or (is_official and split == "test"):
                        places = [f"{folder}/{name}" for folder in folders]
                        file = next((at for at in places if (root / at).exists()), places[0])
                        reading.add_clip(name, split, {1: pairs}, picture_files={1: file})
                    else:
                        reading.exclude("no triplet", name)
        return reading


def _vocabulary(content: dict[str, Any]) -> Vocabulary:
    classes = content["objects"][1:]  # 0 is the background
    phrases = {name: PHRASES.get(name, name) for name in content["classes"]}
    return Vocabulary.ungrouped(classes, ["person"], classes, phrases)


def _pairs(image: dict[str, Any], content: dict[str, Any], vocabulary: Vocabulary) -> list[Label]:
    """Triplets merge into pairs in the file's order. Equal boxes are its only mark of a pair."""
    pairs: dict[tuple[str, Box, Box], list[str]] = {}
    columns = (image[name] for name in ("boxes_h", "boxes_o", "objects", "actions"))
    for person_box, object_box, object_index, action in zip(*columns, strict=True):
        object_class = known_word(content["objects"][object_index], vocabulary.classes)
        boxes = tuple(map(float, person_box)), tuple(map(float, object_box))
        predicate = known_word(content["classes"][action], vocabulary.predicates)
        pairs.setdefault((object_class, *boxes), []).append(predicate)
    return [Label("person", key[0], predicates, *key[1:]) for key, predicates in pairs.items()]
