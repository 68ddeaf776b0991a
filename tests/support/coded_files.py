"""Files in the layouts of BORIS and ELAN, written by hand. Each video lasts 12 s."""

from xml.sax.saxutils import escape, quoteattr

from annotation_files import records
from video_files import grey_ramp, write_video

from boxless.data.formats.table import LabelTable

OBSERVATION = "Observation id,Observation date,Description,Observation type,Source,Time offset (s)"
AGGREGATED = (
    f"{OBSERVATION},Coding duration,Media duration (s),FPS (frame/s),Subject,"
    "Observation duration by subject by observation,Behavior,Behavioral category,Modifier #1,"
    "Behavior type,Start (s),Stop (s),Duration (s),Media file name,Image index start,"
    "Image index stop,Image file path start,Image file path stop,Comment start,Comment stop"
)
TABULAR = (
    f"{OBSERVATION},Observation duration,Media duration (s),FPS,Subject,Behavior,"
    "Behavioral category,Modifier #1,Behavior type,Time,Media file name,Image index,"
    "Image file path,Comment"
)
OLD_AGGREGATED = (
    "Observation id,Observation date,Description,Media file,Total length,FPS,Subject,Behavior,"
    "Behavioral category,Modifiers,Behavior type,Start (s),Stop (s),Duration (s),Comment start"
)
OLD_TABULAR = (
    "Time,Media file path,Total length,FPS,Subject,Behavior,Behavioral category,Modifier 1,"
    "Comment,Status"
)
THERE = "C:/Users/coder/My study/"


def with_videos(root, *names):
    for place, name in enumerate(names or ("a.mp4", "b.mp4")):
        write_video(root / name, grey_ramp(120 + place)[place:])  # none is another's copy
    return root


def spans_of(root):
    columns = "video", "subject_class", "predicate", "object_class", "start", "end"
    return sorted(records(LabelTable().read(root).spans.table, *columns))


def _observation(videos, offset):
    files = videos.split(";")
    source = "player #1:" + ";".join(THERE + name for name in files)
    lengths = ";".join(["12.000"] * len(files))
    return [videos, "2024-05-01 10:00:00", "", "Media file", source, offset, 8.5, lengths, 10.0]


def _edges(events):
    edges = [(event[4], "POINT", event) for event in events if event[4] == event[5]]
    for place, status in ((5, "STOP"), (4, "START")):
        edges += [(event[place], status, event) for event in events if event[4] != event[5]]
    return sorted(edges, key=lambda edge: (edge[2][0], edge[0]))


def aggregated(events, offset=0):
    """An event is its videos, subject, behaviour, modifier, start and stop."""
    rows = [AGGREGATED.split(",")]
    for videos, subject, behaviour, modifier, start, stop in events:
        kind, duration = ("STATE", float(stop - start)) if stop != start else ("POINT", "NA")
        words = [subject, 6.0, behaviour, "Not defined", modifier, kind]
        times = [float(start + offset), float(stop + offset), duration]
        file = THERE + videos.split(";")[int(start // 12)]
        rows.append([*_observation(videos, offset), *words, *times, file, *["NA"] * 4, "", ""])
    return rows


def tabular(events, offset=0):
    rows = [TABULAR.split(",")]
    for time, status, (videos, subject, behaviour, modifier, *_) in _edges(events):
        words = [subject, behaviour, "", modifier, status, float(time + offset)]
        file = THERE + videos.split(";")[int(time // 12)]
        rows.append([*_observation(videos, offset), *words, file, 1, "NA", ""])
    return rows


def old_aggregated(events, total=12.0):
    rows = [OLD_AGGREGATED.split(",")]
    for video, subject, behaviour, modifier, start, stop in events:
        words = [subject, behaviour, "", modifier, "STATE" if stop != start else "POINT"]
        times = [float(start), float(stop), float(stop - start)]
        rows.append([video, "2019-02-26", "", THERE + video, total, 10.0, *words, *times, ""])
    return rows


def old_tabular(events, offset=0):
    """The events are those of one observation."""
    video = THERE + events[0][0]
    rows = [["Observation id", events[0][0]], [], ["Media file(s)"], [], ["Player #1", video], []]
    rows += [["Time offset (s)", float(offset)], [], OLD_TABULAR.split(",")]
    for time, status, (_, subject, behaviour, modifier, *_) in _edges(events):
        words = [subject, behaviour, "", modifier, "", status]
        rows.append([float(time + offset), video, 12.0, 10.0, *words])
    return rows


def eaf(tiers, *links, participants=None, dependents=None):
    """`tiers` has each one's (text, start, end). `dependents` has (text, the parent's number)."""
    slots, body, parent_tier = [], [], next(iter(tiers))
    for tier, annotations in tiers.items():
        participant = quoteattr((participants or {}).get(tier, ""))
        body.append(f'<TIER LINGUISTIC_TYPE_REF="t" PARTICIPANT={participant} TIER_ID="{tier}">')
        for text, *times in annotations:
            slots += ["" if time is None else f'TIME_VALUE="{time * 1000:.0f}"' for time in times]
            body.append(
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{len(slots) // 2}" '
                f'TIME_SLOT_REF1="ts{len(slots) - 1}" TIME_SLOT_REF2="ts{len(slots)}">'
                f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
                "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            )
        body.append("</TIER>")
    for tier, annotations in (dependents or {}).items():
        body.append(f'<TIER LINGUISTIC_TYPE_REF="r" PARENT_REF="{parent_tier}" TIER_ID="{tier}">')
        for text, parent in annotations:
            body.append(
                f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{100 + len(body)}" '
                f'ANNOTATION_REF="a{parent}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>'
                "</REF_ANNOTATION></ANNOTATION>"
            )
        body.append("</TIER>")
    return "\n".join(
        [
            '<?xml version="1.0" encoding="UTF-8"?>',
            '<ANNOTATION_DOCUMENT AUTHOR="" DATE="2024-05-01T10:00:00Z" FORMAT="3.0" VERSION="3.0"',
            ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"',
            ' xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">',
            '<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">',
            *(f'<MEDIA_DESCRIPTOR MIME_TYPE="video/mp4" {link}/>' for link in links),
            "</HEADER><TIME_ORDER>",
            *(f'<TIME_SLOT TIME_SLOT_ID="ts{n}" {time}/>' for n, time in enumerate(slots, 1)),
            "</TIME_ORDER>",
            *body,
            "</ANNOTATION_DOCUMENT>",
        ]
    )
