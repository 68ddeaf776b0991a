"""When a result counts as up to date."""

import importlib
import sys
from pathlib import Path

import pytest

from boxless.core.hub import pinned
from boxless.storage.digests import Digests
from boxless.workflow.runtime.origins import code_digest, news_of, origins_of
from boxless.workflow.runtime.receipts import DIGESTS, Inspector, Receipt

FIRST, SECOND = Path("results/k/first.csv"), Path("results/k/second.csv")
OWN = Path("results/mine/boxes.csv")
OLD, NEW = "1" * 40, "2" * 40


def finish(output, *reads, text="made", origins=None):
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(text)
    digests = Digests(DIGESTS)
    for path in (*reads, output):
        digests(path)
    Receipt("rule", 1, {}, "request", origins or {}, digests.given).write(output)


def reasons(request="request"):
    inspector = Inspector(Digests(DIGESTS))
    return [inspector.why_stale(request, [output]) for output in (FIRST, SECOND)]


@pytest.fixture(autouse=True)
def two_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OWN.parent.mkdir(parents=True)
    OWN.write_text("one")
    finish(FIRST, OWN)
    finish(SECOND, FIRST)


def test_other_settings_and_an_edit_of_any_file_that_was_read_or_written_are_noticed():
    assert reasons() == ["", ""]
    assert all(reasons("another request"))
    OWN.write_text("two")
    assert reasons() == [f"{OWN} changed", ""]
    SECOND.write_text("edited")
    assert reasons()[1] == f"{SECOND} changed"


def test_a_result_that_came_without_its_receipt_is_stale():
    next(Path("results/k").rglob("second.csv.json")).unlink()
    assert reasons() == ["", "no receipt says what made it"]


def test_a_deleted_result_reruns_only_what_was_made_from_an_earlier_one():
    FIRST.unlink()
    assert reasons() == ["", ""]
    finish(FIRST, OWN, text="made anew")
    FIRST.unlink()
    assert reasons() == ["", f"{FIRST} changed"]


def test_another_commit_of_a_hub_model_is_stale_and_the_user_hears_how_to_keep_the_work():
    with pinned({"lab/model": OLD}):
        finish(FIRST, origins=(origins := origins_of({}, ["lab/model"])))
        assert reasons() == ["", ""]
    with pinned({"lab/model": NEW}):
        assert reasons()[0] == "the hub model lab/model changed"
        assert f"revisions: {{lab/model: '{OLD}'}}" in next(news_of(origins))


@pytest.mark.parametrize(
    ("file", "text", "counts"),
    [
        ("edited/part.py", '"""Words."""\n# A comment.\nSCALE = (1)\n', False),
        ("unrelated.py", "SCALE = 2", False),
        ("edited/part.py", "SCALE = 2", True),
        ("edited/late.py", "SCALE = 2", True),
        ("beside.py", "SCALE = 2", True),
    ],
)
def test_a_plugins_code_counts_with_the_modules_that_it_imports(file, text, counts, monkeypatch):
    Path("edited").mkdir()
    own = "from .part import SCALE\ndef load():\n    import beside, json\n    from . import late"
    Path("edited/__init__.py").write_text(own)
    for name in ("edited/part.py", "edited/late.py", "beside.py", "unrelated.py"):
        Path(name).write_text("SCALE = 1")
    monkeypatch.syspath_prepend(Path.cwd())
    importlib.import_module("edited")
    try:
        before = code_digest.__wrapped__("edited")
        Path(file).write_text(text)
        assert (code_digest.__wrapped__("edited") != before) == counts
    finally:
        del sys.modules["edited"], sys.modules["edited.part"]
