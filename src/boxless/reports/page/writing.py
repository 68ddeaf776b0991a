"""Filling the template. Every list in it has a limit, and the gallery takes the room left."""

import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from boxless.reports.page.charts import affinity_chart, loss_chart
from boxless.reports.page.experiments import read_experiments
from boxless.reports.page.gallery import Gallery, as_json, build_gallery
from boxless.reports.summary import headline, mean_and_spread, read_result_csv
from boxless.scene_graphs.audit.marks import STYLES
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.scene_graphs.audit.verdicts import Verdict
from boxless.scene_graphs.matching.settings import Thresholds
from boxless.storage.atomic import atomic_path
from boxless.storage.tables import EXCLUSIONS

MAX_BYTES = 20_000_000
SPARE_BYTES = 2_000  # for the sentence on how the gallery was chosen
MOST_ROWS = 100
PACKAGES = ["boxless", "snakemake", "torch", "torchvision", "transformers", "numpy", "pandas", "av"]


def write_report(
    dataset: str,
    files: Mapping[str, Any],
    settings: Mapping[str, Any],
    path: Path,
    max_bytes: int = MAX_BYTES,
) -> None:
    """`files` and `settings` are those of the rule `report_page`."""
    records = LabelRecords.read(files, Thresholds(**settings["audited"]["ram"]))
    experiments = list(read_experiments(settings["experiments"], files, records.vocabulary))
    dropped = {
        "the dataset": EXCLUSIONS.read([files["exclusions"], *files["skipped_frames"]]),
        **{f"training {view.name}": view.exclusions for view in experiments},
    }
    verdicts = records.labels.verdict.value_counts()
    content = {
        "dataset": dataset,
        "settings": settings,
        "experiments": experiments,
        "outside": {csv.parent.name: headline(read_result_csv(csv)) for csv in files["outside"]},
        "verdicts": {name: verdicts[name] for name in map(str, Verdict) if name in verdicts},
        "labels": len(records.labels),
        "exclusions": _by_reason(dropped),
        "versions": {"python": platform.python_version(), **{n: version(n) for n in PACKAGES}},
        "styles": {name: asdict(style) for name, style in STYLES.items()},
        **{name: read_result_csv(files[name]) for name in ("splits", "sweep", "baselines")},
        "breakdown": read_result_csv(files["breakdown"]),
    }
    template = environment().get_template("report.html")
    room = max_bytes - SPARE_BYTES - len(template.render(content, gallery=Gallery([], [])).encode())
    with atomic_path(path) as partial:
        partial.write_bytes(template.render(content, gallery=build_gallery(records, room)).encode())


def _by_reason(dropped: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each `stage` and `reason`, its `total` and the first as an example."""
    rows = pd.concat(dropped, names=["stage", None]).reset_index("stage").reset_index(drop=True)
    rows["total"] = rows.groupby(["stage", "reason"]).video.transform("size")
    examples = rows.drop_duplicates(["stage", "reason"])
    return examples.sort_values("total", ascending=False, kind="stable")


def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals.update(
        affinity_chart=affinity_chart,
        loss_chart=loss_chart,
        mean_and_spread=mean_and_spread,
        most_rows=MOST_ROWS,
    )
    jinja.tests["known"] = pd.notna
    jinja.filters.update(
        count=lambda value: f"{value:,.0f}" if pd.notna(value) else "–",
        percent=lambda value, digits=1: f"{100 * value:.{digits}f}" if pd.notna(value) else "–",
        json=as_json,
        yaml=lambda value: yaml.safe_dump(value, sort_keys=False, allow_unicode=True),
    )
    return jinja
