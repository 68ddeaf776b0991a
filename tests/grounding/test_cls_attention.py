import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny_grounding_dino import save_tiny_grounding_dino
from torch.nn.modules.module import register_module_forward_hook
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor, BertConfig

from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredModel
from boxless.grounding.attention_maps import fuse, grounding_scores
from boxless.grounding.cls_attention import FAMILY, PROMPTS_PER_PASS, ClsAttention
from boxless.grounding.matchers import GroundingDinoMatcher

PROMPTS = [
    "cup that the person is holding.",
    "chair.",
    "sofa/couch that the person is sitting on.",
    "person that is holding the cup.",
    "t.v. that is in front of the person.",
    "cup.",
]


def grounder(model, short_side=100, long_side=200, precision="float32", **more):
    settings = GroundingDinoMatcher(
        backend="groundingdino",
        model=str(model),
        short_side=short_side,
        long_side=long_side,
        precision=precision,
        **more,
    )
    return ClsAttention(settings, torch.device("cpu"))


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)


def library_attention(name, rgb, prompts, short_side=100, long_side=200):
    """[prompts, positions] from the untouched model's whole forward pass, a prompt at a time."""
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForZeroShotObjectDetection.from_pretrained(name)
    size = {"shortest_edge": short_side, "longest_edge": long_side}
    rows = []
    for prompt in prompts:
        inputs = processor(images=rgb, text=prompt, size=size, return_tensors="pt")
        with torch.no_grad():
            _, text_to_image, _, _ = model(**inputs, output_attentions=True).encoder_attentions
        rows.append(text_to_image[-1][:, 0].mean(dim=0).numpy())
    return np.array(rows)


def flat(attention):
    return np.array([np.concatenate(levels, axis=None) for levels in attention])


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_grounding_dino(tmp_path_factory.mktemp("tiny"))


@pytest.mark.parametrize("model_type", FAMILY)
def test_equals_the_librarys_forward_pass_batched_or_not(model_type, tmp_path):
    folder, rgb = save_tiny_grounding_dino(tmp_path, model_type), noise(60, 90)
    expected = library_attention(folder, rgb, PROMPTS)
    attend = grounder(folder)
    attend(noise(70, 50), ["an earlier picture leaves no trace."])
    np.testing.assert_allclose(flat(attend(rgb, PROMPTS)), expected, rtol=1e-4)
    alone = [attend(rgb, [prompt])[0] for prompt in PROMPTS]
    np.testing.assert_allclose(flat(alone), expected, rtol=1e-4)
    # Otherwise a mix-up of prompts would pass.
    assert (np.abs(expected[1:] / expected[:-1] - 1).max(axis=1) > 0.01).all()


@pytest.mark.parametrize(
    ("size", "grids"),
    [
        ((60, 90), [(13, 19), (7, 10), (4, 5), (2, 3)]),
        ((160, 40), [(25, 7), (13, 4), (7, 2), (4, 1)]),  # the long side sets the scale
    ],
)
def test_grids_follow_the_resized_picture(tiny, size, grids):
    (levels,) = grounder(tiny)(noise(*size), ["cup."])
    assert [level.shape for level in levels] == grids
    assert flat([levels]).sum() == pytest.approx(1, abs=1e-5)


def test_the_backbone_runs_once_and_the_decoder_never(tiny):
    attend, calls = grounder(tiny), Counter()
    with register_module_forward_hook(lambda module, *_: calls.update([type(module).__name__])):
        attend(noise(60, 90), PROMPTS)
    assert len(PROMPTS) > PROMPTS_PER_PASS
    assert calls["SwinBackbone"] == 1
    assert calls["BertModel"] == 2
    assert calls["GroundingDinoDecoderLayer"] == 0


def test_without_fast_layers_the_librarys_own_run_and_agree(tiny):
    def run(fast_layers):
        attend, kinds = grounder(tiny, fast_layers=fast_layers), set()
        with register_module_forward_hook(lambda module, *_: kinds.add(type(module).__name__)):
            return flat(attend(noise(60, 90), PROMPTS)), kinds

    (fast, fast_kinds), (plain, plain_kinds) = run(True), run(False)
    assert fast_kinds - plain_kinds == {"FoldedFusion", "SummedSampling"}
    assert {"GroundingDinoBiMultiHeadAttention", "MultiScaleDeformableAttention"} <= (
        plain_kinds - fast_kinds
    )
    np.testing.assert_allclose(plain, fast, rtol=1e-4)
    np.testing.assert_allclose(plain, library_attention(tiny, noise(60, 90), PROMPTS), rtol=1e-4)


def test_bfloat16_stays_near_float32(tiny):
    exact, rough = (
        flat(grounder(tiny, precision=precision)(noise(60, 90), PROMPTS))
        for precision in ("float32", "bfloat16")
    )
    assert 1e-5 < np.abs(rough - exact).sum(axis=1).max() < 0.05


def test_loading_prints_nothing(tiny, capfd):
    grounder(tiny)
    assert capfd.readouterr() == ("", "")


def test_a_model_of_another_family_is_refused(tmp_path):
    BertConfig().save_pretrained(tmp_path)
    with pytest.raises(BoxlessError, match="is of type 'bert'"):
        grounder(tmp_path)


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("model.safetensors", "could not be loaded.*model.safetensors"),
        ("processor_config.json", "could not be loaded"),
        ("tokenizer.json", "needs the tokenizer.json"),
    ],
)
def test_a_partly_copied_folder_is_refused(tiny, tmp_path, lost, message):
    shutil.copytree(tiny, tmp_path / "model", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(BoxlessError, match=message):
        grounder(tmp_path / "model")


def test_incomplete_weights_are_refused(tiny, tmp_path):
    file = shutil.copytree(tiny, tmp_path / "model") / "model.safetensors"
    weights = load_file(tiny / file.name)
    del weights["model.encoder.layers.2.fusion_layer.attn.text_proj.weight"]
    save_file(weights, file)
    with pytest.raises(BoxlessError, match=r"no weights for .*text_proj\.weight"):
        grounder(file.parent)
    misshapen = next(key for key in weights if "patch_embeddings" in key)
    save_file(weights | {misshapen: torch.ones(3)}, file)
    with pytest.raises(BoxlessError, match=r"no weights for .*patch_embeddings"):
        grounder(file.parent)
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(BoxlessError, match="could not be loaded"):
        grounder(file.parent)


@pytest.mark.hub
def test_the_real_weights_equal_the_library_and_find_what_is_named():
    name = "IDEA-Research/grounding-dino-base"
    try:
        RequiredModel(name, "matchers.groundingdino.model").check()
    except BoxlessError:
        pytest.skip(f"{name} cannot be had here")
    rgb = np.full((240, 400, 3), 255, np.uint8)
    rows, columns = np.indices(rgb.shape[:2])
    rgb[np.hypot(rows - 80, columns - 90) < 45] = (220, 30, 30)
    rgb[120:200, 270:350] = (30, 30, 220)
    boxes = np.array([[45, 35, 135, 125], [270, 120, 350, 200]])
    prompts = ["red circle.", "square that is blue."]

    attention = grounder(name, 800, 1333)(rgb, prompts)
    expected = library_attention(name, rgb, prompts, 800, 1333)
    np.testing.assert_allclose(flat(attention), expected, rtol=1e-2, atol=1e-7)
    red, blue = (grounding_scores(fuse(levels), boxes, (400, 240)) for levels in attention)
    assert red[0] - red[1] > blue[0] - blue[1]
