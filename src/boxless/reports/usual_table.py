"""The table that papers print, with one row an experiment, as Markdown and as LaTeX."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import pandas as pd

from boxless.metrics.recall import HEADLINES
from boxless.reports.markdown import escaped, markdown_table
from boxless.reports.standings import Standings
from boxless.reports.summary import headline, mean_and_spread

TASKS = {"predcls": "PredCls", "sgcls": "SGCls", "sgdet": "SGDet"}
CONSTRAINTS = {"with": "with constraint", "no": "no constraint"}
TIMING = {
    "frame_ap": "frame AP",
    "chance": "chance",
    "event_precision": "event precision",
    "event_recall": "event recall",
}
CAPTION = (
    "In percent, as the mean over seeds ± their standard deviation. Models that learn an affinity "
    "are ranked with it."
)
CORRECTED = "† used corrections, so it did not learn from weak labels alone."
IN_LATEX = {
    "†": r"$^\dagger$",
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
}


class Column(NamedTuple):
    group: str
    heading: str
    name: str  # in comparison.csv
    figures: Mapping[str, tuple[float, float]]  # the mean and its spread, by experiment

    def cell(self, experiment: str, best: Sequence[str], bold: str) -> str:
        """`bold` is markup with a {} in it."""
        if experiment not in self.figures:
            return "-"
        text = mean_and_spread(*self.figures[experiment])
        return bold.replace("{}", text) if experiment in best else text


class UsualTable:
    def __init__(
        self,
        summary: pd.DataFrame,
        given: Mapping[str, Mapping[str, pd.DataFrame]],
        comparison: pd.DataFrame,
    ) -> None:
        """`given` has recall.csv by task and experiment, for the tasks that summary.csv lacks."""
        self.experiments = [str(name) for name in summary["experiment"].unique()]
        counts = summary.reindex(columns=["experiment", "corrections"])
        self.corrected = set(counts.query("corrections > 0")["experiment"])
        bounds = set(summary["experiment"][summary["variant"] == "supervised"])
        self.standings = Standings(comparison, bounds)
        notes = CAPTION, self.standings.legend, CORRECTED if self.corrected else ""
        self.caption = " ".join(filter(None, notes))
        scored = summary.dropna(subset="recall").groupby("experiment", sort=False)
        recalls = {**given, "sgdet": {str(name): rows for name, rows in scored}}
        self.columns = [
            Column(
                f"{title}, {CONSTRAINTS[constraint]}",
                f"R@{k}",
                f"{task}_{name}" if task in given else name,
                _recalls(recalls[task], constraint, k),
            )
            for task, title in TASKS.items()
            if recalls.get(task)
            for (constraint, k), name in HEADLINES.items()
        ]
        for group, headings in {"Timing": TIMING, "Localization": {"corloc": "CorLoc"}}.items():
            self.columns += [
                Column(group, heading, name, _figures(summary, name))
                for name, heading in headings.items()
                if name in summary
            ]

    def markdown(self) -> str:
        headings = ["Experiment", *(f"{each.group}: {each.heading}" for each in self.columns)]
        rows = self._rows(escaped, "**{}**")
        return f"{markdown_table(headings, rows, len(self.columns))}\n\n{self.caption}\n"

    def latex(self) -> str:
        """Return a bare tabular, to \\input within the user's own table."""
        groups, rules, start = [""], "", 2
        for group, members in groupby(self.columns, lambda column: column.group):
            count = len(list(members))
            groups.append(rf"\multicolumn{{{count}}}{{c}}{{{group}}}")
            rules, start = rules + rf"\cmidrule(lr){{{start}-{start + count - 1}}}", start + count
        body = map(_line, self._rows(_latex, r"\textbf{{}}"))
        lines = [
            rf"% Needs \usepackage{{booktabs}}. {_latex(self.caption)}",
            rf"\begin{{tabular}}{{l{'r' * len(self.columns)}}}",
            *(r"\toprule", _line(groups), rules),
            _line(["Experiment", *(column.heading for column in self.columns)]),
            *(r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""),
        ]
        return "\n".join(lines).replace("±", r"$\pm$")

    def _rows(self, escape: Callable[[str], str], bold: str) -> Iterator[list[str]]:
        columns = [(column, self.standings.best(column.name)) for column in self.columns]
        for name in self.experiments:
            marked = f"{name}†" if name in self.corrected else name
            yield [escape(marked), *(column.cell(name, best, bold) for column, best in columns)]


def _figures(summary: pd.DataFrame, name: str) -> dict[str, tuple[float, float]]:
    rows = summary.dropna(subset=name).reindex(columns=["experiment", name, f"{name}_std"])
    return {str(experiment): (mean, spread) for experiment, mean, spread in rows.to_numpy()}


def _recalls(
    tables: Mapping[str, pd.DataFrame], constraint: str, k: int
) -> dict[str, tuple[float, float]]:
    rows = {name: headline(table).to_dict("index")[constraint, k] for name, table in tables.items()}
    return {name: (own["recall"], own["recall_std"]) for name, own in rows.items()}


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex(text: str) -> str:
    return text.translate(str.maketrans(IN_LATEX))
