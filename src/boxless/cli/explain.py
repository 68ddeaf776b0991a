"""`boxless explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from boxless.cli.options import ConfigFiles, ConfigValues
from boxless.core.errors import BoxlessError
from boxless.storage.atomic import cleaning_partials

if TYPE_CHECKING:
    from boxless.config.configuration import Config
    from boxless.scene_graphs.audit.records import LabelRecords

MOST_DRAWN = 12
SAME_SETTINGS = "Give --configfile and --config the settings that the run had"


def explain(
    dataset: Annotated[str, typer.Argument(help="A dataset under results/.")],
    video: Annotated[str, typer.Argument(help="A training video or picture.")],
    frame: Annotated[int | None, typer.Argument(help="Needed if several have labels.")] = None,
    label: Annotated[int | None, typer.Option(help="Only this one of the frame's labels.")] = None,
    experiment: Annotated[str | None, typer.Option(help="By default, the report's.")] = None,
    configfile: ConfigFiles = None,
    values: ConfigValues = None,
    out: Annotated[Path | None, typer.Option(help="By default, VIDEO-FRAME.png.")] = None,
) -> None:
    """Show what a frame's labels were matched to, and why."""
    from boxless.config.configuration import Config
    from boxless.scene_graphs.audit.accounts import accounts_of
    from boxless.scene_graphs.audit.drawing import draw_accounts
    from boxless.scene_graphs.audit.explanation import account_in_words

    if out and (out.suffix.lower() != ".png" or out.is_dir()):
        raise BoxlessError(f"--out names the picture, so it must be a .png file, unlike {out}.")
    records = _records_of_frame(Config.typed(configfile, values), dataset, video, frame, experiment)
    labels = records.labels if label is None else records.labels[records.labels.label == label]
    if labels.empty:
        numbers = ", ".join(map(str, records.labels.label))
        raise BoxlessError(f"This frame has no label {label}. It has: {numbers}.")
    accounts = list(accounts_of(labels, records))
    print("\n\n".join(map(account_in_words, accounts)), end="\n\n")

    first = accounts[0]
    if first.picture is None:
        print("There is no picture: the frame was skipped as unreadable.")
        return
    out = out or Path(f"{Path(first.video).stem}-{first.frame}.png")
    with cleaning_partials([out]):
        draw_accounts(accounts[:MOST_DRAWN], first.picture, out)
    rest = f", of the first {MOST_DRAWN} labels. Choose another with --label"
    print(f"Picture: {out}{rest if len(accounts) > MOST_DRAWN else ''}")


def _records_of_frame(
    config: "Config", dataset: str, video: str, frame: int | None, name: str | None
) -> "LabelRecords":
    from boxless.core.settings import as_list
    from boxless.scene_graphs.audit.explanation import follows_from_evidence, labelled_frame
    from boxless.scene_graphs.audit.records import LabelRecords
    from boxless.workflow.stages.report import record_files
    from boxless.workflow.stages.stage import Stage

    experiment = config.experiment(dataset, name) if name else config.audited(dataset)
    files = record_files(Stage(config, dataset), experiment)
    remedy = f"{SAME_SETTINGS}, or make it: boxless run {files['partition']}"
    for names in files.values():
        for path in map(Path, as_list(names)):
            if not path.exists():
                raise BoxlessError(f"There is no {path}. {remedy}")

    records = LabelRecords.read(files, experiment.ram)
    total = int((~records.corrections.review).sum())
    records = records.on_frames(labelled_frame(records.decisions, video, frame))
    abstains = config.matcher(experiment.matcher).abstains
    if not experiment.supervised and not follows_from_evidence(records, abstains=abstains):
        raise BoxlessError(f"{files['partition']} was made with other settings. {remedy}")
    if total:
        here = len(records.applied.rows)
        print(f"Corrections: {total:,} in all, and {here} on this frame.\n")
    return records
