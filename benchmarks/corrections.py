"""python -m benchmarks.corrections results/DATASET/EXPERIMENT: what corrections and a review give.

The true boxes stand in for a person who never errs. Run it in the working directory of the run.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.config.configuration import Config
from boxless.metrics.matching import is_true
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.scene_graphs.audit.sweep import quality_beside_class
from boxless.scene_graphs.corrections.review import review_queue, reviewed_precision
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.tables import LABEL_KEY, WEAK_LABELS, on_frames
from boxless.workflow.stages.report import record_files
from boxless.workflow.stages.stage import Stage

CORRECTED, DRAWS = 50, 30
REVIEWED, REVIEWS = (20, 50, 100), 1000
FIGURES = ["matches", "precision", "recall", "f1"]


def as_corrections(
    pairs: pd.DataFrame, verdict: str | np.ndarray, review: bool = False
) -> pd.DataFrame:
    named = [" | ".join(predicates) for predicates in pairs.predicates]
    rows = pairs.assign(verdict=verdict, review=review, predicates=named)
    return CORRECTIONS.concat([rows.assign(row=np.arange(len(rows)) + 2)])


def quality(records: LabelRecords, corrections: pd.DataFrame, abstains: bool) -> pd.Series:
    evidence = replace(records, corrections=corrections).applied.evidence
    pairs, labels = (
        records.decided(evidence, abstains=abstains).pairs,
        records.decisions[WEAK_LABELS.columns],
    )
    table = quality_beside_class(pairs, labels, records.truth_train, records.vocabulary, "ours")
    return table.iloc[-1][FIGURES].astype(float)


def gains(records: LabelRecords, abstains: bool) -> pd.DataFrame:
    """FIGURES once some labels are each given their true pair. Only those with candidates count."""
    truth = on_frames(records.truth_train, records.decisions)
    labels = records.labels[records.labels.reason != "no_candidate"].merge(truth[LABEL_KEY])

    def corrected(chosen: pd.DataFrame) -> pd.Series:
        return quality(records, as_corrections(truth.merge(chosen[LABEL_KEY]), "right"), abstains)

    random = pd.DataFrame(corrected(labels.sample(CORRECTED, random_state=n)) for n in range(DRAWS))
    rows = {
        "no correction": corrected(labels.head(0)),
        **{f"{CORRECTED} random, {name}": random.agg(name) for name in ("mean", "std", "max")},
        f"{CORRECTED} most doubtful": corrected(labels.nlargest(CORRECTED, "doubt")),
        f"all {len(truth)} true pairs": corrected(truth),
        "the same without predicates": quality(
            records, as_corrections(truth, "right").assign(predicates=""), abstains
        ),
    }
    return pd.DataFrame(rows).T


def coverage(records: LabelRecords, abstains: bool) -> pd.DataFrame:
    """How often the interval holds the true precision, over reviews with other seeds."""
    pairs, words = records.decided(records.evidence, abstains=abstains).pairs, records.vocabulary
    matches = on_frames(pairs[pairs.partition == "P+"], records.truth_train)
    true = is_true(matches, records.truth_train, words)
    answers = as_corrections(matches, np.where(true, "right", "wrong"), review=True)
    queues = (review_queue(matches, answers, words, seed) for seed in range(REVIEWS))
    estimates = pd.DataFrame(
        reviewed_precision(queue.assign(answer=queue.answer.head(count)))
        for queue in queues
        for count in REVIEWED
    )
    estimates["covers"] = estimates.lower.le(true.mean()) & estimates.upper.ge(true.mean())
    estimates["half_width"] = (estimates.upper - estimates.lower) / 2
    table = estimates.groupby("reviewed")[["precision", "covers", "half_width"]].mean()
    return table.assign(true_precision=true.mean())


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.corrections")
    parser.add_argument("folder", type=Path, help="results/DATASET/EXPERIMENT")
    parser.add_argument("--configfile", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    config, (dataset, name) = Config.load(options.configfile), options.folder.parts[-2:]
    experiment = config.experiment(dataset, name)
    if config.dataset(dataset).corrections:
        parser.error("it measures a run that has no corrections of its own.")
    files = record_files(Stage(config, dataset), experiment)
    records = LabelRecords.read(files, experiment.ram)
    for measure in (gains, coverage):
        table = measure(records, config.matcher(experiment.matcher).abstains)
        print(table.round(3).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
