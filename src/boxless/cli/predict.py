"""`boxless predict`."""

from pathlib import Path
from typing import Annotated

import typer

from boxless.cli.options import ConfigFiles
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.prediction import DEFAULT_INTERVAL, MAX_INTERVAL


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
) -> None:
    """Write the scene graphs or the boxes of any videos or pictures, and draw them."""
    from boxless.scene_graphs.prediction.sources import find_sources, printable

    sources, faults = find_sources(inputs, out)
    if not sources:
        raise BoxlessError("\n".join(faults))
    out.mkdir(parents=True, exist_ok=True)

    from boxless.core.components import load_plugins
    from boxless.scene_graphs.prediction.predictor import Predictor
    from boxless.scene_graphs.prediction.results import write_results
    from boxless.workflow.layers import user_layers
    from boxless.workflow.schema import Plugins

    load_plugins(Plugins.named_in(user_layers(configfile or ())))
    predictor = Predictor(model)
    total = len(sources) + len(faults)
    for source in sources:
        try:
            tally = write_results(predictor, source, interval=interval, top=top, overlay=overlay)
        except BoxlessError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(f"The results of {source.file} could not be written: {error}")
        else:
            suffixes = ",".join(path.suffix[1:] for path in source.results[: 2 + overlay])
            kind = "triplets" if predictor.vocabulary.predicates else "boxes"
            found = f"{kind} in {tally.related} of {tally.frames} sampled frames"
            print(printable(f"{source.file} -> {source.stem}.{{{suffixes}}}: {found}"))
    if faults:
        heading = [f"{len(faults)} of {total} inputs failed:"] if total > 1 else []
        raise BoxlessError("\n  ".join([*heading, *faults]))
