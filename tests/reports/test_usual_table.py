from scored_scenes import resamples_of, result

from boxless.metrics.comparison import compare
from boxless.reports.summary import summary
from boxless.reports.usual_table import UsualTable

RESULTS = [result("sttran_baseline"), result("sttran_full", (40.0, 42.0))]
COMPARISON = compare({each.name: resamples_of(each.recall) for each in RESULTS})


def test_markdown_has_one_row_an_experiment_with_the_best_in_bold():
    header, _, baseline, full, *_ = (
        UsualTable(summary(RESULTS), {}, COMPARISON).markdown().splitlines()
    )
    assert header.startswith("| Experiment | SGDet, with constraint: R@10 |")
    assert baseline == r"| sttran\_baseline | 31.0 | 32.0 | 35.0 | 31.0 | 32.0 | 35.0 |"
    assert full.startswith(r"| sttran\_full | **47.0 ± 1.4** | **48.0 ± 1.4** |")


def test_what_cannot_be_told_from_the_best_is_bold_too_and_the_caption_says_so():
    wide = COMPARISON.assign(lower=COMPARISON.lower.mask(COMPARISON.figure == "with_r20", -1))
    given = {"predcls": {each.name: each.recall for each in RESULTS}}
    wide.loc[wide.figure == "no_r50", "figure"] = "predcls_no_r50"
    table = UsualTable(summary(RESULTS), given, wide)
    _, _, baseline, full, _, caption = table.markdown().splitlines()
    assert baseline.endswith("| 31.0 | **32.0** | 35.0 | 31.0 | 32.0 | 35.0 |")
    assert ["*" in cell for cell in full.split("|")[2:-1]] == [False] * 5 + [True] * 6 + [False]
    assert "cannot be told from it" in caption
    assert r"95\% interval" in table.latex()


def test_latex_groups_each_tasks_columns(tmp_path):
    (corloc := tmp_path / "patches/corloc.csv").parent.mkdir()
    corloc.write_text("class,corloc,corloc_std,format_version\nmean,78.5,,1\n")
    given = {"predcls": {"sttran_full": result("sttran_full", (80.0,)).recall}, "sgcls": {}}
    text = UsualTable(summary(RESULTS, [corloc]), given, COMPARISON).latex()
    assert text.isascii()
    assert r"\begin{tabular}{l" + "r" * 13 + "}" in text
    assert r" & \multicolumn{3}{c}{PredCls, with constraint} & " in text
    assert r"\cmidrule(lr){11-13}\cmidrule(lr){14-14}" in text
    assert (
        r"sttran\_full & 86.0 & 87.0 & 90.0 & 86.0 & 87.0 & 90.0 & \textbf{47.0 $\pm$ 1.4}" in text
    )
    assert "patches" + " & -" * 12 + r" & 78.5 \\" in text


def test_an_experiment_that_used_corrections_is_marked():
    table = UsualTable(
        summary(RESULTS).eval("corrections = experiment == 'sttran_full'"), {}, COMPARISON
    )
    assert "| sttran\\_full† |" in table.markdown()
    assert "baseline†" not in table.markdown()
    assert r"sttran\_full$^\dagger$ &" in table.latex()
    assert "used corrections" in table.latex()
    assert "used corrections" not in UsualTable(summary(RESULTS), {}, COMPARISON).markdown()
