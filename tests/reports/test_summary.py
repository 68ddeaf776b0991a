import pandas as pd
import pytest
from PIL import Image
from scored_scenes import random_scenes, result, vocabulary

from boxless.core.errors import BoxlessError
from boxless.metrics.affinity import affinity_histogram
from boxless.reports.plots import plot_affinity_histogram
from boxless.reports.summary import format_recall, headline, summary
from boxless.storage.csv_files import read_result_csv, write_csv


def test_results_read_back_as_written(tmp_path):
    rows = result("sttran_full").recall[:4].assign(name=["null", "007", "=1+1", "'tis"])
    write_csv(rows, tmp_path / "recall.csv")
    pd.testing.assert_frame_equal(read_result_csv(tmp_path / "recall.csv"), rows)


def test_another_format_version_is_refused(tmp_path):
    (tmp_path / "recall.csv").write_text("k,format_version\n10,99\n")
    with pytest.raises(BoxlessError, match="99"):
        read_result_csv(tmp_path / "recall.csv")


def test_the_summary_uses_affinity_and_each_experiments_own_labels():
    results = [result("sttran_supervised"), result("sttran_full", recalls=(40, 42))]
    rows = {name: headline(own) for name, own in summary(results).groupby("experiment")}
    bound, full = (rows[each.name].loc[[("with", 10), ("no", 50)]] for each in results)
    assert (bound.recall.tolist(), full.recall.tolist()) == ([31, 35], [47, 51])
    assert bound[["label_precision", "recall_std"]].isna().all(axis=None)
    assert (set(full.label_precision), set(full.recall_std.round(1))) == ({0.7}, {1.4})


def test_one_models_recall_is_laid_out_for_the_terminal():
    assert format_recall("theirs", result("sttran_supervised").recall).splitlines()[:2] == [
        "experiment  with R@10  with R@50  no R@10  no R@50",
        "theirs           31.0       35.0     31.0     35.0",
    ]


def test_an_empty_summary_keeps_its_columns():
    assert list(summary([])) == list(summary([result("sttran_full")]))


def test_the_plot_shows_the_counts(tmp_path):
    histogram = affinity_histogram(*random_scenes(0), vocabulary(2))
    plot_affinity_histogram(histogram, tmp_path / "full.png")
    plot_affinity_histogram(histogram.assign(interacting=0, other=0), tmp_path / "empty.png")
    middles = []
    for name in ("full.png", "empty.png"):
        with Image.open(tmp_path / name) as picture:
            middles.append(len(picture.crop((300, 150, 700, 400)).getcolors()))
    assert middles[0] > middles[1] == 1
