import subprocess
import sys
from importlib import import_module

import pytest

from boxless.core.errors import BoxlessError


@pytest.mark.parametrize("format", FORMATS)
def test_an_absent_dataset_says_what_is_wanted_and_where_from(tmp_path, format):
    assert callable(import_module(f"boxless.data.formats.{FORMATS[format].reader}").read)
    root = tmp_path / "absent"
    with pytest.raises(BoxlessError, match=r"absent/.* comes from .* datasets\.mine\.root"):
        required_files(format, root, "datasets.mine.root")[0].check()
    with pytest.raises(BoxlessError, match=r"absent.* come from .* datasets\.mine\.root"):
        media_folders(format, root, "datasets.mine.root")


def test_frames_alone_are_enough(tmp_path):
    (tmp_path / "frames").mkdir()
    assert media_folders("action_genome", tmp_path, "root") == [tmp_path / "frames"]


def test_the_fullest_set_of_annotations_is_the_one_asked_for(tmp_path):
    def asked():
        return [str(f.path.relative_to(tmp_path)) for f in required_files("vidhoi", tmp_path, "")]

    assert asked() == ["train_frame_annots.json", "val_frame_annots.json"]
    (tmp_path / "training/0001").mkdir(parents=True)
    (tmp_path / "training/0001/7.json").touch()
    assert asked() == ["training/0001/7.json", "validation/*/*.json"]


def test_an_unknown_format_gets_a_suggestion(tmp_path):
    with pytest.raises(BoxlessError, match="Did you mean 'vcoco'"):
        required_files("v-coco", tmp_path, "root")


def test_planning_imports_nothing_heavy():
    code = "import sys, boxless.data.registry; print({'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
