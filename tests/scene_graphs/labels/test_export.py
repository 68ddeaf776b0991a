from pycocotools.coco import COCO

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.data.formats.action_genome import VOCABULARY
from boxless.scene_graphs.labels.export import write_pseudo_labels
from boxless.tables import PARTITION, PICTURES

FILES = PICTURES.from_rows({"video": v, "frame": 3, "path": f"{v}/3.png"} for v in "abc")


def pair(video, number, name, partition="P+"):
    return {
        **{"video": video, "frame": 3, "width": 64, "height": 48, "subject": 1, "object": number},
        **{"subject_class": "person", "subject_confidence": 0.9},
        **{"object_class": name, "object_confidence": 0.4},
        **dict(zip([*SUBJECT_BOX, *OBJECT_BOX], [1, 2, 11, 22, number, 5, 30, 45], strict=True)),
        **{"partition": partition, "predicates": ["holding"], "reason": "grounded"},
    }


def exported(tmp_path, *pairs):
    write_pseudo_labels(PARTITION.from_rows(pairs), FILES, VOCABULARY, tmp_path / "coco.json")
    return COCO(tmp_path / "coco.json")


def test_pycocotools_reads_the_matches(tmp_path):
    rejected = pair("a", 2, "bed", "P-")
    coco = exported(
        tmp_path, pair("c", 0, "bag"), rejected, pair("b", 2, "box"), pair("b", 4, "dish")
    )
    assert [image["file_name"] for image in coco.imgs.values()] == ["b/3.png", "c/3.png"]
    assert len(coco.anns) == 5  # the person of b is in two pairs
    found = []
    for relation in coco.dataset["relations"]:
        person, thing = coco.loadAnns([relation["subject_id"], relation["object_id"]])
        assert person["image_id"] == thing["image_id"] == relation["image_id"]
        assert (person["bbox"], person["area"], person["score"]) == ([1, 2, 10, 20], 200, 0.9)
        assert relation["predicates"] == ["holding"]
        found.append((coco.cats[thing["category_id"]]["name"], thing["bbox"]))
    assert found == [("box", [2, 5, 28, 40]), ("dish", [4, 5, 26, 40]), ("bag", [0, 5, 30, 40])]


def test_no_match_gives_an_empty_file(tmp_path):
    coco = exported(tmp_path)
    assert (len(coco.imgs), len(coco.anns), len(coco.cats)) == (0, 0, 36)
