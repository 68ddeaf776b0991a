"""`boxless predict`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from boxless.cli.options import ConfigFiles, ConfigValues
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.prediction import (
    DEFAULT_INTERVAL,
    DEFAULT_THRESHOLD,
    MAX_INTERVAL,
    Export,
)

if TYPE_CHECKING:
    from boxless.scene_graphs.prediction.results import Outcome
    from boxless.scene_graphs.prediction.sources import Source


def predict(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="VIDEO...", help="Videos, pictures, or folders of them.", readable=False
        ),
    ],
    model: Annotated[
        Path, typer.Option(help="Such as results/ag/sttran_full/model, or a method's detector.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the results.", file_okay=False)],
    interval: Annotated[
        float,
        typer.Option(min=0, max=MAX_INTERVAL, help="Seconds between sampled frames; 0 takes all."),
    ] = DEFAULT_INTERVAL,
    top: Annotated[
        int | None, typer.Option(min=1, max=12, help="The most to draw: 3 pairs, or 12 boxes.")
    ] = None,
    overlay: Annotated[bool, typer.Option(help="Write NAME.mp4 or NAME.png.")] = True,
    configfile: ConfigFiles = None,
    values: ConfigValues = None,
    threshold: Annotated[
        float, typer.Option(min=0.001, max=1, help="The score at which an event starts.")
    ] = DEFAULT_THRESHOLD,
    boxes: Annotated[
        Path | None, typer.Option(help="Another tool's detections, as COCO JSON or a table.")
    ] = None,
    export: Annotated[
        list[Export] | None,
        typer.Option(help="Also write the events for ELAN, for BORIS, or as subtitles."),
    ] = None,
) -> None:
    """Write the scene graphs, tracks and events of any videos or pictures, and draw them."""
    from boxless.scene_graphs.prediction.sources import find_sources, printable

    sources, faults = find_sources(inputs, out)
    if not sources:
        raise BoxlessError("\n".join(faults))
    out.mkdir(parents=True, exist_ok=True)

    from boxless.config.layers import merged, typed_layer, user_layers
    from boxless.config.schema import Plugins
    from boxless.core.components import load_plugins
    from boxless.reports.study import Study
    from boxless.scene_graphs.prediction.exports import export_events
    from boxless.scene_graphs.prediction.predictor import Predictor, UnusableDetectorError
    from boxless.workflow.runtime.origins import origins_of

    settings = merged(user_layers(configfile or ()), typed_layer(values or ()))
    load_plugins(Plugins.named_in(settings))
    predictor = Predictor(model, boxes=boxes, lazy=True)
    study = Study(
        predictor,
        out,
        interval=interval,
        threshold=threshold,
        top=top,
        overlay=overlay,
        plugins=origins_of(predictor.settings, ()),
    )
    total = len(sources) + len(faults)
    with closing(study):
        for source in sources:
            try:
                outcome = study.add(source)
                exported = export_events(source, outcome.events, export or ())
            except UnusableDetectorError:
                raise
            except BoxlessError as error:
                faults.append(str(error))
            else:
                print(printable(_account(source, outcome, study.files_of(source) + exported)))
    if together := study.write():
        print(printable(f"All videos together: {', '.join(map(str, together))}"))
    if faults:
        heading = [f"{len(faults)} of {total} inputs failed:"] if total > 1 else []
        raise BoxlessError("\n  ".join([*heading, *faults]))


def _account(source: "Source", outcome: "Outcome", written: list[Path]) -> str:
    suffixes = ",".join(path.name.removeprefix(f"{source.stem.name}.") for path in written)
    has_relations = bool(outcome.highlighter.vocabulary.predicates)
    found = "triplets" if has_relations else "boxes"
    found += f" in {outcome.related} of {outcome.frames} sampled frames"
    if has_relations and source.events in written:
        found += ", 1 event" if len(outcome.events) == 1 else f", {len(outcome.events)} events"
    if outcome.was_finished:
        found += " (finished earlier)"
    elif outcome.is_reused:
        found += " (from its earlier detections)"
    return f"{source.file} -> {source.stem}.{{{suffixes}}}: {found}"
