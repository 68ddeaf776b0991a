"""An ELAN file becomes coded events. An annotation with no times of its own modifies its parent."""

import os
from collections import defaultdict
from math import nan
from pathlib import Path
from urllib.parse import unquote

from pympi import Eaf

from boxless.data.coding.events import CodedEvent, Coding, Names
from boxless.data.coding.links import linked_video
from boxless.data.media.names import VIDEO_SUFFIXES, is_video_name
from boxless.data.reading import parsing


def read_elan(path: Path, root: Path) -> Coding:
    with parsing(path, "a file of ELAN", Exception):  # pympi raises no narrower kind
        document = Eaf(path, suppress_version_warning=True)
        if (unit := document.header.get("TIME_UNITS", "milliseconds")) != "milliseconds":
            raise ValueError(f"its times are in {unit}, and not in milliseconds.")
        links = [each for each in document.get_linked_files() if is_video_name(each["MEDIA_URL"])]
        videos = [_video(link, path, root) for link in links] or [_namesake(path, root)]
        origin = int(links[0].get("TIME_ORIGIN", 0)) if links else 0
        modifiers, events = _modifiers(document), []
        for tier, (aligned, _, attributes, _) in document.tiers.items():
            for key, (*slots, text, _) in aligned.items():
                times = [document.timeslots[slot] for slot in slots]
                start, end = (nan if time is None else (time + origin) / 1000 for time in times)
                actor = _line(attributes.get("PARTICIPANT", ""))
                names = Names(actor, _line(tier), _line(text), tuple(modifiers[key]))
                at = "" if times[0] is None else f" at {times[0] / 1000:.3f} s"
                events.append(
                    CodedEvent(f"{path}, tier '{tier}'{at}", videos[0], start, end, names)
                )
    return Coding(videos, events)


def _video(link: dict[str, str], path: Path, root: Path) -> str:
    if relative := link.get("RELATIVE_MEDIA_URL"):
        inside = os.path.relpath(path.parent / relative.removeprefix("file:"), root)
        if not inside.startswith("..") and (root / inside).is_file():
            return inside
    return linked_video(root, link["MEDIA_URL"], unquote(link["MEDIA_URL"]))


def _namesake(path: Path, root: Path) -> str:
    names = (str(path.relative_to(root).with_suffix(each)) for each in sorted(VIDEO_SUFFIXES))
    return linked_video(root, *names, path.stem)


def _modifiers(document: Eaf) -> dict[str, list[tuple[str, str]]]:
    """The result has, for each annotation with times, the tiers and texts that depend on it."""
    dependents = {
        key: (parent, tier, text)
        for tier, (_, references, _, _) in document.tiers.items()
        for key, (parent, text, _, _) in references.items()
    }
    found = defaultdict(list)
    for parent, tier, text in dependents.values():
        for _ in document.tiers:  # no chain is longer
            parent = dependents[parent][0] if parent in dependents else parent
        if _line(text):
            found[parent].append((_line(tier), _line(text)))
    return found


def _line(text: str) -> str:
    return " ".join(text.split())
