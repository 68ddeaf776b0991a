import pandas as pd
import pytest
from audited_results import FORMULA, SCRIPT, THRESHOLDS, WORDS, crowded_scene, records_of, scene
from PIL import Image
from scored_scenes import pair

from boxless.metrics.label_quality import COLUMNS
from boxless.reports.plots import plot_sweep
from boxless.scene_graphs.audit.breakdown import precision_breakdown
from boxless.scene_graphs.audit.sweep import baselines, quality_beside_class, threshold_sweep
from boxless.scene_graphs.labels.decision import Assignment
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.csv_files import write_csv
from boxless.tables import PAIRS, TRAINING_PAIRS, TRUTH


def sweep_of(made, thresholds=THRESHOLDS, words=WORDS, abstains=False):
    matching = Assignment(made.evidence, abstains=abstains)
    return threshold_sweep(matching, made.pairs, made.labels, made.truth, words, thresholds, "m")


def breakdown_of(made, training_pairs=None):
    records = records_of(made)
    if training_pairs is None:
        training_pairs = labelled_training_pairs(records.partition)
    return precision_breakdown(
        records.decisions, records.partition, training_pairs, made.pairs, made.truth, WORDS
    )


@pytest.mark.parametrize(("subjects", "abstains"), [(1, False), (2, False), (2, True)])
def test_rows_equal_the_quality_of_a_real_partition(subjects, abstains):
    made, words = crowded_scene(0, 40), WORDS.model_copy(update={"max_subjects": subjects})
    configured = Thresholds(tau_r=0.35, tau_gs=0.7)
    sweep = sweep_of(made, configured, words, abstains)
    assert len(sweep) == 11 * 10
    assert sweep[sweep.configured][["tau_r", "tau_gs"]].to_numpy().tolist() == [[0.35, 0.7]]
    for row in [*sweep.index[sweep.configured], 0, 72]:
        thresholds = Thresholds(tau_r=sweep.tau_r[row], tau_gs=sweep.tau_gs[row])
        partition = partition_by_evidence(
            made.pairs, made.labels, made.evidence, thresholds, abstains=abstains
        )
        quality = quality_beside_class(partition.pairs, made.labels, made.truth, words, "m")
        assert sweep.loc[row, COLUMNS].tolist() == quality.iloc[-1].tolist()
    plain = baselines(made.pairs, made.labels, made.truth, words)
    assert plain.iloc[0].tolist() == quality.iloc[0].tolist()


def test_the_most_confident_baseline_takes_one_pair_a_label():
    made = scene()
    row = baselines(made.pairs, made.labels, made.truth, WORDS).iloc[1]
    assert (row.matcher, row.matches, row.true_positives) == ("most_confident", 4, 1)


def test_without_truth_the_sweep_and_its_plot_still_give_matches(tmp_path):
    made = scene(boxes=False)
    sweep = sweep_of(made)
    assert sweep.matches.tolist() == sweep_of(scene()).matches.tolist()
    assert sweep[["precision", "recall", "f1"]].isna().all(axis=None)
    plot_sweep(sweep, baselines(made.pairs, made.labels, made.truth, WORDS), tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as plot:
        assert plot.width < 2 * plot.height  # one panel of the four
    assert breakdown_of(made)[["labels_detected", "true_positives"]].isna().all(axis=None)


def test_a_detector_that_found_nothing_gives_no_matches():
    made = scene()
    made.pairs, made.evidence = made.pairs.head(0), made.evidence.head(0)
    assert sweep_of(made)[["matches", "recall"]].eq(0).all(axis=None)
    assert baselines(made.pairs, made.labels, made.truth, WORDS).matches.tolist() == [0, 0]
    reasons = breakdown_of(made).query("by == 'reason'")
    assert reasons[["name", "labels", "matches"]].to_numpy().tolist() == [["no_candidate", 5, 0]]


def test_breakdown_by_reason_class_and_predicate(tmp_path):
    breakdown = breakdown_of(scene())
    rows = breakdown.set_index(["by", "name"])
    counts = rows[["labels", "labels_detected", "matches"]]
    assert counts.loc["reason"].T.to_dict("list") == {
        "grounded": [2, 2, 2],
        "fell_back_to_class": [1, 1, 2],
        "no_candidate": [1, 0, 0],
        "rejected": [1, 1, 0],
    }
    by_class = rows.precision["object_class"].dropna().to_dict()
    assert by_class == {"cup": 1, SCRIPT: 0, FORMULA: 0.5}
    assert rows.precision["predicate", "hold"] == pytest.approx(2 / 3)
    write_csv(breakdown.astype(object), tmp_path / "b.csv")
    assert "object_class,'=1+1,1,1,2,2,1,0.5" in (tmp_path / "b.csv").read_text()


def test_precision_by_distance_checks_only_frames_with_truth():
    made = scene()
    carried = [
        pair(video="right.mp4", frame=frame, object=1, label=0, positive=True, offset=offset)
        for frame, offset in [(2, -1), (3, 1), (4, 1), (5, 2)]
    ]
    elsewhere = carried[1] | {"object_x1": 200, "object_x2": 220}
    made.pairs = PAIRS.concat([made.pairs, PAIRS.from_rows(carried)])
    made.truth = pd.concat([made.truth, TRUTH.from_rows([carried[0], elsewhere])])
    rows = breakdown_of(made, TRAINING_PAIRS.from_rows(carried)).set_index(["by", "name"])
    near, far = rows.loc["distance", "1"], rows.loc["distance", "2"]
    assert (near.matches, near.checked_matches, near.precision) == (3, 2, 0.5)
    assert far.matches == 1
    assert pd.isna(far.precision)
