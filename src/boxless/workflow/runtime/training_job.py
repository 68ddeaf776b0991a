"""What the teacher's and the student's scripts share."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from boxless.data.media.cuts import shots_of
from boxless.detection.cache import ProposalCache, read_pairs
from boxless.scene_graphs.models.class_embeddings import CLASS_EMBEDDINGS
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.storage import require_same_revisions, save_model
from boxless.scene_graphs.settings import Recipe, WordsSettings
from boxless.scene_graphs.training.correcting import Answers, choose_correction
from boxless.scene_graphs.training.fine_tuning import stored_start
from boxless.scene_graphs.training.stages import Holdout, Trained, Trainer
from boxless.scene_graphs.words.model import WordsModel
from boxless.scene_graphs.words.sentences import SENTENCES
from boxless.storage.csv_files import write_csv
from boxless.storage.digests import digest_of
from boxless.tables import FRAMES, PICTURES, REJECTIONS, TRUTH, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import Job
from boxless.workflow.runtime.proposals_job import proposal_settings


def added_digest(job: Job) -> str:
    """An empty shard counts as none, so that corrections which change nothing train nothing."""
    filled = [shard for shard in job.input.added if len(read_pairs([shard]))]
    return digest_of(*map(job.store.digest, filled))


def trainer_of(job: Job) -> Trainer:
    embeddings, recipe = job.input.embeddings, Recipe(**job.settings["recipe"])
    init, proposals = recipe.training.init, proposal_settings(job, job.settings["proposals"])
    if init:
        require_same_revisions(init, proposals.detector)
    return Trainer(
        recipe=recipe,
        cache=ProposalCache(job.input.proposals, job.input.added),
        vocabulary=Vocabulary.read(job.input.vocabulary),
        class_embeddings=CLASS_EMBEDDINGS.read(embeddings) if embeddings else None,
        device=job.device,
        progress=job.progress,
        start=stored_start(init, proposals) if init else None,
        holdout=_holdout(*job.input.holdout) if job.input.holdout else None,
    )


def _holdout(frames: Path, truth: Path) -> Holdout | None:
    boxed = TRUTH.read(truth)
    return Holdout(FRAMES.read(frames), boxed) if len(boxed) else None


def words_of(job: Job) -> WordsModel:
    settings, vocabulary = WordsSettings(**job.settings["words"]), job.input.vocabulary
    return WordsModel(settings, Vocabulary.read(vocabulary), SENTENCES.read(job.input.sentences))


def corrected_words(
    job: Job, trainer: Trainer, pairs: pd.DataFrame, teacher: RelationNetwork | None
) -> WordsModel:
    """Give the words, with as much of the network's correction as held-out videos support."""
    tables = zip((FRAMES, WEAK_LABELS, REJECTIONS), job.input.answers, strict=True)
    answers, words = Answers(*(table.read(file) for table, file in tables)), words_of(job)
    frames = answers.frames.assign(shot=shots_of(answers.frames, PICTURES.read(job.input.pictures)))
    predict = partial(words.predict_stored, shards=job.input.views, frames=frames)
    return replace(words, correction=choose_correction(trainer, pairs, teacher, answers, predict))


def save_outputs(job: Job, trained: Trained, words: WordsModel | None = None) -> None:
    proposals = proposal_settings(job, job.settings["proposals"])
    save_model(trained.model, proposals, job.output.model, words)
    write_csv(trained.losses, job.output.losses)
