from scored_scenes import result

from boxless.reports.summary import summary
from boxless.reports.usual_table import UsualTable

RESULTS = [result("sttran_baseline"), result("sttran_full", (40.0, 42.0))]


def test_markdown_has_one_row_an_experiment_with_the_best_in_bold():
    header, _, baseline, full, *_ = UsualTable(summary(RESULTS), {}).markdown().splitlines()
    assert header.startswith("| Experiment | SGDet, with constraint: R@10 |")
    assert baseline == r"| sttran\_baseline | 31.0 | 32.0 | 35.0 | 31.0 | 32.0 | 35.0 |"
    assert full.startswith(r"| sttran\_full | **47.0 ± 1.4** | **48.0 ± 1.4** |")


def test_latex_groups_each_tasks_columns(tmp_path):
    (corloc := tmp_path / "patches/corloc.csv").parent.mkdir()
    corloc.write_text("class,corloc,corloc_std,format_version\nmean,78.5,,1\n")
    given = {"predcls": {"sttran_full": result("sttran_full", (80.0,)).recall}, "sgcls": {}}
    text = UsualTable(summary(RESULTS, [corloc]), given).latex()
    assert text.isascii()
    assert r"\begin{tabular}{l" + "r" * 13 + "}" in text
    assert r" & \multicolumn{3}{c}{PredCls, with constraint} & " in text
    assert r"\cmidrule(lr){11-13}\cmidrule(lr){14-14}" in text
    assert (
        r"sttran\_full & 86.0 & 87.0 & 90.0 & 86.0 & 87.0 & 90.0 & \textbf{47.0 $\pm$ 1.4}" in text
    )
    assert "patches" + " & -" * 12 + r" & 78.5 \\" in text


def test_an_experiment_that_used_corrections_is_marked():
    table = UsualTable(summary(RESULTS).eval("corrections = experiment == 'sttran_full'"), {})
    assert "| sttran\\_full† |" in table.markdown()
    assert "baseline†" not in table.markdown()
    assert r"sttran\_full$^\dagger$ &" in table.latex()
    assert "used corrections" in table.latex()
    assert "used corrections" not in UsualTable(summary(RESULTS), {}).markdown()
