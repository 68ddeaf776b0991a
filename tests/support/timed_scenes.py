"""Small spans, events and frames for the tests of timing."""

from boxless.tables import FOUND_EVENTS, FRAMES, TRUE_SPANS


def span(start, end, **changes):
    """A row that suits TRUE_SPANS and FOUND_EVENTS alike."""
    words = {"subject_class": "person", "predicate": "hold", "object_class": "cup"}
    return {"video": "v", **words, "start": start, "end": end, "score": 0.5, **changes}


def spans(*rows):
    return TRUE_SPANS.from_rows(rows)


def events(*rows):
    return FOUND_EVENTS.from_rows(rows)


def frames(count, video="v"):
    """Test frames that lie a second apart."""
    shared = {"video": video, "split": "test", "duration": count}
    return FRAMES.from_rows(shared | {"frame": n + 1, "time": n} for n in range(count))
