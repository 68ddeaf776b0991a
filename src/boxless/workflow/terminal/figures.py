"""The headline figures of a run, from whichever tables of results its targets rest on."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.reports.summary import aligned, headline, mean_and_spread
from boxless.reports.usual_table import TIMING
from boxless.storage.csv_files import read_result_csv

Cells = dict[str, str]  # by heading
SHOWN_TAU_R = (0.5, 0.6, 0.7, 0.8, 0.9)  # beside the configured one


def _labels(table: pd.DataFrame) -> Cells:
    last = table.iloc[-1]
    if pd.isna(last["precision"]):  # the dataset has no boxes
        return {"matches": f"{last['matches']:,.0f}"}
    return {f"label {name}": f"{last[name]:.2f}" for name in ("precision", "recall")}


def _recall(table: pd.DataFrame) -> Cells:
    if table.empty:
        return {"R@10": "no boxes"}
    rows = headline(table).loc[[("with", 10), ("no", 10)]].droplevel("k")
    return {f"{name} R@10": _spread(row, "recall") for name, row in rows.iterrows()}


def _triplet_map(table: pd.DataFrame) -> Cells:
    return {"triplet mAP": _spread(table[table["subset"] == "full"].iloc[-1], "map")}


def _role_ap(table: pd.DataFrame) -> Cells:
    mean = table.iloc[-1]
    if mean["annotations"] != "official":
        return {"role AP*": _spread(mean, "scenario_1")}
    return {f"role AP {number}": _spread(mean, f"scenario_{number}") for number in (1, 2)}


def _timing(table: pd.DataFrame) -> Cells:
    mean = table.iloc[-1]
    return {heading: _spread(mean, name) for name, heading in TIMING.items() if mean["spans"]}


def _spread(row: pd.Series, name: str) -> str:
    return mean_and_spread(row[name], row.get(f"{name}_std", float("nan")))


# By the file's name, in the order of the columns.
SCENE_GRAPHS: dict[str, Callable[[pd.DataFrame], Cells]] = {
    "pseudo_label_quality.csv": _labels,
    "recall.csv": _recall,
    "triplet_map.csv": _triplet_map,
    "role_ap.csv": _role_ap,
}
SPANS: dict[str, Callable[[pd.DataFrame], Cells]] = {"timing.csv": _timing}
LOCALIZATION: dict[str, Callable[[pd.DataFrame], Cells]] = {
    "corloc.csv": lambda table: {"CorLoc": _spread(table.iloc[-1], "corloc")},
    "map.csv": lambda table: {"mAP": _spread(table.iloc[-1], "ap")},
}
LEGENDS = {
    "no R@10": "R@10: percent of true triplets in a frame's best 10, with or with no constraint",
    "role AP 2": "role AP: V-COCO's measure in percent, in its scenarios 1 and 2",
    "role AP*": "role AP*: without the official annotations, so not comparable with papers'",
    "frame AP": "frame AP: average precision of the test frames. All four are means, in percent",
    "CorLoc": "CorLoc: percent of training labels whose box is right",
}


def headline_figures(files: Iterable[Path]) -> list[str]:
    """Return a table for each task, and one for each sweep in which tau_r matters."""
    present, paragraphs = sorted(filter(Path.is_file, files)), []
    try:
        for readers in (SCENE_GRAPHS, SPANS, LOCALIZATION):
            rows: dict[str, Cells] = defaultdict(dict)
            for name, cells_of in readers.items():
                for file in (file for file in present if file.name == name):
                    rows[_owner(file)] |= cells_of(read_result_csv(file))
            paragraphs.append(_table(dict(sorted(rows.items()))))
        for file in (file for file in present if file.name == "threshold_sweep.csv"):
            paragraphs.append(_sweep(read_result_csv(file), _owner(file)))
    except (BoxlessError, LookupError, ValueError):  # a spreadsheet may have saved it anew
        paragraphs.append(f"{file} is not as boxless wrote it. Delete it to have it made again.")
    return [paragraph for paragraph in paragraphs if paragraph]


def _sweep(table: pd.DataFrame, dataset: str) -> str:
    own = table[table["configured"]].iloc[0]
    shown = table[table["tau_gs"].eq(own.tau_gs) & table["tau_r"].isin([own.tau_r, *SHOWN_TAU_R])]
    if shown["matches"].nunique() < 2:
        return ""
    columns = [f"{value:g}{'*' if value == own.tau_r else ''}" for value in shown["tau_r"]]
    rows = {"matches": [f"{count:,}" for count in shown["matches"]]}
    if shown["precision"].notna().any():
        for name in ("precision", "recall"):
            rows[f"label {name}"] = [mean_and_spread(value, digits=2) for value in shown[name]]
    cells = {name: dict(zip(columns, values, strict=True)) for name, values in rows.items()}
    return _table(cells, corner=f"{dataset} at tau_r (* in use)")


def _owner(file: Path) -> str:
    return "/".join(file.parts[1:-1])


def _table(rows: dict[str, Cells], corner: str = "") -> str:
    if not any(rows.values()):
        return ""
    headings = list(dict.fromkeys(heading for cells in rows.values() for heading in cells))
    lines = [[corner, *headings]]
    lines += [[name, *(cells.get(h, "-") for h in headings)] for name, cells in rows.items()]
    return "\n".join([*aligned(lines), *(LEGENDS[name] for name in headings if name in LEGENDS)])
