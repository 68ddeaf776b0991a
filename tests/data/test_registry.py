import subprocess
import sys

import pytest

from boxless.core.components import BUILT_IN
from boxless.core.errors import BoxlessError
from boxless.data.format import AnnotationSettings, DatasetFormat


@pytest.mark.parametrize("name", BUILT_IN["formats"])
def test_an_absent_dataset_says_what_is_wanted_and_where_from(tmp_path, name):
    format, root = DatasetFormat.of(name), tmp_path / "absent"
    assert type(format).read is not DatasetFormat.read
    with pytest.raises(BoxlessError, match=r"absent/.* comes from .* datasets\.mine\.root"):
        format.required_files(root, "datasets.mine.root")[0].check()
    with pytest.raises(BoxlessError, match=r"absent.* come from .* datasets\.mine\.root"):
        format.found_media(root, "datasets.mine.root")


def test_frames_alone_are_enough(tmp_path):
    (tmp_path / "frames").mkdir()
    assert DatasetFormat.of("action_genome").found_media(tmp_path) == [tmp_path / "frames"]


def test_the_fullest_set_of_annotations_is_the_one_asked_for(tmp_path):
    def asked():
        files = DatasetFormat.of("vidhoi").required_files(tmp_path, "")
        return [str(file.path.relative_to(tmp_path)) for file in files]

    assert asked() == ["train_frame_annots.json", "val_frame_annots.json"]
    (tmp_path / "training/0001").mkdir(parents=True)
    (tmp_path / "training/0001/7.json").touch()
    assert asked() == ["training/0001/7.json", "validation/*/*.json"]


def test_an_unknown_format_gets_a_suggestion(tmp_path):
    with pytest.raises(BoxlessError, match="Did you mean 'vcoco'"):
        AnnotationSettings.checked({"format": "v-coco", "root": tmp_path})


def test_planning_imports_nothing_heavy():
    code = (
        "import sys; from boxless.data.format import DatasetFormat as Format;"
        "[*map(Format.of, Format.names())]; print({'pandas', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
