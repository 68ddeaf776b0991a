"""The back end `boxes`, on files as other tools write them."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.detection.detector import Picture
from boxless.workflow.checks.dataset import check_dataset

RGB = np.zeros((100, 200, 3), np.uint8)
CATEGORIES = [{"id": 1, "name": "person"}, {"id": 7, "name": "cup"}, {"id": 9, "name": "kite"}]
RESULTS = [
    {"image_id": 5, "category_id": 7, "bbox": [60, 40, 20, 20], "score": 0.5},
    {"image_id": 5, "category_id": 1, "bbox": [10, 0, 40, 120], "score": 0.75},
    {"image_id": 5, "category_id": 7, "bbox": [0, 0, 9, 9], "score": 0.1},
]
EXPECTED = (["person", "cup"], [[10, 0, 50, 100], [60, 40, 80, 60]], [0.75, 0.5])
TABLE = """video,frame,class,score,x1,y1,x2,y2
a.mp4,12,cup,0.5,60,40,80,60
a.mp4,12,person,0.75,10,0,50,120
a.mp4,13,cup,1,1,1,9,9
"""


def coco(annotations=RESULTS, **image):
    image = {"id": 5, "file_name": "frames/a.mp4/000012.png"} | image
    return {"images": [image], "categories": CATEGORIES, "annotations": annotations}


def with_images(*images):
    return coco() | {"images": [*coco()["images"], *images]}


def scored_as(key):
    return coco([{key if k == "score" else k: v for k, v in each.items()} for each in RESULTS])


def with_column(name, *cells):
    return "\n".join(map("{},{}".format, TABLE.splitlines(), [name, *cells]))


def detector(folder, content, **settings):
    path = folder / ("boxes.csv" if isinstance(content, str) else "boxes.json")
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    config = Config.load(overrides={"detectors": {"boxes": {"path": path} | settings}})
    return config.proposals("ag", "boxes").detector


def found(detector, video="a.mp4", frame=12):
    own = detector.load(None, None)(Picture(video, frame, RGB))
    return own.labels, own.boxes_xyxy.tolist(), own.confidences.tolist()


def frames(*videos, frame=12):
    return pd.DataFrame({"video": videos, "frame": frame})


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("a.mp4", r"C:\clips\A.MP4").replace(",", ";").replace("0.", "0,"),
        TABLE.replace("score", "Confidence"),
        TABLE.replace("a.mp4", "A.MP4", 1),
        with_column("time", 1.1, 1.1, 1.2),
        with_column("width", 20, 40, 8),
        with_column("iscrowd", 0, "", "False"),
        scored_as("confidence"),
        coco([r | {"iscrowd": "0", "image_id": 5.0} for r in RESULTS]),
        coco([*RESULTS, RESULTS[0] | {"iscrowd": "1"}, RESULTS[0] | {"ignore": True}]),
        coco(file_name="a.mp4", frame=12),
        coco(video="upload/3/a1b2c3d4-a.mp4", frame=12),
        coco(),
        coco(file_name="a/12.jpg", width=200, height=100),
        coco(file_name="anything.png", video="a.mp4", frame=12),
        coco([r | {"bbox": [n / 2 for n in r["bbox"]]} for r in RESULTS], width=100, height=50),
    ],
)
def test_every_form_gives_the_same_detections(content, tmp_path):
    boxes = detector(tmp_path, content)
    assert found(boxes) == EXPECTED
    assert found(boxes, frame=11) == found(boxes, "b.mp4") == ([], [], [])


def test_a_photograph_may_have_a_number_for_a_name(tmp_path):
    boxes = detector(tmp_path, coco(file_name="val/000012.jpg"))
    assert found(boxes, "images/val/000012.jpg", 1) == found(boxes, "000012.jpg", 1) == EXPECTED
    assert found(boxes, "train/000012.jpg", 1) == ([], [], [])


def test_a_namesake_in_another_folder_is_named_and_not_taken(tmp_path):
    listed = detector(tmp_path, coco()).listed
    assert listed.require_frames("a.mp4") == [12]
    with pytest.raises(BoxlessError, match=r"It has frames/a\.mp4, in another folder"):
        listed.require_frames("day2/a.mp4")


def test_a_list_of_results_takes_its_names_from_another_file(tmp_path):
    (tmp_path / "ids.json").write_text(json.dumps(coco([])))
    boxes = detector(tmp_path, RESULTS, ids=tmp_path / "ids.json")
    assert found(boxes) == EXPECTED
    assert boxes.labels(None) == ["person", "cup", "kite"]


def test_an_image_id_that_may_be_a_stem_needs_the_files_name(tmp_path):
    def read(stems, results):
        images = [{"id": n, "file_name": f"val/{stem}.png"} for n, stem in enumerate(stems, 1)]
        (tmp_path / "ids.json").write_text(json.dumps(coco([]) | {"images": images}))
        boxes = detector(tmp_path, results, ids=tmp_path / "ids.json")
        return [found(boxes, f"{n}.png", 1)[1][0][0] for n in (1, 2, 3)]

    results = [RESULTS[0] | {"image_id": n, "bbox": [10 * n, 0, 9, 9]} for n in (1, 2, 3)]
    named = [each | {"file_name": f"{each['image_id']}.png"} for each in results]
    assert read([3, 1, 2], named) == read([1, 2, 3], results) == [10, 20, 30]
    with pytest.raises(BoxlessError, match=r"image_id 1 could be val/3\.png, .* or val/1\.png"):
        read([3, 1, 2], results)
    with pytest.raises(BoxlessError, match=r"file_name '3\.png' fits 0"):
        read([1, 2, 4], named)


def test_a_photograph_may_be_numbered_0(tmp_path):
    assert found(detector(tmp_path, coco(file_name="val/0.jpg")), "val/0.jpg", 1) == EXPECTED


def test_label_studios_prefix_is_passed_over_but_a_date_is_not(tmp_path):
    def on_hall(name):
        return found(detector(tmp_path, coco(file_name=name)), "day1/hall.png", 1)

    assert on_hall("images/a1b2c3d4-hall.png") == EXPECTED
    assert on_hall("20240131-hall.png") == ([], [], [])


@pytest.mark.parametrize(("height", "errors"), [(50, 0), (100, 1)])
def test_the_check_finds_other_proportions(height, errors, tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    (tmp_path / "labels.csv").write_text("video,subject,predicate,object\na.png,person,holding,cup")
    content = coco(RESULTS[2:], file_name="a.png", width=100, height=height)
    (tmp_path / "boxes.json").write_text(json.dumps(content))
    overrides = {
        "detectors": {
            "boxes": {"path": tmp_path / "boxes.json", "features": {"model": str(tmp_path)}}
        },
        "datasets": {"k": {"format": "table", "root": tmp_path, "detector": "boxes"}},
    }
    findings = check_dataset(Config.load(overrides=overrides), "k")
    assert str(findings).count("has 100 × 100 pixels, and it has 200 × 100") == errors


def test_a_table_needs_no_frame_and_no_score(tmp_path):
    pd.DataFrame([["a.jpg", "cup", 1, 2, 30, 40]]).set_axis(
        ["video", "class", "x1", "y1", "x2", "y2"], axis=1
    ).to_parquet(tmp_path / "a.parquet")
    boxes = detector(tmp_path, "", path=tmp_path / "a.parquet", max_detections=1)
    assert found(boxes, "a.jpg", 1) == (["cup"], [[1, 2, 30, 40]], [1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RESULTS, "setting ids"),
        ({"images": []}, "'annotations' is missing"),
        (coco([]), "has no boxes"),
        (coco(id=6), "row 1: the file does not list the image_id '5'"),
        (coco([RESULTS[0] | {"category_id": 0}]), "does not list the category_id '0'"),
        (coco([RESULTS[0] | {"bbox": [5, 5, -2, 9]}]), "not x, y, width and height"),
        (coco([RESULTS[0] | {"bbox": [1, 2, 3, 4, 5, 6, 7, 8]}]), "cannot be read as COCO"),
        (coco([RESULTS[0] | {"bbox": [0.5, 0.5, 0.9, 0.9]}]), "fractions"),
        (coco([RESULTS[0] | {"score": 87}]), "'87.0' is not from 0 to 1"),
        (coco(width=100, height=200), "has 100 × 200 pixels, and it has 200 × 100"),
        (with_images({"id": 6, "file_name": "frames/a.mp4/0.png"}), "0.png is frame 0 .* from 1"),
        (with_images({"id": 5, "file_name": "b.png"}), "several images have the id 5"),
        (with_images(coco(id=6)["images"][0]), "several images are frame 12 of frames/a.mp4"),
        (coco() | {"categories": [*CATEGORIES, {"id": 7, "name": "mug"}]}, "have the id 7"),
        (coco(file_name="a.mp4", frame_id=12), "Give it the key frame"),
        (coco(video="a.mp4", frame=1.5), "not a whole number"),
        (coco(file_name="a_jpg.rf.1f2e3d.jpg"), "Roboflow's copy of a,"),
        (scored_as("probability"), "the key 'probability' and no score"),
        (coco([RESULTS[0] | {"iscrowd": "some"}]), "iscrowd is 'some'"),
        (coco([RESULTS[0] | {"bbox_mode": 0}]), "bbox_mode is 0"),
        (coco([RESULTS[0] | {"bbox": [0.5, 0.5, 1.01, 0.9]}]), "fractions"),
        (coco([RESULTS[0] | {"bbox": [600, 400, 90, 90]}]), "outside its 200 × 100 pixels"),
        (TABLE.replace("frame", "frame_id"), "the column 'frame_id' and no frame"),
        (TABLE.replace("frame", "time"), "the column 'time' and no frame"),
        (TABLE.replace("frame", "Bild"), "a.mp4 is a video, so its boxes need the column 'frame'"),
        (TABLE.replace("score", "Wert"), "the column 'wert' and no score"),
        (TABLE.replace("a.mp4", "a", 1), "could be a or a.mp4"),
        (with_column("image_width", 400, 400, 400), "'image_width' may give the picture's size"),
        (with_column("outside", 0, 1, 0), "'outside' marks some boxes"),
        (TABLE.replace("80,60", "20,20"), "row 2: the box ends before it starts"),
        (TABLE.replace("x2,y2", "w,h"), "no column x2, y2"),
        (TABLE.replace("a.mp4", "x/a.mp4", 1).replace("\na.mp4", "\ny/a.mp4"), "could be x/a"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(content, message, tmp_path):
    with pytest.raises(BoxlessError, match=message):
        found(detector(tmp_path, content))


def test_the_file_is_checked_against_the_frames(tmp_path, caplog):
    boxes = detector(tmp_path, TABLE)
    boxes.check_frames(frames("a.mp4", "b.mp4"))
    assert "no box on 1 of 2 frames: frame 12 of b.mp4" in caplog.text
    with pytest.raises(BoxlessError, match=r"'a\.mp4' could be x/a\.mp4 or y/a\.mp4"):
        boxes.check_frames(frames("x/a.mp4", "y/a.mp4"))
    with pytest.raises(BoxlessError, match=r"first box is on frame 12 of a\.mp4"):
        boxes.check_frames(frames("a.mp4", frame=1))


def test_it_needs_features():
    overrides = {
        "detectors": {"boxes": {"features": None}},
        "datasets": {"ag": {"detector": "boxes"}},
    }
    with pytest.raises(BoxlessError, match=r"detectors\.boxes\.features is needed"):
        Config.load(overrides=overrides)
