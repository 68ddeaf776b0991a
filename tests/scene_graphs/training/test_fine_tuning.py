import pytest
import small_models as small
import torch
from scored_scenes import vocabulary
from tiny_models import save_untrained

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.detection.features import Features
from boxless.scene_graphs.training.fine_tuning import start_from, stored_start
from boxless.vocabulary import PredicateGroup


def fresh(stored, words=None, **changes):
    torch.manual_seed(1)
    return stored.blueprint.model_copy(update=changes).network(words or stored.vocabulary).eval()


@pytest.mark.parametrize("name", ["sttran_full", "dsgdetr_full"])
def test_known_words_keep_their_answers_among_new_ones(name):
    stored, cache = small.model(name), small.cache([[3, 4]])
    contact = PredicateGroup(name="contact", predicates=("Drop", "lick", "hold"))
    words = vocabulary(classes=("person", "jar", "ball", "cup"), groups=(contact,))
    model, untouched = fresh(stored, words), fresh(stored, words)
    start_from(model, stored)

    batch = small.batch(cache)
    before, affinity = stored.infer(batch)
    batch.classes.copy_(torch.tensor([0, 3, 2])[batch.classes])
    after, later_affinity = model.infer(batch)
    torch.testing.assert_close(after[:, [0, 2]], before[:, [4, 2]])
    torch.testing.assert_close(later_affinity, affinity)
    for table in ("predicate_head.weight", "encoder.object_classes.weight"):
        assert torch.equal(model.state_dict()[table][1], untouched.state_dict()[table][1])


def test_a_teacher_takes_a_students_temporal_layers_and_gives_them_back():
    student = small.model()
    for layer in student.temporal.layers:  # they start as copies of one
        torch.nn.init.normal_(layer.value.weight)
    teacher, again = fresh(student, single_frames=True), fresh(student)
    start_from(teacher, student)
    start_from(again, teacher)
    for own in (teacher.spatial[2], again.temporal.layers[1]):
        assert torch.equal(own.value.weight, student.temporal.layers[1].value.weight)


def test_other_sizes_are_named():
    stored = small.model()
    sizes = stored.blueprint.recipe.model.model_copy(update={"heads": 2, "dropout": 0.5})
    other = fresh(stored, recipe=stored.blueprint.recipe.model_copy(update={"model": sizes}))
    with pytest.raises(BoxlessError, match=r": model\.heads is 2, and must be 4\.$"):
        start_from(other, stored)


def test_other_features_are_refused(tmp_path):
    folder, proposals = save_untrained(tmp_path / "m"), Config.load().proposals("demo", "pixels")
    assert stored_start(folder, proposals).blueprint.feature_width == 108
    with pytest.raises(BoxlessError, match=r"features of pixels, .* those of dinov2-small"):
        stored_start(folder, proposals.described_by(Features(model="facebook/dinov2-small")))
