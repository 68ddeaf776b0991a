"""The page of a study: the totals of every clip, each of which leads to its moments."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from boxless.reports.page.writing import template
from boxless.scene_graphs.prediction.sources import StudyFiles
from boxless.scene_graphs.prediction.totals import Clip, figures
from boxless.storage.atomic import write_text
from boxless.vocabulary import Words


def write_index(clips: Sequence[Clip], triplets: Mapping[Words, str], files: StudyFiles) -> None:
    """`triplets` has the text of each. The page holds only the totals that are not zero."""
    places = {words: place for place, words in enumerate(triplets)}
    page = template("index.html").render(
        files=files,
        is_draft=any(clip.is_draft for clip in clips),
        failed=[clip for clip in clips if clip.fault],
        data={
            "triplets": list(triplets.values()),
            "clips": [_clip(clip, places, files) for clip in clips],
        },
    )
    write_text(page, files.page)


def _clip(clip: Clip, places: Mapping[Words, int], files: StudyFiles) -> dict[str, Any]:
    if clip.fault:
        return {"name": clip.source.name, "fault": clip.fault, "found": []}
    found = [
        {name: round(value, 6) for name, value in figures(bouts, clip.duration).items()}
        | {"triplet": places[words], "starts": [start for start, _ in bouts]}
        for words, bouts in sorted(clip.bouts().items())
    ]
    link = quote(bytes(clip.source.page.relative_to(files.page.parent)))
    return {"name": clip.source.name, "link": link, "found": found}
