import os

import numpy as np
import pandas as pd
import pytest
import torch
from kept_work import write_shard
from pla_folders import detector_settings, vocabulary_of, write_pla_folder, write_pla_frame
from tiny_vinvl import LABELS, tiny_vinvl_settings, write_label_map

from boxless.core.errors import BoxlessError
from boxless.detection.cache import ProposalCache, read_detections
from boxless.detection.detector import Picture, ProposalSettings

CPU = torch.device("cpu")
VOCABULARY = vocabulary_of(("person", "bed", "chair", "food", "laptop", "sofa/couch"))
RECORDS = [
    {"rect": [1.5, 2, 30, 40], "conf": 0.25, "class": 3},
    {"rect": [5.0, 6, 20, 25], "conf": 0.75, "class": 1},
]
FEATURES = np.arange(10, dtype=np.float32).reshape(2, 5)


def detect(root, frame=1, **overrides):
    detector = detector_settings("imported", root=root, **overrides).load(VOCABULARY, CPU)
    return detector(Picture("a.mp4", frame, np.zeros((48, 64, 3), np.uint8)))


@pytest.mark.parametrize("class_space", ["dataset", "vinvl"])
def test_our_own_cache_imports_to_the_same_proposals(class_space, shared, tmp_path):
    paths = sorted((shared / "golden/vinvl").glob("*.png"))
    pictures = pd.DataFrame({"video": "a.mp4", "frame": [1, 89, 90], "path": map(str, paths)})
    pictures["source"] = None
    vinvl = detector_settings("vinvl", **tiny_vinvl_settings(shared, tmp_path))
    synonyms = {"bed": ["chair"], "food": ["person"]}  # so that detections have several classes
    ours, theirs = [tmp_path / "ours-0", tmp_path / "ours-1"], [tmp_path / "theirs"]
    for folder, rows in zip(ours, (pictures[:1], pictures[1:]), strict=True):
        write_shard(rows, VOCABULARY, ProposalSettings(detector=vinvl, synonyms=synonyms), folder)

    labels = LABELS if class_space == "vinvl" else None
    write_pla_folder(ours, VOCABULARY, tmp_path / "pla", pictures, labels)
    detector = detector_settings(
        "imported", root=tmp_path / "pla", class_space=class_space, label_map=vinvl.label_map
    )
    settings = ProposalSettings(detector=detector, synonyms=synonyms if labels else {})
    write_shard(pictures, VOCABULARY, settings, theirs[0])

    lost = [] if labels else ["detector_label"]
    pd.testing.assert_frame_equal(
        read_detections(theirs).drop(columns=lost),
        read_detections(ours).drop(columns=lost),
        check_exact=True,
    )
    before, after = ProposalCache(ours), ProposalCache(theirs)
    assert len(before.pairs) > 10
    pd.testing.assert_frame_equal(after.pairs, before.pairs, check_exact=True)
    rows = np.arange(len(before.pairs))
    np.testing.assert_array_equal(after.features(rows)[:2], before.features(rows)[:2])
    assert after.union_shape is None


FORMS = {
    "lists": lambda value: np.array(value).tolist(),
    "arrays": np.array,
    "arrays with a leading axis": lambda value: np.array([value]),
    "tensors": torch.tensor,
    "tensors with gradients": lambda value: torch.tensor(value).float().requires_grad_(),
}


@pytest.mark.parametrize("form", FORMS)
def test_values_may_take_any_form(form, tmp_path):
    records = [{key: FORMS[form](value) for key, value in record.items()} for record in RECORDS]
    records[0]["match_score"] = -1
    write_pla_frame(tmp_path, "a.mp4", 1, records, FEATURES)
    found = detect(tmp_path)
    assert found.boxes_xyxy.tolist() == [record["rect"] for record in RECORDS]
    assert found.confidences.tolist() == [0.25, 0.75]
    assert found.labels == ["chair", "person"]
    assert found.pool is None


@pytest.mark.parametrize("row", [list, np.float16, np.float64, torch.tensor])
def test_features_may_be_pickled_row_by_row(row, tmp_path):
    rows = np.fromiter((row(values) for values in FEATURES.tolist()), object)
    write_pla_frame(tmp_path, "a.mp4", 1, RECORDS, rows)
    torch.testing.assert_close(detect(tmp_path).features, torch.tensor(FEATURES))


@pytest.mark.parametrize("features", [[], np.empty((0, 5)), np.empty((0, 2048))])
def test_an_empty_frame_has_the_width_of_the_others(features, tmp_path):
    write_pla_frame(tmp_path, "a.mp4", 1, [], features)
    write_pla_frame(tmp_path, "b.mp4", 7, RECORDS, FEATURES)
    found = detect(tmp_path)
    assert (found.boxes_xyxy.shape, found.features.shape, found.labels) == ((0, 4), (0, 5), [])


def test_the_class_space_decides_what_a_number_means(tmp_path):
    write_pla_frame(tmp_path, "a.mp4", 1, RECORDS, FEATURES)
    label_map = write_label_map(tmp_path / "labels.json", LABELS)
    assert detect(tmp_path, class_space="vinvl", label_map=label_map).labels == ["couch", "wall"]


def test_the_datasets_classes_are_not_mapped_again():
    classes = ("person", "cup", "cup/glass/bottle", "mug")
    reached = detector_settings("imported").reached_classes(vocabulary_of(classes), {})
    assert reached == {name: (name,) for name in classes}


def first_with(**changes):
    return [RECORDS[0] | changes, RECORDS[1]]


@pytest.mark.parametrize(
    ("records", "features", "message"),
    [
        (RECORDS, FEATURES[:1], "has 2 detections in dets.npy and 1 features"),
        ([], FEATURES, "has 0 detections in dets.npy and 2 features"),
        (RECORDS, FEATURES[0], r"feat.npy has shape \[5\]"),
        (RECORDS, FEATURES * np.nan, "feat.npy has values that are not finite"),
        (first_with(rect=[1, 2, 3]), FEATURES, "dets.npy must hold.*A 'rect' is missing"),
        (np.ones((2, 6)), FEATURES, "dets.npy must hold a dictionary"),
        (first_with(conf=np.nan), FEATURES, "dets.npy has a 'conf' that is not a finite"),
        (first_with(**{"class": 807}), FEATURES, "dets.npy has class 807.*class_space"),
        (first_with(**{"class": 0}), FEATURES, "dets.npy has class 0"),
    ],
)
def test_a_faulty_frame_is_named(records, features, message, tmp_path):
    write_pla_frame(tmp_path, "a.mp4", 1, records, features)
    with pytest.raises(BoxlessError, match=f"a.mp4/000001.png.*{message}"):
        detect(tmp_path)


def test_features_of_two_widths_are_named(tmp_path):
    write_pla_frame(tmp_path, "a.mp4", 1, RECORDS, FEATURES)
    write_pla_frame(tmp_path, "a.mp4", 2, RECORDS, FEATURES[:, :3])
    with pytest.raises(BoxlessError, match=r"feat\.npy has features of width [35], and"):
        [detect(tmp_path, frame) for frame in (1, 2)]


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(BoxlessError, match="has no detections in the form VIDEO"):
        detect(tmp_path)
    folder = write_pla_frame(tmp_path, "a.mp4", 1, RECORDS, FEATURES)
    with pytest.raises(BoxlessError, match=r"a\.mp4/000089\.png is missing"):
        detect(tmp_path, frame=89)
    (folder / "dets.npy").unlink()
    with pytest.raises(BoxlessError, match=r"000001\.png/dets\.npy is missing"):
        detect(tmp_path)


@pytest.mark.parametrize("name", ["dets.npy", "feat.npy"])
def test_a_pickle_that_runs_code_is_refused_by_name(name, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = write_pla_frame(tmp_path, "a.mp4", 1, RECORDS, FEATURES)
    np.save(folder / name, [MakesAFolder()])
    with pytest.raises(BoxlessError, match=rf"{name} asks for \w+\.mkdir"):
        detect(tmp_path)
    assert not (tmp_path / "ran").exists()
