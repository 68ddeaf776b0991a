"""The dataset formats, and the files that each needs. Light enough to import while planning."""

from dataclasses import dataclass
from pathlib import Path

from boxless.core.errors import BoxlessError, suggestion
from boxless.core.requirements import RequiredFile

LABEL_FILES = ("labels.csv", "labels.xlsx", "labels.tsv", "labels.txt")  # the first that exists


@dataclass(frozen=True)
class Format:
    """Paths start at the dataset's root."""

    reader: str  # a module of boxless.datasets with `read(root) -> Reading`
    annotation_sets: tuple[tuple[str, ...], ...]  # alternatives, best first; `*` is allowed
    annotation_origin: str  # completes "It comes from ..."
    media_folders: tuple[str, ...]  # at least one must exist
    media_origin: str

    def annotation_files(self, root: Path) -> list[list[Path]]:
        """The files of each pattern, in the first set that is complete, or else the fullest.

        A pattern that matches nothing stands for itself, so that it can be reported as missing.
        """
        matches = [
            {pattern: sorted(root.glob(pattern)) for pattern in patterns}
            for patterns in self.annotation_sets
        ]
        best = min(matches, key=lambda found: sum(not files for files in found.values()))
        return [files or [root / pattern] for pattern, files in best.items()]


_ACTION_GENOME = Format(
    reader="action_genome",
    annotation_sets=(
        ("annotations/object_bbox_and_relationship.pkl", "annotations/person_bbox.pkl"),
    ),
    annotation_origin="Action Genome's annotations, at https://github.com/JingweiJ/ActionGenome",
    media_folders=("frames", "videos"),
    media_origin="the 480p videos of Charades, at https://prior.allenai.org/projects/charades",
)

FORMATS = {
    "action_genome": _ACTION_GENOME,
    "demo": _ACTION_GENOME,  # on a folder that the workflow renders
    "table": Format(
        reader="table",
        annotation_sets=tuple((name,) for name in LABEL_FILES),
        annotation_origin="you: a table with the columns video, subject, predicate and object",
        media_folders=(".",),
        media_origin="you: the files that labels.csv names",
    ),
    "vcoco": Format(
        reader="vcoco",
        annotation_sets=(("instances_vcoco_trainval.json", "instances_vcoco_test.json"),),
        annotation_origin="V-COCO's annotations, at https://github.com/fredzzhang/vcoco",
        media_folders=("images", "mscoco2014/train2014", "mscoco2014/val2014"),
        media_origin="the 2014 images of COCO, at https://cocodataset.org",
    ),
    "vidhoi": Format(
        reader="vidhoi",
        annotation_sets=(
            ("train_frame_annots.json", "val_frame_annots.json"),
            ("training/*/*.json", "validation/*/*.json"),
        ),
        annotation_origin=(
            "VidHOI, at https://github.com/coldmanck/VidHOI (VidOR's own training/ and "
            "validation/ folders also serve)"
        ),
        media_folders=("video", "videos"),
        media_origin="VidOR, at https://xdshang.github.io/docs/vidor.html",
    ),
}

# For localization. Their readers are modules of boxless.localization.datasets.
_VOC_ORIGIN = "PASCAL VOC's development kit, whose VOCdevkit/VOC2007 or VOC2010 is the root"
_COCO_ORIGIN = "COCO, at https://cocodataset.org"
_ILSVRC_ORIGIN = "ILSVRC's detection data and development kit, at https://image-net.org"
_MSRC_ORIGIN = "MSRC v2 (Shotton et al., 2006), with the masks of Malisiewicz and Efros (2007)"
TARGET_FORMATS = {
    "voc": Format(
        reader="voc",
        annotation_sets=(
            ("ImageSets/Main/trainval.txt", "Annotations", "ImageSets/Main/test.txt"),
            ("ImageSets/Main/trainval.txt", "Annotations"),
        ),
        annotation_origin=_VOC_ORIGIN,
        media_folders=("JPEGImages",),
        media_origin=_VOC_ORIGIN,
    ),
    "coco": Format(
        reader="coco",
        annotation_sets=tuple(
            (f"annotations/instances_train{year}.json", f"annotations/instances_val{year}.json")
            for year in ("2014", "*")
        ),
        annotation_origin=_COCO_ORIGIN,
        media_folders=(".",),
        media_origin=_COCO_ORIGIN,
    ),
    "ilsvrc": Format(
        reader="ilsvrc",
        annotation_sets=(("devkit/data/map_det.txt", "Annotations"),),
        annotation_origin=_ILSVRC_ORIGIN,
        media_folders=("Data/DET", "Data/VID"),
        media_origin=_ILSVRC_ORIGIN,
    ),
    "image_table": Format(
        reader="image_table",
        annotation_sets=tuple((name,) for name in LABEL_FILES),
        annotation_origin="you: a table with the columns image and class",
        media_folders=(".",),
        media_origin="you: the files that labels.csv names",
    ),
}
_PANOPTIC = Format(
    reader="coco_panoptic",
    annotation_sets=(("annotations/panoptic_train*.json", "annotations/panoptic_val*.json"),),
    annotation_origin=_COCO_ORIGIN,
    media_folders=(".",),
    media_origin=_COCO_ORIGIN,
)
SOURCE_FORMATS = {
    "coco_panoptic": _PANOPTIC,
    "demo_masks": _PANOPTIC,  # on a folder that the workflow renders
    "msrc": Format(
        reader="msrc",
        annotation_sets=(("newsegmentations_mats",),),
        annotation_origin=_MSRC_ORIGIN,
        media_folders=("Images",),
        media_origin=_MSRC_ORIGIN,
    ),
    "pascal_context": Format(
        reader="pascal_context",
        annotation_sets=(
            ("labels.txt", "trainval", "ImageSets/Main/train.txt", "ImageSets/Main/val.txt"),
        ),
        annotation_origin="PASCAL-Context (Mottaghi et al., 2014), unpacked in VOC 2010's folder",
        media_folders=("JPEGImages",),
        media_origin=_VOC_ORIGIN,
    ),
}
ALL_FORMATS = FORMATS | TARGET_FORMATS | SOURCE_FORMATS
RENDERED_FORMATS = ("demo", "demo_masks")


def find_format(name: str) -> Format:
    if name not in ALL_FORMATS:
        raise BoxlessError(f"There is no dataset format '{name}'. {suggestion(name, ALL_FORMATS)}")
    return ALL_FORMATS[name]


def required_files(format: str, root: Path, setting: str) -> list[RequiredFile]:
    """The annotation files that will be read. `setting` names the root: datasets.ag.root."""
    layout = find_format(format)
    return [
        RequiredFile(path, layout.annotation_origin, setting)
        for files in layout.annotation_files(root)
        for path in files
    ]


def media_folders(format: str, root: Path, setting: str) -> list[Path]:
    """The folders of videos or pictures that exist. There must be one."""
    layout = find_format(format)
    wanted = [root / name for name in layout.media_folders]
    if found := [folder for folder in wanted if folder.is_dir()]:
        return found
    raise BoxlessError(
        f"The videos or pictures are missing: there is no {' or '.join(map(str, wanted))}. "
        f"They come from {layout.media_origin}. The setting {setting} points to their dataset."
    )
