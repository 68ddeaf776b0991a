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
    from boxless.config.configuration import Config
    from boxless.scene_graphs.prediction.predictor import Predictor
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
        Path | None,
        typer.Option(
            default_factory=lambda: None,
            help="Such as results/ag/sttran_full/model, or a method's detector.",
            show_default=False,
        ),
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
        float | None,
        typer.Option(
            min=0.001,
            max=1,
            help="The score at which an event starts.",
            show_default=f"the model's own, or {DEFAULT_THRESHOLD}",
        ),
    ] = None,
    boxes: Annotated[
        Path | None, typer.Option(help="Another tool's detections, as COCO JSON or a table.")
    ] = None,
    export: Annotated[
        list[Export] | None,
        typer.Option(help="Also write the events for ELAN, for BORIS, or as subtitles."),
    ] = None,
    ask: Annotated[
        list[str] | None,
        typer.Option(help='In place of a model, a question such as "person holding cup".'),
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Option(help="A file with one such question a line.", exists=True, dir_okay=False),
    ] = None,
) -> None:
    """Write the scene graphs, tracks and events of any videos or pictures, and draw them."""
    from boxless.data.questions import read_questions, split_question
    from boxless.scene_graphs.prediction.sources import find_sources, printable

    asked = [*(ask or ()), *(read_questions(questions) if questions else ())]
    if bool(model) == bool(asked):
        raise BoxlessError('Give either --model FOLDER, or questions: --ask "person holding cup".')
    for subject, predicate, object_ in dict.fromkeys(map(split_question, asked)):
        parts = f"subject: {subject} | predicate: {predicate} | object: {object_ or 'none'}"
        print(printable(f"Asking for {parts}"))
    sources, faults = find_sources(inputs, out)
    if not sources:
        raise BoxlessError("\n".join(faults))
    out.mkdir(parents=True, exist_ok=True)

    from boxless.config.configuration import Config
    from boxless.config.layers import merged, typed_layer, user_layers
    from boxless.config.schema import Plugins
    from boxless.core.components import load_plugins
    from boxless.reports.study import Study
    from boxless.scene_graphs.prediction.exports import export_events
    from boxless.scene_graphs.prediction.predictor import Predictor
    from boxless.scene_graphs.prediction.results import Options
    from boxless.scene_graphs.prediction.samples import UnusableDetectorError
    from boxless.workflow.runtime.origins import origins_of

    settings = merged(user_layers(configfile or ()), typed_layer(values or ()))
    load_plugins(Plugins.named_in(settings))
    if model:
        predictor = Predictor(model, boxes=boxes, lazy=True)
    else:
        predictor = _asking(asked, Config.typed(configfile, values), out, boxes)
    plugins = origins_of(predictor.settings, ())
    study = Study(predictor, out, Options(interval, threshold, top, overlay, plugins))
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


def _asking(asked: list[str], config: "Config", out: Path, boxes: Path | None) -> "Predictor":
    from boxless.core.hub import pinned
    from boxless.scene_graphs.prediction.asking import Asking
    from boxless.scene_graphs.prediction.predictor import Predictor
    from boxless.storage.exported import RECORDS

    asking = Asking.of(asked, config.values.detectors["open"], config.values.words)
    # What earlier questions saw is also found in the folders beside this one.
    caches = [out / RECORDS / "seen", *sorted(out.absolute().parent.glob(f"*/{RECORDS}/seen"))]
    with pinned(config.values.revisions):
        return Predictor(ask=asking, cache=caches, boxes=boxes)


def _account(source: "Source", outcome: "Outcome", written: list[Path]) -> str:
    suffixes = ",".join(path.name.removeprefix(f"{source.stem.name}.") for path in written)
    has_relations = bool(outcome.highlighter.vocabulary.predicates)
    found = "triplets" if has_relations else "boxes"
    found += f" in {outcome.related} of {outcome.frames} sampled frames"
    if has_relations and source.events in written and not outcome.is_draft:
        found += ", 1 event" if len(outcome.events) == 1 else f", {len(outcome.events)} events"
    if outcome.was_finished:
        found += " (finished earlier)"
    elif outcome.is_reused:
        found += " (from its earlier detections)"
    lines = [f"{source.file} -> {source.stem}.{{{suffixes}}}: {found}"]
    if outcome.is_draft and source.events in written:
        lines[0] += ". This draft has each question's best moments, whether or not it happened:"
        lines += [f"  {event}" for event in outcome.events if event.rank == 1] or ["  no subject"]
    return "\n".join(lines)
