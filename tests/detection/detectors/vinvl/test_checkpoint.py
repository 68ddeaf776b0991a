import os

import pytest
import torch
from safetensors.torch import save_file

from boxless.core.errors import BoxlessError
from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.checkpoint import ATTRIBUTE_HEAD, BOX_HEAD
from boxless.detection.detectors.vinvl.network import STORED_ANCHORS, Network, load_network

SMALL = Architecture(
    stem_channels=4,
    stage_blocks=(1, 1, 2),
    head_blocks=1,
    groups=2,
    width_per_group=2,
    stage1_out_channels=4,
    c4_channels=8,
    feature_dim=16,
    num_classes_with_background=4,
)
KEY = "backbone.body.layer3.1.conv2.weight"


@pytest.fixture
def tensors():
    torch.manual_seed(0)
    return {key: torch.rand_like(value) for key, value in Network(SMALL).state_dict().items()}


@pytest.fixture
def load(tmp_path):
    def save_and_load(content, **options):
        torch.save(content, tmp_path / "vinvl.pth", **options)
        return load_network(tmp_path / "vinvl.pth", SMALL)

    return save_and_load


def renamed(tensors, rename):
    return {rename(key): value for key, value in tensors.items()}


FORMS = {
    "bare": lambda tensors: tensors,
    "training": lambda tensors: {"model": tensors, "optimizer": {"lr": 0.1}, "iteration": 9},
    "parallel": lambda tensors: {"model": renamed(tensors, "module.{}".format)},
    "endings": lambda tensors: renamed(tensors, lambda key: key.removeprefix("backbone.body.")),
    "attributes": lambda tensors: tensors | {"attribute.predictor.fc_attr.bias": torch.ones(3)},
    "double": lambda tensors: {key: value.double() for key, value in tensors.items()},
}


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_network(form, zipped, tensors, load, tmp_path):
    save_file(tensors, tmp_path / "vinvl.safetensors")
    expected = load_network(tmp_path / "vinvl.safetensors", SMALL)
    network = load(FORMS[form](tensors), _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(network.state_dict(), expected.state_dict(), rtol=0, atol=0)


def test_stored_anchors_replace_the_computed_ones(tensors, load):
    anchors = load(tensors).rpn.anchors
    assert anchors[0].tolist() == [-15, -4, 30, 19]
    assert torch.equal(load(tensors | {STORED_ANCHORS: anchors + 1}).rpn.anchors, anchors + 1)


def test_a_missing_tensor_is_refused_by_name(tensors, load):
    del tensors[KEY]
    with pytest.raises(BoxlessError, match=f"{KEY} is missing"):
        load(tensors)


def test_one_short_key_does_not_stand_in_for_several_tensors(tensors, load):
    tensors["bn2.bias"] = tensors.pop("backbone.body.layer3.0.bn2.bias")
    del tensors["backbone.body.layer3.1.bn2.bias"]
    with pytest.raises(BoxlessError, match=r"layer3\.1\.bn2\.bias is missing"):
        load(tensors)


def test_a_misshapen_tensor_is_refused_by_name(tensors, load):
    with pytest.raises(BoxlessError, match=rf"{KEY} has shape \[2, 3\], not \[16, 8, 3, 3\]"):
        load(tensors | {KEY: torch.ones(2, 3)})


def test_a_tensor_that_is_not_finite_is_refused_by_name(tensors, load):
    with pytest.raises(BoxlessError, match=f"{KEY} has values that are not finite"):
        load(tensors | {KEY: tensors[KEY] * torch.nan})


def test_another_models_checkpoint_gets_a_short_message(load):
    with pytest.raises(BoxlessError, match=r"is missing; and \d+ more"):
        load({"fc.weight": torch.ones(1)})


@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_that_runs_code_is_refused_by_name(zipped, tensors, load, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(BoxlessError, match=r"vinvl\.pth was refused.*mkdir"):
        load({"model": tensors, "extra": MakesAFolder()}, _use_new_zipfile_serialization=zipped)
    assert not (tmp_path / "ran").exists()


def test_a_cut_off_download_is_named(tensors, tmp_path):
    path = tmp_path / "vinvl.pth"
    torch.save(tensors, path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(BoxlessError, match=r"vinvl\.pth could not be read.*download it again"):
        load_network(path, SMALL)


def test_a_file_without_a_dictionary_is_named(load):
    with pytest.raises(BoxlessError, match="no dictionary of tensors"):
        load([torch.ones(1)])


def test_only_a_differing_attribute_copy_is_warned_of(tensors, load, caplog):
    ending = "head.layer4.0.conv1.weight"
    load(tensors | {ATTRIBUTE_HEAD + ending: tensors[BOX_HEAD + ending].clone()})
    assert not caplog.text
    load(tensors | {ATTRIBUTE_HEAD + ending: tensors[BOX_HEAD + ending] + 1})
    assert f"{ATTRIBUTE_HEAD}{ending} differs" in caplog.text
