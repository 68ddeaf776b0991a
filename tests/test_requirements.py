import pytest

from boxless.errors import BoxlessError
from boxless.requirements import RequiredModel


@pytest.mark.parametrize("weights", ["model.safetensors", "pytorch_model.bin"])
def test_a_model_folder_is_refused_until_it_has_weights(weights, tmp_path):
    model = RequiredModel(str(tmp_path), "detectors.detr.model")
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(BoxlessError, match=r"but no weights.*detectors\.detr\.model"):
        model.check()
    (tmp_path / weights).touch()
    model.check()
