from itertools import zip_longest

from boxless.data.media.cuts import shots_of
from boxless.metrics.timing import match_events, timed_frames, timing, timing_over_seeds
from boxless.scene_graphs.prediction.stored import stored_events
from boxless.scene_graphs.words.model import WordsModel
from boxless.storage.csv_files import write_csv
from boxless.tables import FOUND_EVENTS, FRAMES, PICTURES, PREDICTIONS, RESAMPLES, TRUE_SPANS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    frames = timed_frames(FRAMES.read(job.input.frames))
    frames["shot"] = shots_of(frames, PICTURES.read(job.input.pictures))
    spans, vocabulary = TRUE_SPANS.read(job.input.true_spans), Vocabulary.read(job.input.vocabulary)
    tables, found, resamples = [], [], []
    for file, model in zip_longest(job.input.predictions, job.input.words):
        predictions, words = PREDICTIONS.read(file), model and WordsModel.read(model)
        events = stored_events(predictions, frames, job.input.proposals, vocabulary, words)
        found.append(match_events(events, spans))
        table, resampled = timing(predictions, found[-1], frames, spans, vocabulary)
        tables.append(table)
        resamples.append(resampled)
    write_csv(timing_over_seeds(tables), job.output.table)
    FOUND_EVENTS.write(found[0], job.output.events)
    RESAMPLES.write(RESAMPLES.concat(resamples), job.output.resamples)
