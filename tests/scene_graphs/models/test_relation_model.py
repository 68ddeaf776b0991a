import pytest
import small_models as small
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.models.dropout import Dropout
from boxless.scene_graphs.models.dsgdetr import frame_ranks, sinusoids
from boxless.scene_graphs.models.gated_attention import (
    GatedAttentionLayer,
    PairEmbeddings,
    Positions,
)
from boxless.scene_graphs.models.pair_encoder import coverage_masks
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.models.storage import load_model, save_model
from boxless.scene_graphs.settings import Blueprint

CLIPS = [[3, 1, 70, 2], [4], [2, 5]]


def one_sequence(length):
    return Sequences(torch.arange(length), torch.zeros(length), small.CPU)


@pytest.mark.parametrize("name", [name for name in Config.load().variants if name != "words"])
def test_a_batch_equals_its_clips_one_by_one(name):
    model, cache = small.model(name), small.cache(CLIPS)
    probabilities, affinities = model.infer(small.batch(cache))
    alone = [model.infer(small.batch(cache, [video])) for video in range(3)]
    torch.testing.assert_close(probabilities, torch.cat([clip[0] for clip in alone]))
    torch.testing.assert_close(probabilities[:, :2].sum(1), torch.ones(87))
    if name.endswith(("baseline", "_ram")):
        assert affinities is None
    else:
        torch.testing.assert_close(affinities, torch.cat([clip[1] for clip in alone]))


@given(st.lists(st.integers(1, 90), min_size=1, max_size=12))
def test_packing_undoes_padding(lengths):
    keys = torch.arange(len(lengths)).repeat_interleave(torch.tensor(lengths))
    sequences = Sequences(keys, keys, small.CPU)
    tokens = torch.arange(len(keys))
    assert torch.equal(sequences.pack(sequences.pad(tokens)), tokens)
    for padded, present in zip(sequences.pad(keys), sequences.present, strict=True):
        assert (padded == padded[:, :1])[present].all()


def test_without_pam_the_layer_is_torchs_own():
    settings = small.recipe().model
    ours = GatedAttentionLayer(settings, pals=False, pam=False).eval()
    torchs = nn.TransformerEncoderLayer(
        settings.width, settings.heads, settings.feedforward_width
    ).eval()
    attention = torchs.self_attn
    attention.in_proj_weight.data = torch.cat([ours.query_key.weight, ours.value.weight])
    attention.in_proj_bias.data = torch.cat([ours.query_key.bias, ours.value.bias])
    attention.out_proj, torchs.linear1, torchs.linear2 = (
        ours.output,
        ours.feedforward[0],
        ours.feedforward[3],
    )
    tokens = torch.randn(7, settings.width)
    torch.testing.assert_close(
        ours(PairEmbeddings(tokens, None), one_sequence(7))[0].relation, torchs(tokens)
    )


def test_pam_scales_the_logits_and_positions_skip_the_values():
    settings = small.recipe().model
    layer = GatedAttentionLayer(settings, pals=True, pam=True).eval()
    r, p, table = torch.randn(4, 40), torch.randn(4, 6), torch.randn(2, 40)
    rows = torch.tensor([0, 0, 1, 1])
    result, gate = layer(PairEmbeddings(r, p), one_sequence(4), Positions(table, rows))

    parts = (*layer.query_key(r + table[rows]).chunk(2, 1), layer.value(r))
    q, k, v = (part.view(4, 4, 10).transpose(0, 1) for part in parts)
    weights = (q @ k.mT / 10**0.5 * (p @ p.T).sigmoid()).softmax(-1)
    x = layer.attention_norm(r + layer.output((weights @ v).transpose(0, 1).flatten(1)))
    torch.testing.assert_close(result.relation, layer.feedforward_norm(x + layer.feedforward(x)))
    torch.testing.assert_close(result.affinity, p + layer.affinity_update(x))
    torch.testing.assert_close(gate.logits[0][0], p @ p.T)


def test_sttran_reads_each_frame_from_the_window_in_which_it_is_second():
    stage, batch = small.model().temporal, small.batch(small.cache([[2, 3, 1]]))
    pairs = PairEmbeddings(torch.randn(6, 40), torch.randn(6, 6))

    def window(rows, second):
        positions = Positions(stage.positions, torch.tensor(second))
        tokens, _ = stage.layers(pairs.at(torch.tensor(rows)), one_sequence(len(rows)), positions)
        return tokens.relation

    expected = torch.cat(
        [window([0, 1, 2, 3, 4], [0, 0, 1, 1, 1]), window([2, 3, 4, 5], [0, 0, 0, 1])[3:]]
    )
    torch.testing.assert_close(stage(pairs, batch)[0].relation, expected)


def test_dsgdetr_attends_within_an_object_class_over_the_whole_clip():
    stage, batch = small.model("dsgdetr_baseline").temporal, small.batch(small.cache([[2, 1, 4]]))
    relation, balls = torch.randn(7, 40), [1, 4, 6]
    coded = PairEmbeddings(relation[balls] + sinusoids(torch.tensor([0, 1, 1]), 40), None)
    expected = stage.layers(coded, one_sequence(3))[0].relation
    torch.testing.assert_close(
        stage(PairEmbeddings(relation, None), batch)[0].relation[balls], expected
    )
    assert frame_ranks(torch.tensor([0, 0, 0, 4, 4]), torch.tensor([2, 2, 9, 9, 10])).tolist() == [
        0,
        0,
        1,
        0,
        1,
    ]


def test_the_papers_sttran_has_its_published_size():
    recipe = Config.load().experiment("ag", "sttran_full").recipe(0)
    blueprint = Blueprint(
        recipe=recipe, feature_width=2048, union_channels=2048, single_frames=False
    )
    with torch.device("meta"):
        model = blueprint.network(small.VOCABULARY)
    sizes = [p.numel() for part in (model.spatial, model.temporal) for p in part.parameters()]
    assert sum(sizes) == pytest.approx(92.8e6, abs=0.05e6)


def test_masks_hold_each_boxs_share_of_a_cell():
    masks = coverage_masks(torch.tensor([[[10.0, 10, 37, 37], [10, 12.5, 11.5, 14]]]))[0] + 0.5
    torch.testing.assert_close(masks[0], torch.ones(27, 27))
    torch.testing.assert_close(masks[1, 2:4, :2], torch.tensor([[0.5, 0.25], [1, 0.5]]))
    assert masks[1].sum() == pytest.approx(1.5 * 1.5)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_a_stored_model_predicts_the_same_and_a_damaged_one_is_named(tmp_path):
    model, batch = small.model(), small.batch(small.cache(CLIPS))
    proposals = Config.load().proposals("demo", "pixels")
    save_model(model, proposals, tmp_path / "model")
    stored = load_model(tmp_path / "model")
    torch.testing.assert_close(stored.model.infer(batch), model.infer(batch), rtol=0, atol=0)
    assert stored.proposals == proposals

    weights = tmp_path / "model/weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(BoxlessError, match=r"weights\.safetensors"):
        load_model(tmp_path / "model")
