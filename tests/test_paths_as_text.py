"""Every public function that takes a path takes it as text too."""

import inspect
import re
import shutil
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from places import TESTS
from tiny_models import save_untrained, scene
from video_files import write_video

import boxless
from boxless import Predictor, Reading, RequiredFile, Vocabulary
from boxless.core.components import Component
from boxless.core.installation import WORKFLOW_ROOT
from boxless.detection.cache import ProposalCache, read_detections, read_pairs
from boxless.tables import FRAMES

STORED = TESTS / "stored/format-1/scene_graphs"
ROWS, WORDS = FRAMES.read(STORED / "frames.parquet"), Vocabulary.of_objects(["cup"])


def written(write, path):
    write(path)
    file = Path(path).expanduser()
    content = file.read_bytes()
    file.unlink()
    return content


def grow(path):
    with FRAMES.growing(path) as add:
        add(ROWS)


def without_mask(path):
    reading = Reading()
    reading.add_mask("a", path, list)
    return reading.unannotated


# Each call is given a function that makes a path, in one form or another, of a file's name.
CALLS = {
    "Predictor.__init__": lambda at: Predictor(at("untrained")).vocabulary,
    "Predictor.predict": lambda at: list(Predictor(at("untrained")).predict(at("a.mp4"))),
    "Predictor.events": lambda at: Predictor(at("untrained")).events(at("a.mp4"), threshold=0.01),
    "Predictor.key": lambda at: Predictor(at("untrained")).key(at("a.mp4"), 0.5),
    "event_table": lambda at: boxless.event_table([], at("a.mp4")),
    "open_tables": lambda at: boxless.open_tables(at("proposals"))["pairs"],
    "Reading.add_mask": lambda at: [without_mask(at(name)) for name in ("a.mp4", "absent")],
    "RequiredFile.__init__": lambda at: RequiredFile(at("a.mp4"), "you", "root"),
    "Vocabulary.read": lambda at: Vocabulary.read(at("model/vocabulary.json")),
    "Vocabulary.write": lambda at: written(WORDS.write, at("new.json")),
    "Table.read": lambda at: pd.concat(map(FRAMES.read, [path := at("frames.parquet"), [path]])),
    "Table.write": lambda at: written(lambda path: FRAMES.write(ROWS, path), at("new.parquet")),
    "Table.growing": lambda at: written(grow, at("new.parquet")),
    "ProposalCache.__init__": lambda at: ProposalCache([at("proposals")]).pairs,
    "read_pairs": lambda at: read_pairs(at("proposals")),
    "read_detections": lambda at: read_detections([at("proposals")]),
}
MADE_BY_BOXLESS = {"LabelledFrames.__init__", "LabelledImages.__init__"}


def public_things():
    """These are the names of `boxless`, and all that the manual's public modules define."""
    yield from (getattr(boxless, name) for name in boxless.__all__)
    page = (WORKFLOW_ROOT / "docs/python-api.md").read_text()
    for module in re.findall(r"`(boxless\.[\w.]+)`", page.partition("## Public modules")[2]):
        for name, thing in vars(import_module(module)).items():
            if isinstance(thing, type(FRAMES)):
                yield type(thing)
            elif getattr(thing, "__module__", "") == module and not name.startswith("_"):
                yield thing


def test_no_public_function_that_takes_a_path_is_left_out():
    functions = {}
    for thing in public_things():
        if inspect.isfunction(thing):
            functions[thing.__name__] = thing
        # A component's methods are for boxless to call, which gives them a Path.
        elif inspect.isclass(thing) and not issubclass(thing, Component):
            own = (name for name in vars(thing) if name == "__init__" or not name.startswith("_"))
            functions |= {f"{thing.__name__}.{name}": getattr(thing, name) for name in own}
    with_a_path = {
        name
        for name, function in functions.items()
        if inspect.isroutine(function) and "Path" in str(inspect.signature(function))
    }
    assert with_a_path - MADE_BY_BOXLESS == set(CALLS)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = shutil.copytree(STORED, tmp_path_factory.mktemp("paths") / "home")
    save_untrained(folder / "untrained")
    write_video(folder / "a.mp4", map(scene, range(6)))
    return folder


@pytest.mark.parametrize("name", CALLS)
def test_text_gives_what_a_path_gives(name, home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    expected = CALLS[name](home.joinpath)
    for start in (home, "~"):
        found = CALLS[name](f"{start}/{{}}".format)
        assert found.equals(expected) if isinstance(found, pd.DataFrame) else found == expected
