"""Another model among a dataset's results."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.core.settings import NAME_PATTERN
from boxless.data.annotations import read_annotations
from boxless.metrics.outside_triplets import OUTSIDE_TRIPLETS, read_triplets
from boxless.metrics.recall import evaluate_listed, recall_tables
from boxless.storage.atomic import cleaning_partials
from boxless.storage.csv_files import write_csv
from boxless.tables import RESAMPLES, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.stages.exchange import OUTSIDE_FOLDER

logger = logging.getLogger(__name__)


def score_files(
    paths: Sequence[Path], config: Config, dataset: str, name: str
) -> tuple[pd.DataFrame, list[str]]:
    """Keep the files as one model for the workflow, and return its recall and notes on them."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise BoxlessError(
            f"'{name}' cannot name a folder. Give a --name of letters, digits, '_', '.' and '-'."
        )
    if name in (*config.variants, *config.experiments):
        raise BoxlessError(f"'{name}' is an experiment of boxless. Give another --name.")
    truth, vocabulary = _test_truth(config, dataset)
    triplets, notes = read_triplets(paths, truth, vocabulary)
    tables = recall_tables({0: evaluate_listed(triplets, truth, vocabulary)})
    folder = Path("results", dataset, OUTSIDE_FOLDER, name)
    stored, scores = folder / "triplets.parquet", folder / "recall.csv"
    resamples = folder / "recall_resamples.parquet"
    with cleaning_partials([stored, scores, resamples]):
        OUTSIDE_TRIPLETS.write(triplets, stored)
        write_csv(tables["recall"], scores)
        RESAMPLES.write(tables["resamples"], resamples)
    return tables["recall"], notes


def _test_truth(config: Config, dataset: str) -> tuple[pd.DataFrame, Vocabulary]:
    """Read the truth that the experiments were scored on, or else the dataset's own files."""
    folder = Path("results", dataset, "annotations")
    stored = folder / "truth_test.parquet"
    if re.fullmatch(NAME_PATTERN, dataset) and stored.is_file():
        _warn_if_stale(stored, config, dataset)
        return TRUTH.read(stored), Vocabulary.read(folder / "vocabulary.json")
    annotations = read_annotations(config.annotations(dataset))
    return annotations.truth_test, annotations.vocabulary


def _warn_if_stale(truth: Path, config: Config, dataset: str) -> None:
    if dataset not in config.values.datasets:
        return
    settings = config.annotations(dataset)
    for file in settings.format.required_files(settings.root, "root"):
        if file.path.exists() and file.path.stat().st_mtime > truth.stat().st_mtime:
            logger.warning(
                "%s has changed since %s was made, so these figures are of the earlier truth. "
                "`boxless run results/%s/summary.csv` brings both up to date.",
                *(file.path, truth, dataset),
            )
            return
