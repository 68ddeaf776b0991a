import pytest

from boxless.core.errors import BoxlessError
from boxless.workflow.config import Config


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(**overrides):
    return Config.load(overrides=overrides)


def test_the_defaults_are_the_papers():
    experiment = load().experiment("ag", "sttran_full")
    assert (experiment.detector, experiment.matcher) == ("vinvl", "groundingdino")
    assert (experiment.ram.tau_r, experiment.ram.tau_gs) == (0.3, 0.2)
    assert experiment.model.width == 1936
    assert load().experiment("ag", "dsgdetr_pals").matcher == "class"


def test_an_experiment_beats_its_dataset_which_beats_the_top_level_and_the_preset():
    config = load(
        training={"epochs": 2, "weight_decay": 0.2, "gradient_norm": 2},
        datasets={"ag": {"training": {"epochs": 3, "weight_decay": 0.3}}},
        experiments={"long": {"extends": "dsgdetr_full", "training": {"epochs": 4}, "seeds": 9}},
    )
    long = config.experiment("ag", "long")
    training = long.training
    assert (training.epochs, training.weight_decay, training.gradient_norm) == (4, 0.3, 2)
    assert (training.learning_rate, long.backbone, long.seeds) == (1e-5, "dsgdetr", [9])
    assert config.experiment("vcoco", "sttran_full").training.epochs == 2


def test_values_that_arrive_as_text_are_typed():
    config = load(
        datasets={"ag": {"skip_unreadable": "false", "limit": "null", "shards": "3"}},
        training={"learning_rate": "1e-4"},
    )
    entry = config.dataset("ag")
    assert (entry.skip_unreadable, entry.limit, entry.shards) == (False, None, 3)
    assert config.experiment("ag", "sttran_full").training.learning_rate == 1e-4


def test_a_new_detector_takes_the_rest_from_its_back_end():
    config = load(detectors={"trkt": {"backend": "imported", "root": "trkt"}})
    assert config.proposals("ag", "trkt").detector.class_space == "dataset"
    assert config.experiment("ag", "trkt_dsgdetr_full").detector == "trkt"
    sides = [config.proposals(name, "detr").detector.short_side for name in ("ag", "demo")]
    assert sides == [800, 480]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seed": [1]}, "unknown key 'seed'. Did you mean 'seeds'"),
        ({"ram": {"tau_r": 1.5}}, "ram.tau_r: .* less than or equal to 1; found 1.5"),
        ({"ram": 0.3}, "ram: .* found 0.3"),
        ({"training": {"epoch": 1}}, "training: unknown key 'epoch'. Did you mean 'epochs'"),
        ({"datasets": {"ag": {"detector": "vinvll"}}}, "datasets.ag.detector.* mean 'vinvl'"),
        ({"datasets": {"vcocco": {"root": "x"}}}, "needs a format.* mean 'vcoco'"),
        ({"datasets": {"mine": {"format": "table"}}}, "datasets.mine.root is needed"),
        ({"datasets": {"ag": "data/ag"}}, "datasets.ag: .* found 'data/ag'"),
        ({"datasets": {"../up": {"format": "table", "root": "x"}}}, "found '../up'"),
        ({"detectors": {"detr": {"nms": 1}}}, "detectors.detr: unknown key 'nms'"),
        ({"detectors": {"new": {"model": "x"}}}, "detectors.new: .*backend"),
        ({"experiments": {"frames": {"extends": "sttran_full"}}}, "boxless uses this name"),
        ({"experiments": {"e": {"extends": "sttran_pals", "matcher": "layout"}}}, "does not use"),
        ({"compare": ["sttran_basline"]}, "mean 'sttran_baseline'"),
    ],
)
def test_a_mistake_is_named(overrides, message):
    with pytest.raises(BoxlessError, match=message):
        load(**overrides)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_in_the_working_directory_is_read_as_editors_save_it(tmp_path, encoding):
    text = "# τ\r\nram:\r\n  tau_r: 0.5 \r\n\r\ntraining:\r\n  # epochs: 3\r\n"
    (tmp_path / "config.yaml").write_bytes(text.encode(encoding))
    experiment = Config.load().experiment("ag", "sttran_full")
    assert (experiment.ram.tau_r, experiment.training.epochs) == (0.5, 5)


def test_a_heading_given_twice_is_refused_rather_than_dropped(tmp_path):
    (tmp_path / "config.yaml").write_text("ram: {tau_r: 0.5}\nram: {tau_gs: 0.5}\n")
    with pytest.raises(BoxlessError, match=r"(?s)'ram' is given twice.*line 2"):
        Config.load()


def test_the_sample_overlay_is_valid(shared):
    assert Config.load([shared / "sample.yaml"]).experiment("ag", "sttran_full").matcher == "layout"


def test_heads_need_only_suit_the_dataset_that_is_asked_for():
    config = Config.load(overrides={"model": {"heads": 11}})
    assert config.experiment("ag", "sttran_full").model.heads == 11
    with pytest.raises(BoxlessError, match=r"on demo, model.heads \(11\) must divide"):
        config.experiment("demo", "sttran_full")
