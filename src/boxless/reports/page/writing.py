"""Filling the template. Every list in it has a limit, and the gallery takes the room left.

A page is sent to other people, so it names files and never the folders that hold them.
"""

import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from boxless.reports.page.charts import affinity_chart, loss_chart
from boxless.reports.page.exclusions import by_cause
from boxless.reports.page.gallery import Gallery, as_json, build_gallery
from boxless.reports.summary import mean_and_spread
from boxless.scene_graphs.audit.drawn_boxes import STYLES
from boxless.storage.atomic import atomic_path
from boxless.storage.csv_files import read_result_csv
from boxless.tables import EXCLUSIONS

MAX_BYTES = 20_000_000
SPARE_BYTES = 2_000  # for the sentence on how the gallery was chosen
MOST_ROWS = 100
PACKAGES = ["boxless", "snakemake", "torch", "torchvision", "transformers", "numpy", "pandas", "av"]
ELIDED = "…/"
OUTSIDE = ("/", "~/", "../")  # how a path starts that leaves the working directory
# In a sentence. A folder's name may hold spaces, but not the marks that end a path in a message.
FOLDERS = re.compile(r"""(?<![^\s'"(\[=,])(?:~|\.\.)?/(?=\S)(?:(?:(?![:;,.] )[^/"\n])*/)+""")


def write_report(
    dataset: str,
    settings: Mapping[str, Any],
    splits: Path,
    exclusions: Sequence[Path],
    content: Mapping[str, Any],
    path: Path,
) -> None:
    """`content` is that of `scene_graph_content`, of `localization_content`, or of both."""
    unread, root = EXCLUSIONS.read(exclusions), Path(settings["dataset"]["root"])
    folders = root, root.resolve(), Path.cwd()
    reasons = {each: without_folders(each, folders) for each in unread.reason.unique()}
    dropped = {"the dataset": unread.assign(reason=unread.reason.map(reasons))}
    dropped |= content.get("untrained", {}) | content.get("unlocated", {})
    sizes = read_result_csv(splits)
    render = partial(
        template("report.html").render,
        content,
        dataset=dataset,
        settings=settings,
        splits=sizes,
        styles={name: vars(style) for name, style in STYLES.items()},
        stills=bool((sizes.videos == sizes.frames).all()),
        causes=by_cause(dropped),
        excluded=sum(map(len, dropped.values())),
        versions={"python": platform.python_version(), **{n: version(n) for n in PACKAGES}},
    )
    page = render(gallery=Gallery())
    if matchings := content.get("matchings"):
        room = MAX_BYTES - SPARE_BYTES - len(page.encode())
        page = render(gallery=build_gallery(matchings, content["unreviewed"], room))
    with atomic_path(path) as file:
        file.write_bytes(page.encode())


def template(name: str) -> Template:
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
        shareable=shareable,
        yaml=lambda value: yaml.safe_dump(value, sort_keys=False, allow_unicode=True),
    )
    return jinja.get_template(name)


def shareable(settings: Any) -> Any:
    """These settings come back with only the last name of each path that leads outside."""
    if isinstance(settings, Mapping):
        return {shareable(key): shareable(value) for key, value in settings.items()}
    if isinstance(settings, list):
        return list(map(shareable, settings))
    if isinstance(settings, str) and settings.startswith(OUTSIDE):
        return ELIDED + PurePath(settings).name
    return without_folders(settings) if isinstance(settings, str) else settings


def without_folders(text: str, known: Iterable[Path] = ()) -> str:
    """The `known` folders are found whatever their names hold, and others by their form."""
    names = (f"{folder}/" for folder in known if folder.name)
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name, ELIDED) if name.startswith(OUTSIDE) else text
    return FOLDERS.sub(ELIDED, text)
