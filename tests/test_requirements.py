import pytest
from huggingface_hub import constants

from boxless.core.errors import BoxlessError
from boxless.core.requirements import IMAGE_PROCESSOR, RequiredModel


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_a_model_folder_is_refused_until_it_has_weights(weights, tmp_path):
    model = RequiredModel(str(tmp_path), "detectors.detr.model")
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(BoxlessError, match=r"but no weights.*detectors\.detr\.model"):
        model.check()
    (tmp_path / weights).touch()
    model.check()


def test_a_cached_configuration_alone_is_not_a_model(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    snapshot = tmp_path / "models--lab--net/snapshots/abc"
    snapshot.mkdir(parents=True)
    (snapshot.parents[1] / "refs").mkdir()
    (snapshot.parents[1] / "refs/main").write_text("abc")
    (snapshot / "config.json").write_text("{}")
    model = RequiredModel("lab/net", "detectors.net.model", (IMAGE_PROCESSOR,))

    lacking = {"model.safetensors": "no weights", "preprocessor_config.json": "no preprocessor"}
    for file, message in lacking.items():
        with pytest.raises(BoxlessError, match=message):
            model.check()
        (snapshot / file).touch()
    model.check()


def test_every_part_of_sharded_weights_is_needed(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"a": "1", "b": "2"}}')
    model = RequiredModel(str(tmp_path), "text_encoder")
    for part in "12":
        with pytest.raises(BoxlessError, match="no weights"):
            model.check()
        (tmp_path / part).touch()
    model.check()
