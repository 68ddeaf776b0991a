"""One browser, and a few pages that its tests share."""

from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from audited_results import crowded_scene, write_page, write_results
from browser import chromium
from scored_scenes import resamples_of

from boxless.storage.csv_files import write_csv
from boxless.tables import RESAMPLES


@pytest.fixture(scope="session")
def _chromium(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def browser(_chromium):
    yield _chromium
    # A card that was just closed is taking its step out of the history.
    _chromium.wait_for("!history.state || $$('dialog[open]').length")
    _chromium.run("localStorage.clear()")


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    """With attention maps, two seeds, and a model that was scored from outside."""
    with chdir(tmp_path_factory.mktemp("page")):
        files, settings = write_results(compare=["sttran_baseline", "sttran_full"], seeds=[0, 1])
        files["outside"] = [Path("outside/theirs/recall.csv")]
        recall = [
            {"constraint": constraint, "affinity": False, "k": k, "recall": k + 0.5}
            for constraint in ("no", "with")
            for k in (10, 20, 50)
        ]
        write_csv(pd.DataFrame(recall).assign(recall_std=None), *files["outside"])
        files["outside_resamples"] = [Path("outside/theirs/recall_resamples.parquet")]
        RESAMPLES.write(resamples_of(pd.DataFrame(recall)), *files["outside_resamples"])
        return write_page(files, settings)


@pytest.fixture(scope="session")
def unboxed_page(tmp_path_factory):
    """Of 16 photographs' labels, with no true boxes."""
    with chdir(tmp_path_factory.mktemp("unboxed")):
        made = crowded_scene(0, 8)
        made.truth = made.truth.head(0)
        files, settings = write_results(made=made)
        write_csv(pd.DataFrame({"split": ["train"], "videos": [8], "frames": [8]}), files["splits"])
        return write_page(files, settings)
