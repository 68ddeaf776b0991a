import json
from pathlib import Path

import numpy as np
import pytest
from annotation_files import read, records
from decoded_frames import extract_frames
from vidor_stand_ins import GREY, build_vidhoi

from boxless.core.boxes import object_boxes, subject_boxes
from boxless.data.formats.vidhoi import CLASSES, PREDICATES
from boxless.data.media.pictures import read_picture

CATEGORIES = ["adult", "baby", "dog"]
RELATIONS = [  # subject, predicate, object, first frame from 0, end
    (1, "watch", 2, 14, 15),
    (0, "hold", 1, 0, 100),
    (0, "watch", 1, 44, 74),
    (0, "pat", 2, 15, 44),
    (2, "watch", 0, 0, 100),
]


def box(track, index):
    return {"xmin": index, "ymin": track, "xmax": 200, "ymax": 200}


def write_vidor(root, fps=29.97):
    for split, name in (("training", "1"), ("validation", "2")):
        content = {
            "video_path": f"0007/{name}.mp4",
            "fps": fps,
            "subject/objects": [{"tid": t, "category": c} for t, c in enumerate(CATEGORIES)],
            "trajectories": [[{"tid": t, "bbox": box(t, i)} for t in range(3)] for i in range(100)],
            "relation_instances": [
                {"subject_tid": s, "predicate": p, "object_tid": o, "begin_fid": b, "end_fid": e}
                for s, p, o, b, e in RELATIONS
            ],
        }
        (root / split / "0007").mkdir(parents=True)
        (root / split / f"0007/{name}.json").write_text(json.dumps(content))
    return root


def test_relations_of_people_are_read_on_keyframes(tmp_path):
    annotations = read("vidhoi", write_vidor(tmp_path))
    assert records(
        annotations.truth_train, "frame", "subject_x1", "object_class", "predicates"
    ) == [
        (15, 14, "person", ["hold"]),
        (15, 14, "dog", ["watch"]),
        (45, 44, "person", ["watch", "hold"]),
        (75, 74, "person", ["hold"]),
    ]
    assert annotations.weak_labels.frame.tolist() == [45]
    assert records(annotations.exclusions.query("video == '1.mp4'"), "label", "reason") == [
        ("dog watch person", "the subject is not a person"),
        ("person pat dog", "between keyframes"),
    ]


@pytest.mark.parametrize("fps", [23.976, 25])
def test_slower_videos_have_a_keyframe_in_24(tmp_path, fps):
    frames = read("vidhoi", write_vidor(tmp_path, fps)).frames
    assert frames.query("split == 'test'").frame.tolist() == [12, 36, 60, 84]


def test_frame_annotations_give_the_same_tables_as_vidor(tmp_path):
    triplets = [(75, 0, "hold", 1), (45, 0, "hold", 1), (45, 0, "watch", 1)]
    triplets += [(15, 1, "watch", 2), (15, 0, "hold", 1)]
    for split, name in (("train", "1"), ("val", "2")):
        content = [
            {
                "video_folder": "0007",
                "video_id": name,
                "frame_id": f"{frame:06d}",
                "person_id": subject,
                "object_id": other,
                "person_box": box(subject, frame - 1),
                "object_box": box(other, frame - 1),
                "object_class": 20 if other == 2 else 0,
                "action_class": {"watch": 1, "hold": 9}[predicate],
            }
            for frame, subject, predicate, other in triplets
        ]
        (tmp_path / f"{split}_frame_annots.json").write_text(json.dumps(content))
    ours, vidor = read("vidhoi", tmp_path), read("vidhoi", write_vidor(tmp_path / "vidor"))
    for table in ("frames", "weak_labels", "truth_train", "truth_test"):
        assert records(getattr(ours, table)) == records(getattr(vidor, table))


def test_the_words_are_in_the_releases_order(shared):
    names = json.loads((shared / "data/vidor-annotations/vidhoi_classes.json").read_bytes())
    assert names == {"vidhoi_objects": list(CLASSES), "vidhoi_predicates": list(PREDICATES)}


def test_real_annotations_lie_on_their_stand_in_videos(shared, tmp_path):
    root = build_vidhoi(shared, tmp_path / "vidhoi")
    annotations = read("vidhoi", root)
    assert annotations.summary.videos.tolist() == [2, 1]
    pictures, _ = extract_frames(
        annotations.frames, root, tmp_path / "frames", skip_unreadable=False, threads=1
    )
    for truth in (annotations.truth_train, annotations.truth_test):
        pairs = truth.merge(pictures)
        assert len(pairs) == len(truth)
        for path, rows in pairs.groupby("path"):
            drawn = np.abs(read_picture(Path(path)).astype(int) - GREY).max(axis=2) > 30
            for x1, y1, x2, y2 in np.vstack([subject_boxes(rows), object_boxes(rows)]).astype(int):
                assert drawn[y1 + 1 : y2, x1 + 1 : x2].mean() > 0.9  # compression blurs the edge
