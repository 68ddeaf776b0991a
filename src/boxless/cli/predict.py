"""`boxless predict`."""

from pathlib import Path
from typing import Annotated

import typer

from boxless.cli.options import ConfigFiles, ConfigValues
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.prediction import DEFAULT_INTERVAL, DEFAULT_THRESHOLD, MAX_INTERVAL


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
    from boxless.reports.page.video import write_video_page
    from boxless.scene_graphs.prediction.predictor import Predictor
    from boxless.scene_graphs.prediction.results import write_results
    from boxless.workflow.runtime.origins import origins_of

    settings = merged(user_layers(configfile or ()), typed_layer(values or ()))
    load_plugins(Plugins.named_in(settings))
    predictor = Predictor(model, boxes=boxes)
    plugins = origins_of(predictor.settings, ())
    total = len(sources) + len(faults)
    for source in sources:
        try:
            outcome = write_results(
                predictor,
                source,
                interval=interval,
                threshold=threshold,
                top=top,
                overlay=overlay,
                plugins=plugins,
            )
            if source.page in source.results:
                write_video_page(source, outcome, source.overlay if overlay else source.file)
        except BoxlessError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(f"The results of {source.file} could not be written: {error}")
        else:
            written = [path for path in source.results if overlay or path != source.overlay]
            suffixes = ",".join(path.name.removeprefix(f"{source.stem.name}.") for path in written)
            kind = "triplets" if predictor.vocabulary.predicates else "boxes"
            found = f"{kind} in {outcome.related} of {outcome.frames} sampled frames"
            if predictor.vocabulary.predicates and source.events in written:
                found += (
                    ", 1 event" if len(outcome.events) == 1 else f", {len(outcome.events)} events"
                )
            if outcome.is_reused:
                found += " (from its earlier detections)"
            print(printable(f"{source.file} -> {source.stem}.{{{suffixes}}}: {found}"))
    if faults:
        heading = [f"{len(faults)} of {total} inputs failed:"] if total > 1 else []
        raise BoxlessError("\n  ".join([*heading, *faults]))
