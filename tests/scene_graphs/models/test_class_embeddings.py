import numpy as np
import pandas as pd
import pytest
from transformers import BertConfig, BertModel

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredModel
from boxless.scene_graphs.models.class_embeddings import embed_classes, fitted_to_width


def test_glove_takes_the_words_before_a_slash(tmp_path, caplog):
    path = tmp_path / "glove.txt"
    path.write_text(
        "cup 1 0\r\nglass 9 9\r\n\r\nhot 0 -2\r\ndog 2 0.5\r\nhot tub 7 7\r\n", "utf-8-sig"
    )
    vectors = fitted_to_width(embed_classes(["Cup/glass", "hot_dog", "zzz"], "glove", path), 2)
    np.testing.assert_allclose(vectors, [[1, 0], [1, -0.75], [1, -0.5]])
    assert "lacks zzz" in caplog.text


def test_a_file_that_is_not_glove_is_named(tmp_path):
    (tmp_path / "glove.zip").write_bytes(b"PK\x03\x04\xff\xfe")
    with pytest.raises(BoxlessError, match=r"glove\.zip.*unzipped"):
        embed_classes(["cup"], "glove", tmp_path / "glove.zip")


def test_another_width_keeps_distances_in_proportion():
    vectors = np.random.default_rng(0).normal(size=(5, 30))
    fitted = fitted_to_width(pd.DataFrame({"vector": list(vectors)}), 8)
    before, after = (np.linalg.norm(v[1:] - v[0], axis=1) for v in (vectors, fitted))
    assert fitted.shape == (5, 8)
    np.testing.assert_allclose(after / after[0], before / before[0])


def test_a_text_encoder_without_its_tokenizer_is_refused(tmp_path):
    config = BertConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
    BertModel(config).save_pretrained(tmp_path)
    with pytest.raises(BoxlessError, match="tokenizer's files are missing"):
        embed_classes(["cup", "dog"], "text_encoder", str(tmp_path))


@pytest.mark.hub
def test_the_text_encoder_puts_like_classes_together():
    name = Config.load().values.text_encoder
    try:
        RequiredModel(name, "text_encoder").check()
    except BoxlessError as error:
        pytest.skip(str(error))
    sofa, chair, sandwich = embed_classes(
        ["sofa/couch", "chair", "sandwich"], "text_encoder", name
    ).vector
    assert np.linalg.norm(sofa - chair) < np.linalg.norm(sofa - sandwich)
