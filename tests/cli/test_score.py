import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boxless.cli import score
from boxless.config.configuration import Config
from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.formats.action_genome import VOCABULARY
from boxless.metrics.comparison import read_resamples
from boxless.metrics.outside_triplets import read_triplets
from boxless.metrics.recall import evaluate, evaluate_listed
from boxless.storage.csv_files import read_result_csv
from boxless.tables import PREDICTIONS, TRUTH
from boxless.workflow.stages.tables import Comparison, Summary

BOXES = [*SUBJECT_BOX, *OBJECT_BOX]
HEADER = ",".join(["video,frame,subject,predicate,object,score", *BOXES])
SITTING = "a.mp4,1,person,sitting_on,chair,0.5,0,0,50,90,20,40,70,99"


def pair(frame, name, shift=0, **more):
    boxes = dict(zip(BOXES, [0, 0, 50, 90, 20 + shift, 40, 70 + shift, 99], strict=True))
    classes = {"subject_class": "person", "object_class": name}
    return {"video": "a.mp4", "frame": frame, **classes, **boxes, **more}


TRUE = TRUTH.from_rows(
    [
        pair(1, "chair", label=0, predicates=["looking_at", "beneath", "sitting_on", "touching"]),
        pair(2, "sofa/couch", label=0, predicates=["unsure", "behind", "lying_on"]),
    ]
)


def read(tmp_path, *lines):
    (tmp_path / "p.csv").write_text("\n".join(lines), encoding="utf-8")
    return read_triplets([tmp_path / "p.csv"], TRUE, VOCABULARY)


def recalls(triplets):
    return evaluate_listed(triplets, TRUE, VOCABULARY).recall.query("k == 10")["recall"].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_a_full_list_scores_as_our_own_models_do(tmp_path, seed):
    random = np.random.default_rng(seed)
    sure = {"subject": 0, "subject_confidence": 1, "object_confidence": 1}
    predictions = PREDICTIONS.from_rows(
        pair(frame, name, 4 * n, object=n, probabilities=random.random(26), **sure)
        for frame in (1, 2)
        for n, name in enumerate(["chair", "sofa/couch", "bed"] * 3)
    )
    listed = predictions.assign(
        subject=predictions["subject_class"],
        object=predictions["object_class"],
        score=predictions["probabilities"],
        predicate=[VOCABULARY.predicates] * len(predictions),
    ).explode(["score", "predicate"])
    listed.astype({"score": float}).to_parquet(tmp_path / "p.parquet")
    triplets, notes = read_triplets([tmp_path / "p.parquet"], TRUE, VOCABULARY)
    own = evaluate(predictions, TRUE, VOCABULARY).recall.query("constraint != 'semi'")
    outside = evaluate_listed(triplets, TRUE, VOCABULARY).recall[own.columns]
    pd.testing.assert_frame_equal(outside, own.reset_index(drop=True))
    assert own["recall"].nunique() > 2
    assert notes == []

    before = listed.copy()  # with a repeated index, and scores of no numeric type
    from_python = evaluate(listed, TRUE, VOCABULARY).recall[own.columns]
    pd.testing.assert_frame_equal(from_python, outside)
    pd.testing.assert_frame_equal(listed, before)


def as_typed():
    return pd.read_csv(io.StringIO(f"{HEADER}\n{SITTING}\n{SITTING.replace(',1,', ',9,')}"))


@pytest.mark.parametrize(
    "reshaped",
    [
        lambda rows: rows,
        lambda rows: rows.astype("category"),
        lambda rows: rows.astype("str"),
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.rename(columns=lambda name: name.replace("_", " ").title()),
        lambda rows: rows.assign(video="clips/a.mp4", predicate="Sitting on").set_axis(["x", "x"]),
        lambda rows: rows.join(pd.Series([[1], [2]], name=0)),
    ],
)
def test_a_dataframe_scores_as_its_file_does_with_the_same_notes(tmp_path, caplog, reshaped):
    triplets, notes = read(tmp_path, as_typed().to_csv(index=False))
    scored = evaluate(reshaped(as_typed()), TRUE, VOCABULARY).recall
    assert scored.query("k == 10")["recall"].tolist() == recalls(triplets) == [12.5, 12.5]
    assert caplog.messages[-2:] == notes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predicate": ["touching", "sitting"]}, "row 1: the dataset has no predicate 'sitting'"),
        ({"score": pd.array([None, 1], "Float64")}, "row 0: score .* is not a number"),
        ({"object": ["chair", None]}, "row 1: it has no object"),
    ],
)
def test_a_dataframes_fault_is_named_by_its_position(change, message):
    with pytest.raises(BoxlessError, match=f"The DataFrame, {message}"):
        evaluate(as_typed().assign(**change).set_axis([7, 7]), TRUE, VOCABULARY)


def test_only_listed_triplets_count_and_the_rest_is_noted(tmp_path):
    touching = SITTING.replace("sitting_on,chair,0.5", "touching,chair,-3")
    triplets, notes = read(tmp_path, HEADER, SITTING, touching, SITTING.replace("a.mp4", "b.mp4"))
    assert recalls(triplets) == [12.5, 25]
    assert "1, such as frame 1 of b.mp4" in notes[0]
    assert "1 of 2, such as frame 2 of a.mp4" in notes[1]


def test_a_reversed_triplet_may_start_at_the_object(tmp_path):
    triplets, _ = read(tmp_path, HEADER, "a.mp4,1,chair,beneath,person,1,20,40,70,99,0,0,50,90")
    assert recalls(triplets) == [12.5, 12.5]


def test_a_spreadsheets_file_equals_a_clean_one(tmp_path):
    header = HEADER.upper().replace(",", ";").replace("_", " ")
    row = "videos\\A; 1 ;Person;Sitting On;chair;0,5;0;0;50;90;20;40;70;99,0"
    messy, _ = read(tmp_path, "\ufeffMy model", "", header + ";note", ";;", row + ";fine", "")
    pd.testing.assert_frame_equal(messy, read(tmp_path, HEADER, SITTING)[0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("score", "strength", "no column score"),
        ("sitting_on", "siting_on", "row 2: .* predicate 'siting_on'. Did you mean 'sitting_on'"),
        ("0.5", "nan", "row 2: score 'nan' is not a number"),
        ("chair", "", "row 2: it has no object"),
        ("mp4,1", "mp4,0", "row 2: the frame"),
        ("70,99", "10,99", "row 2: the object's box .* not a width"),
        ("70,99", '"1,250",99', "row 2: object_x2 '1,250' is ambiguous"),
        ("70,99", "70,99,5", "row 2: it has more cells"),
        ("50,90,20,40,70,99", "1,1,0,0,1,1", "fractions"),
        ("a.mp4", "b.mp4", "No prediction is on a test frame"),
        (SITTING, "", "no rows"),
    ],
)
def test_faults_name_row_and_cause(tmp_path, old, new, message):
    with pytest.raises(BoxlessError, match=message):
        read(tmp_path, f"{HEADER}\n{SITTING}".replace(old, new))


def test_a_thousands_point_beside_decimal_commas_is_not_read_as_a_decimal(tmp_path):
    text = f"{HEADER}\n{SITTING}".replace(",", ";").replace(";20;", ";1.020;")
    assert read(tmp_path, text)[0].object_x1.tolist() == pytest.approx([1.02])
    with pytest.raises(BoxlessError, match=r"row 2: object_x1 '1\.020' is ambiguous"):
        read(tmp_path, text.replace("0.5", "0,5"))


def test_the_command_stores_what_the_summary_takes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TRUTH.write(TRUE, Path("results/ag/annotations/truth_test.parquet"))
    VOCABULARY.write(Path("results/ag/annotations/vocabulary.json"))
    Path("rlip.csv").write_text(f"{HEADER}\n{SITTING}")
    score([Path("rlip.csv")], "ag")
    assert "12.5" in capsys.readouterr().out
    [stored] = Summary(Config.load(), "ag").inputs()["outside"]
    assert stored == Path("results/ag/outside/rlip/recall.csv")
    assert set(read_result_csv(stored)["recall"]) == {12.5}
    [resamples] = read_resamples(
        Comparison(Config.load(), "ag").inputs()["resamples"][-1:]
    ).values()
    assert set(resamples["value"]) == {12.5}
    for name in ("../up", "sttran_full"):
        with pytest.raises(BoxlessError, match="--name"):
            score([Path("rlip.csv")], "ag", name)
