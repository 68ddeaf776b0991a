import re
import sys
from pathlib import Path

import pytest

from boxless import DatasetFormat, Detector, Loss, Matcher, Method, RelationModel
from boxless.config.configuration import Config
from boxless.core import components
from boxless.core.errors import BoxlessError
from boxless.workflow.stages.localization_stage import LocalizationStage

WITH_A_HEADING = [DatasetFormat, Detector, Matcher, Method, RelationModel]
PLUGIN = """
import boxless

class Mine(boxless.Matcher, name={name!r}):
    version = {version}
    reach: int = 3
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Its plug-ins are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    components._classes["matchers"].pop("mine", None)
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def plugin(module, name="mine", version=1):
    Path(f"{module}.py").write_text(PLUGIN.format(name=name, version=version))
    return module


def load(*plugins, **overrides):
    return Config.load(overrides={"plugins": plugins, **overrides})


@pytest.mark.parametrize("kind", [*WITH_A_HEADING, Loss])
def test_each_built_in_name_leads_to_its_module(kind):
    for name, module in components.BUILT_IN[kind.heading].items():
        assert (kind.named(name).name, kind.named(name).__module__) == (name, f"boxless.{module}")


def test_a_plugin_has_its_own_defaults_under_any_number_of_names():
    config = load(plugin("ours"), matchers={"far": {"backend": "mine", "reach": "9"}})
    assert [config.matcher(name).reach for name in ("mine", "far")] == [3, 9]


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(BoxlessError, match=r"ours and boxless\..* both call a component 'layout'"):
        load(plugin("ours", name="layout"))
    assert Matcher.named("layout").__name__ == "LayoutMatcher"


def test_two_plugins_cannot_share_a_name():
    with pytest.raises(BoxlessError, match="theirs and ours both call a component 'mine'"):
        load(plugin("ours"), plugin("theirs"))
    assert Matcher.named("mine").__module__ == "ours"


@pytest.mark.parametrize("kind", WITH_A_HEADING)
def test_an_unknown_backend_is_named_with_the_nearest(kind):
    known = max(kind.names(), key=len)
    message = f"{kind.heading}.new: there is no backend '{known}x'. Did you mean '{known}'"
    with pytest.raises(BoxlessError, match=message):
        load(**{kind.heading: {"new": {"backend": f"{known}x"}}})


@pytest.mark.parametrize(("version", "stated"), [(1, {}), (2, {"version": 2})])
def test_the_dump_states_the_plugin_and_a_raised_version(version, stated):
    matcher = load(plugin("ours", version=version)).matcher("mine")
    dump = matcher.model_dump(mode="json")
    assert dump == {"backend": "mine", "reach": 3, "plugin": "ours", **stated}
    assert Matcher.of(dump) == matcher


def test_a_built_in_dump_changes_only_with_its_version(monkeypatch):
    matcher = Matcher.of("class")
    assert matcher.model_dump() == {"backend": "class"}
    monkeypatch.setattr(type(matcher), "version", 2)
    assert matcher.model_dump() == {"backend": "class", "version": 2}


def test_stored_settings_name_their_plugin_and_never_import_it():
    with pytest.raises(BoxlessError, match=r"'mine' from the plug-in ours.*`plugins: \[ours\]`"):
        Matcher.of({"backend": "mine", "plugin": plugin("ours")})
    assert "ours" not in sys.modules


@pytest.mark.parametrize(("module", "cause"), [("absent", "No module named"), ("ours", "line 1")])
def test_a_plugin_that_cannot_be_imported_says_why(module, cause):
    Path("ours.py").write_text("class")
    with pytest.raises(BoxlessError, match=f"'{module}' could not be imported: .*{cause}"):
        load(module)


@pytest.mark.parametrize("stage", ["truth", "masks", "detector", "segmenter", "app/parameters"])
def test_no_component_is_given_what_was_made_from_its_datasets_truth(stage):
    files = LocalizationStage(Config.load(), "demo").component_files
    with pytest.raises(BoxlessError, match="comes from the dataset's true boxes"):
        files([stage])
    [path] = files([re.sub(r"(\w+)$", r"source_\1", stage)]).values()
    assert path.startswith("results/demo_masks/")
