import pytest

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.detection.detector import another_detector
from boxless.workflow.stages.tables import Summary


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
    assert (training.learning_rate, long.relation_model_name, long.seeds) == (1e-5, "dsgdetr", [9])
    assert config.experiment("vcoco", "sttran_full").training.epochs == 2


def test_plus_changes_full_and_gives_way_to_the_user():
    plus = load().experiment("vcoco", "dsgdetr_plus")
    assert (plus.matcher, plus.model.class_prior) == ("layout_plus", 0.5)
    assert load().experiment("ag", "sttran_plus").matcher == "groundingdino"
    config = load(
        model={"class_prior": 0.2},
        experiments={"mine": {"extends": "sttran_plus", "matcher": "layout"}},
    )
    mine = config.experiment("vcoco", "mine")
    assert (mine.matcher, mine.model.class_prior) == ("layout", 0.2)
    with pytest.raises(BoxlessError, match=r"plus\.matchers\.layout"):
        load(plus={"matchers": {"layout": "lay"}})


@pytest.mark.parametrize(("preset", "detector"), [("small", "detr_plus"), ("paper", "detr")])
def test_plus_detects_again_only_for_a_larger_picture(preset, detector):
    config = load(datasets={"vcoco": {"preset": preset}})
    plus = config.experiment("vcoco", "sttran_plus")
    assert (plus.detector, config.proposals_of("vcoco", plus).detector.short_side) == (
        detector,
        800,
    )


def test_what_only_plus_uses_reruns_nothing_of_full():
    config = load()
    assert "class_prior" not in config.experiment("vcoco", "sttran_full").model.model_dump()
    assert "size_weight" not in config.matcher("layout").model_dump()


@pytest.mark.parametrize("extends", ["sttran_pals", "mil"])
def test_an_own_experiment_cannot_take_the_name_sttran_plus(extends):
    with pytest.raises(BoxlessError, match="sttran_plus: boxless uses this name"):
        load(experiments={"sttran_plus": {"extends": extends}})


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


@pytest.mark.parametrize("again", ["", "ram:\n", "ram: {tau_r: 0.5}\n"])
def test_a_heading_given_twice_keeps_the_settings_of_both(tmp_path, again):
    (tmp_path / "config.yaml").write_text(f"ram: {{tau_r: 0.5}}\n{again}ram: {{tau_gs: 0.6}}\n")
    ram = Config.load().experiment("ag", "sttran_full").ram
    assert (ram.tau_r, ram.tau_gs) == (0.5, 0.6)


def test_a_setting_given_two_values_is_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("ram: {tau_r: 0.5}\nram: {tau_r: 0.6}\n")
    with pytest.raises(BoxlessError, match=r"(?s)'tau_r' is given twice.*line 2"):
        Config.load()


@pytest.mark.parametrize("dataset", ["mine", "2024", "no"])
def test_the_advice_of_another_detector_can_be_pasted(tmp_path, dataset):
    own = f"datasets:\n  '{dataset}':\n    format: table\n    root: data\n"
    (tmp_path / "config.yaml").write_text(own + another_detector(dataset).partition(": ")[2])
    entry = Config.load().dataset(dataset)
    assert (entry.detector, entry.root.name) == ("open", "data")


def test_the_sample_overlay_is_valid(shared):
    assert Config.load([shared / "sample.yaml"]).experiment("ag", "sttran_full").matcher == "layout"


def test_heads_need_only_suit_the_dataset_that_is_asked_for():
    config = Config.load(overrides={"model": {"heads": 11}})
    assert config.experiment("ag", "sttran_full").model.heads == 11
    with pytest.raises(BoxlessError, match=r"on demo, model.heads \(11\) must divide"):
        config.experiment("demo", "sttran_full")


def test_an_experiment_extends_a_method_with_settings_of_its_own():
    own = {"extends": "tst_app", "localizer": "demo", "mil": {"folds": 7}, "seeds": [4, 5]}
    config = load(experiments={"mine": own})
    mine, base = config.method("voc07", "mine"), config.method("voc07", "tst_app")
    assert (mine.name, mine.method, mine.seeds, mine.first) == ("mine", base.method, [4, 5], None)
    expected = config.localizer("demo").model_dump()
    assert expected["mil"]["folds"] != 7
    expected["mil"]["folds"] = 7
    assert mine.localizer.model_dump() == expected
    assert base == load().method("voc07", "tst_app")


def test_an_extended_deep_method_starts_from_a_first_stage_with_its_settings():
    config = load(experiments={"mine": {"extends": "deep_tst_app", "mil": {"folds": 3}}})
    first = config.method("voc07", config.method("voc07", "mine").first)
    assert first.method == config.method("voc07", "tst_app").method
    assert first.localizer.mil.folds == 3
    assert config.method("voc07", "deep_tst_app").first == "tst_app"


@pytest.mark.parametrize(
    ("name", "entry", "message"),
    [
        ("e", {"extends": "tst_ap"}, "experiments.e.extends.* mean 'tst_app'"),
        ("e", {"extends": "mil", "detector": "detr"}, "e.detector would do nothing"),
        ("e", {"extends": "mil", "training": {"epochs": 1}}, "e.training would do nothing"),
        ("e", {"extends": "sttran_full", "mil": {"folds": 3}}, "e.mil would do nothing"),
        ("e", {"extends": "mil", "mil": {"fold": 3}}, "experiments.e.mil: .* mean 'folds'"),
        ("tst_app", {"extends": "mil"}, "boxless uses this name"),
    ],
)
def test_a_mistake_in_extending_a_method_is_named(name, entry, message):
    with pytest.raises(BoxlessError, match=message):
        load(experiments={name: entry})


def compared(config, dataset):
    kinds = config.compared(dataset), config.compared_methods(dataset)
    return [[each.name for each in kind] for kind in kinds]


def test_compare_mixes_experiments_and_methods_and_a_dataset_takes_what_it_can_run():
    config = load(
        experiments={"long": {"extends": "sttran_full"}, "mine": {"extends": "mil"}},
        compare=["mine", "long", "tst_app", "dsgdetr_pals"],
        datasets={"ag": {"compare": ["dt", "sttran_ram"]}},
    )
    assert compared(config, "vcoco") == [["long", "dsgdetr_pals"], ["mine", "tst_app"]]
    assert compared(config, "voc07") == [[], ["mine", "tst_app"]]
    assert compared(config, "msrc") == [[], []]
    assert compared(config, "ag") == [["sttran_ram"], ["dt"]]

    files = Summary(config, "ag").inputs()
    assert files["recall"] == ["results/ag/sttran_ram/recall.csv"]
    assert files["corloc"] == ["results/ag/dt/corloc.csv"]


def test_a_dataset_with_no_source_is_led_to_patches():
    config = load(datasets={"own": {"format": "image_table", "root": "own"}})
    assert compared(config, "own") == [[], ["patches"]]
    assert compared(config, "voc07") == [[], ["mil_objectness", "tst_app"]]


def test_pictures_cannot_be_told_to_compare_scene_graphs():
    with pytest.raises(BoxlessError, match=r"'voc07' .* holds no scene graphs"):
        compared(load(datasets={"voc07": {"compare": ["mil", "sttran_full"]}}), "voc07")


@pytest.mark.parametrize(
    ("entry", "defaults", "expected"),
    [
        ({}, {}, ("open", "surest", "small")),
        ({"detector": "detr"}, {}, ("detr", "layout", "small")),
        ({"matcher": "layout"}, {}, ("open", "layout", "small")),
        ({}, {"detector": "detr", "preset": "paper"}, ("detr", "layout", "paper")),
        ({"format": "vcoco"}, {}, ("detr", "layout", "paper")),
    ],
)
def test_a_format_and_a_detector_choose_what_the_user_does_not(entry, defaults, expected):
    config = load(
        datasets={"k": {"format": "table", "root": "k"} | entry}, dataset_defaults=defaults
    )
    full = config.experiment("k", "sttran_full")
    assert (full.detector, full.matcher, config.dataset("k").preset) == expected


@pytest.mark.parametrize(
    ("detectors", "warned"),
    [
        ({"mine": {"backend": "hub", "model": "a/b"}}, "takes its score_threshold, 0.2"),
        ({"owlv2": {"model": "a/b"}}, "takes its score_threshold, 0.1"),
        ({"open": {"model": "a/b"}}, "takes its calibration"),
        ({"mine": {"backend": "hub", "model": "a/b", "score_threshold": 0.3}}, ""),
        ({"mine": {"backend": "hub", "short_side": 640}, "detr": None}, ""),
    ],
)
def test_no_model_takes_anothers_threshold_in_silence(detectors, warned, caplog):
    load(detectors=detectors)
    assert warned in caplog.text if warned else not caplog.text
