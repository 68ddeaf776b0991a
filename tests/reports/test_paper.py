from dataclasses import replace

import pandas as pd
import pytest
from scored_scenes import quality, resamples_of, result, table

from boxless.reports import published
from boxless.reports.paper import SECTIONS, write_paper_tables
from boxless.reports.parity import parity
from boxless.storage.csv_files import read_result_csv
from boxless.tables import DETECTIONS, FRAMES

NAMES = sorted({row.experiment for row in published.MAIN + published.ABLATION} - {None, "words"})
WITHOUT_TRKT = [result(name, recalls=(30, 32)) for name in NAMES if "trkt" not in name]


def written(folder, results, full=True):
    resamples = {each.name: resamples_of(each.recall) for each in results}
    write_paper_tables(results, resamples, folder, full_action_genome=full, dataset="ag")
    paths = [folder / f"{name}.csv" for name in SECTIONS]
    tables = {path.stem: read_result_csv(path).set_index("method") for path in paths}
    return tables, (folder / "tables.md").read_text(encoding="utf-8")


def test_ours_stand_beside_the_published_on_the_full_dataset(tmp_path):
    tables, page = written(tmp_path, WITHOUT_TRKT)
    full = tables["main"].loc["STTran, PLA + PAWS"]
    assert (full.with_r10, full.paper_with_r10, full.no_r50, full.seeds) == (37, 22.24, 41, 2)
    assert (full.detector, full.matcher, full.union_features) == ("vinvl", "groundingdino", "1x1")
    assert tables["ablation"].with_r10.tolist() == [32, 37, 37, 32, 37, 37]
    assert tables["affinity"].no_r10.tolist() == [32, 37]
    assert "| STTran, PLA + PAWS | **37.00 ± 1.41** (22.24) |" in page
    assert "fine-tuned detector" in tables["main"].note["DSG-DETR, supervised"]
    assert page.count("our own synonym table") == len(tables) == 4


def test_the_words_stand_in_the_row_of_zero_shot(tmp_path):
    words = replace(result("sttran_full"), name="words", variant="words", backbone="siglip")
    row = written(tmp_path, [*WITHOUT_TRKT, words])[0]["main"].loc["RLIPv2, zero-shot"]
    assert (row.experiment, row.paper_with_r10) == ("words", 5.06)
    assert row.with_r10 == words.recall.query("constraint == 'with' and k == 10").recall.max()
    assert "in place of RLIPv2" in row.note


def test_each_table_marks_its_own_best_and_lists_its_differences(tmp_path):
    bound = result("sttran_supervised", recalls=(60,))
    _, page = written(tmp_path, [result("sttran_baseline"), result("sttran_full"), bound], False)
    bold = [line.split(" | ")[0][2:] for line in page.splitlines() if "**" in line]
    assert bold == ["STTran, PLA + PAWS", "(f) RAM + PALS + PAM", "Affinity on"]
    assert page.count("cannot be told from it") == 3
    rows = read_result_csv(tmp_path / "comparison.csv").query("table == 'affinity'")
    assert set(zip(rows.experiment, rows.other, rows.difference, strict=True)) == {
        ("Affinity on", "Affinity off", 5)
    }


def test_rows_that_were_not_made_are_published_only(tmp_path):
    main = written(tmp_path, WITHOUT_TRKT)[0]["main"]
    assert (
        main.index[main.note == "published only"].str.contains("TRKT|RLIPv2").tolist() == [True] * 6
    )
    tables, _ = written(tmp_path, [result(name) for name in NAMES])
    assert tables["main"].index[tables["main"].with_r10.isna()].tolist() == [
        "RLIPv2, zero-shot",
        "STTran, TRKT",
    ]
    labels = tables["pseudo_labels"]
    assert labels.precision.fillna(-1).tolist() == [0.4, -1, 0.7] * 2
    assert labels.f1_published["PLA, class"] == round(2 * 0.4 * 0.5 / 0.9, 6)


def test_other_data_gets_no_published_figure(tmp_path):
    tables, page = written(tmp_path, WITHOUT_TRKT, full=False)
    assert [len(tables[name]) for name in ("main", "ablation", "pseudo_labels")] == [6, 6, 2]
    assert not [column for rows in tables.values() for column in rows if "paper" in column]
    assert "22.24" not in page


def test_no_results_give_empty_tables(tmp_path):
    tables, _ = written(tmp_path, [], full=False)
    assert [len(rows) for rows in tables.values()] == [0] * 4


def test_a_users_name_stays_text(tmp_path):
    tables, page = written(tmp_path, [replace(result("sttran_full"), detector="=a|<b>")])
    assert r"| =a\|\<b\> |" in page
    assert tables["affinity"].detector.tolist() == ["=a|<b>"] * 2


def test_the_published_figures_are_the_papers(shared):
    text = (shared / "papers" / "pair-affinity.txt").read_text(encoding="utf-8")
    for row in published.MAIN + published.ABLATION:
        assert "{:.2f} / {:.2f} / {:.2f} {:.2f} / {:.2f} / {:.2f}".format(*row.recalls) in text
    for row in published.PSEUDO_LABELS:
        counts = f"{row.matches:,} {row.true_positives:,} {row.precision:.4f}"
        (line,) = [line for line in text.splitlines() if counts in line]
        assert line.startswith(row.detections)
        assert f"{row.recall_published:.4f}" in line
        assert f"{row.f1_published:.4f}" in line


def parity_of(*qualities, proposals=60, taught=2):
    splits = enumerate(["train", "train", "test"], start=1)
    frames = table(FRAMES, *({"video": "v", "frame": n, "split": split} for n, split in splits))
    detections = table(DETECTIONS, *[{"video": "v", "frame": n} for n in [1] * proposals + [3] * 9])
    others = table(FRAMES, *({"video": f"v{n}", "split": "train"} for n in range(2)))
    pairs = pd.DataFrame({"video": [f"v{n}" for n in range(taught)] * 2})
    return parity(detections, pd.concat([frames, others]), pd.DataFrame(qualities), pairs)


def test_parity_passes_figures_near_the_published():
    rows = parity_of(quality("class", 100, 40, 90), quality("groundingdino", 50, 36, 90))
    assert rows.ours.tolist() == pytest.approx([15, 0.4, 4 / 9, 0.72, 0.4, 0.5, 2])
    assert rows.published[6] == pytest.approx(3 * 4786 / 7464)
    assert rows.gap[0] == pytest.approx(-0.15)
    assert not rows.wide.any()
    assert rows.hint.isna().all()


def test_parity_flags_wide_and_unmeasured_figures():
    unchecked = quality("layout", 50) | {"precision": None, "recall_published": None}
    rows = parity_of(quality("class", 100, 40, 90), unchecked, proposals=10, taught=1)
    assert rows.wide.tolist() == [True, False, False, True, True, False, True]
    assert "score_threshold" in rows.hint[0]
    assert "Not measured" in rows.hint[3]
