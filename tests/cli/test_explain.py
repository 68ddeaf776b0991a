from dataclasses import replace
from pathlib import Path

import pytest
from audited_results import FORMULA, SCRIPT, WORDS, crowded_scene, records_of, scene, write_results
from PIL import Image
from scored_scenes import LEFT, pair

from boxless.cli.explain import explain
from boxless.core.errors import BoxlessError
from boxless.scene_graphs.audit.accounts import accounts_of
from boxless.scene_graphs.labels.supervised import partition_by_truth
from boxless.tables import EVIDENCE, PAIRS, TRUTH, WEAK_LABELS

pytestmark = pytest.mark.slow


def accounts_by_video(records):
    return {account.video: account for account in accounts_of(records.labels, records)}


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results()


def test_each_label_gets_its_verdict_and_reason():
    accounts = accounts_by_video(records_of(scene()))
    assert {video: (a.verdict, a.reason) for video, a in accounts.items()} == {
        "right.mp4": ("right", "grounded"),
        "wrong.mp4": ("wrong", "grounded"),
        "unsure.mp4": ("wrong", "fell_back_to_class"),
        "missed.mp4": ("missed", "rejected"),
        "empty.mp4": ("undetected", "no_candidate"),
    }
    assert "best score 0.1999 is below τ_gs = 0.2" in accounts["missed.mp4"].decision
    assert [c.fate for c in accounts["right.mp4"].candidates] == ["taken", "below τ_gs"]


def test_an_abstention_ignores_its_candidates():
    account = accounts_by_video(records_of(scene(), abstains=True))["unsure.mp4"]
    assert (account.verdict, account.reason) == ("missed", "abstained")
    assert [c.fate for c in account.candidates] == ["ignored", "ignored"]


def test_a_detection_repeated_under_another_class_is_not_drawn():
    marks = accounts_by_video(records_of(scene()))["right.mp4"].drawn_boxes
    assert [(mark.style, mark.detection) for mark in marks] == [
        ("other_object", 2),
        ("subject", 0),
        ("object", 1),
        ("truth", None),  # the subject is judged, as the object is
        ("truth", None),
    ]


def test_in_a_crowd_only_the_leading_and_the_true_boxes_stand_out():
    made = scene()
    crowd = [pair(LEFT, object=n, label=0, reliability=1, score=1 / n) for n in range(1, 9)]
    crowd.append(pair(object=9, label=0, reliability=1, score=0))
    made.labels, made.truth = WEAK_LABELS.from_rows(crowd[-1:]), TRUTH.from_rows(crowd[-1:])
    made.pairs, made.evidence = PAIRS.from_rows(crowd), EVIDENCE.from_rows(crowd)
    marks = accounts_by_video(records_of(made))["v"].drawn_boxes
    assert [mark.detection for mark in marks if mark.faint] == [7, 8]


def test_a_label_that_loses_its_pair_names_the_winner():
    made = scene()
    labels = [pair(label=0), pair(LEFT, label=1)]
    made.labels, made.truth = WEAK_LABELS.from_rows(labels), TRUTH.from_rows(labels)
    made.pairs = PAIRS.from_rows([pair(object=1)])
    made.evidence = EVIDENCE.from_rows(
        pair(object=1, label=label, reliability=1, score=0.5 + label / 4) for label in (0, 1)
    )
    records = records_of(made)
    loser, winner = accounts_of(records.labels, records)
    assert loser.candidates[0].fate == "went to label 1"
    assert "other labels" in loser.decision
    assert "another label's" in winner.judgement


def test_accounts_agree_with_the_decisions():
    records = records_of(crowded_scene(1, 30))
    accounts = list(accounts_of(records.labels, records))
    taken = [sum(candidate.taken for candidate in account.candidates) for account in accounts]
    assert taken == records.decisions.matches.tolist()
    assert [account.verdict == "unchecked" for account in accounts] == [True] * 4 + [False] * 56


def test_a_supervised_experiment_is_explained_without_evidence():
    made = scene()
    pairs, labels = partition_by_truth(made.pairs, made.truth, WORDS)
    records = replace(
        records_of(made), partition=pairs, decisions=labels, evidence=EVIDENCE.from_rows()
    )
    account = accounts_by_video(records)["wrong.mp4"]
    assert (account.verdict, account.reason) == ("right", "true_box")


@pytest.mark.usefixtures("results")
def test_explain_prints_the_account_and_draws_each_attention_map(capsys):
    explain("mine", "WRONG")
    printed = capsys.readouterr().out
    assert f"wrong.mp4, frame 1, label 0: person – watch – {SCRIPT}" in printed
    assert f'prompt: "{SCRIPT}." (object)' in printed
    explain("mine", "empty.mp4", 1, out=Path("out/dollars.png"))
    with Image.open("wrong-1.png") as two_maps, Image.open("out/dollars.png") as no_map:
        assert two_maps.width == 2 * no_map.width


@pytest.mark.usefixtures("results")
def test_an_unreadable_frame_is_explained_without_a_picture(capsys):
    explain("mine", "missed")
    assert "There is no picture" in capsys.readouterr().out
    assert not Path("missed-1.png").exists()


@pytest.mark.usefixtures("results")
def test_mistakes_in_the_command_are_named():
    Path("strict.yaml").write_text("ram: {tau_gs: 0.9}")
    for arguments, message in [
        ({"dataset": "mien"}, "Did you mean 'mine'"),
        ({"video": "rihgt.mp4"}, "Did you mean 'right.mp4'"),
        ({"video": f"../{FORMULA}"}, "No training video"),
        ({"frame": 0}, "Frame 0 has no labels. Those of right.mp4 are on: 1."),
        ({"label": 3}, "no label 3. It has: 0."),
        ({"experiment": "sttran_ram"}, "boxless run results/mine/sttran_ram/partition.parquet"),
        ({"configfile": [Path("strict.yaml")]}, "made with other settings"),
        ({"out": Path("config.yaml")}, "must be a .png"),
    ]:
        with pytest.raises(BoxlessError, match=message):
            explain(**{"dataset": "mine", "video": "right"} | arguments)
