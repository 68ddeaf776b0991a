"""A study whose events are given by hand, with no video and no model."""

from types import SimpleNamespace

from boxless.reports.study import Study
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.results import Options
from boxless.scene_graphs.prediction.sources import Source
from boxless.scene_graphs.prediction.totals import Clip
from boxless.vocabulary import Vocabulary, sentence

HOLDING, SITTING = ("person", "holding", "cup"), ("person", "sitting_on", "chair")
FALLING, UNLABELLED = ("person", "falling", ""), ("person", "holding", "chair")
VOCABULARY = Vocabulary.of_triplets([HOLDING, SITTING, FALLING])


def event(words, start, end, track=1):
    subject, predicate, object_ = words
    text = sentence(*words).replace("_", " ")
    return Event(subject, track, predicate, object_, 9, start, end, 0.5, text)


def clip(out, name, duration=0, *events, **others):
    file = out / name
    return Clip(
        Source(file, file.with_suffix(""), file.relative_to(out)), duration, events, **others
    )


def write_study(out, clips, vocabulary=VOCABULARY):
    options = Options(0.5, 0.3, top=None, overlay=True)
    study = Study(SimpleNamespace(vocabulary=vocabulary), out, options)
    study.clips += clips
    return study.write()
