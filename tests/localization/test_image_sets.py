import json
import shutil

import numpy as np
import pytest
from annotation_files import read_images as read
from PIL import ExifTags, Image
from scipy.io import savemat

from boxless.config.configuration import Config
from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError
from boxless.data.demo.pictures import render_source, render_target
from boxless.data.formats import pascal_context
from boxless.data.media.pictures import read_picture
from boxless.localization.tables import things_and_stuff

pytestmark = pytest.mark.slow


@pytest.fixture
def voc(tmp_path):
    render_target(tmp_path / "voc", {"train": 6, "test": 2}, seed=0)
    return tmp_path / "voc"


def annotate(voc, image, objects, size=(160, 112)):
    parts = [
        f"<object><name>{name}</name><difficult>{hard}</difficult><bndbox><xmin>{box[0]}</xmin>"
        f"<ymin>{box[1]}</ymin><xmax>{box[2]}</xmax><ymax>{box[3]}</ymax></bndbox></object>"
        for name, box, hard in objects
    ]
    head = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    (voc / f"Annotations/{image}.xml").write_text(
        f"<annotation>{head}{''.join(parts)}</annotation>"
    )


def boxes_in(found, image):
    return found.truth.loc[found.truth["image"] == image, list(CORNERS)].to_numpy().tolist()


def test_voc_boxes_count_from_one_and_labels_hold_none(voc):
    annotate(voc, "train000", [("Cat", (1, 1, 10, 20), 0), ("bag", (5, 5, 9, 9), 1)])
    found = read("voc", voc)
    assert boxes_in(found, "train000") == [[0, 0, 10, 20], [4, 4, 9, 9]]
    own = found.labels[found.labels["image"] == "train000"]
    assert own.to_numpy().tolist() == [["train000", "bag", True], ["train000", "cat", False]]
    assert not found.labels["image"].str.startswith("test").any()


def test_an_image_without_its_annotation_is_named_or_listed(voc):
    (voc / "Annotations/train003.xml").unlink()
    with pytest.raises(BoxlessError, match=r"train003: it has no annotation, .*train003.xml"):
        read("voc", voc)
    (voc / "JPEGImages/train004.jpg").write_text("not a picture")
    found = read("voc", voc, skip_unreadable=True)
    assert found.exclusions["image"].tolist() == ["train003", "train004"]
    assert len(found.images) == 6


def test_a_class_with_no_positive_image_is_named(voc, caplog):
    annotate(voc, "test000", [("unicorn", (1, 1, 9, 9), 0)])
    assert "unicorn" not in set(read("voc", voc).classes["class_name"])
    assert "holds: unicorn" in caplog.text
    with pytest.raises(BoxlessError, match="No training image holds: unicorn"):
        read("voc", voc, classes=["bag", "unicorn"])
    with pytest.raises(BoxlessError, match="Did you mean 'chair'"):
        read("voc", voc, classes=["chiar"])


def test_every_image_is_kept_or_listed(voc):
    found = read("voc", voc, classes=["Bag", "chair"], limit=3)
    assert len(found.images) + len(found.exclusions) == 8
    assert (found.images["split"] == "train").sum() == 3
    assert set(found.truth["class_name"]) == {"bag", "chair"}


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("mode", ["L", "CMYK"])
def test_a_box_drawn_on_a_sideways_jpeg_turns_with_it(voc, orientation, mode):
    stored = np.zeros((48, 80, 3), np.uint8)
    stored[8:24, 16:40] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).convert(mode).save(path := voc / "JPEGImages/train000.jpg", exif=exif)
    y, x = (read_picture(path)[..., 0] > 128).nonzero()
    upright = [x.min(), y.min(), x.max() + 1, y.max() + 1]

    annotate(voc, "train000", [("bag", (17, 9, 40, 24), 0)], size=(80, 48))
    assert boxes_in(read("voc", voc), "train000") == [upright]
    annotate(voc, "train000", [("bag", np.add(upright, [1, 1, 0, 0]), 0)], size=(48, 80))
    assert boxes_in(read("voc", voc), "train000") == [upright]


def table(voc, text):
    (voc / "JPEGImages/labels.csv").write_bytes(text.encode())
    return read("image_table", voc / "JPEGImages")


def test_a_table_as_a_spreadsheet_saves_it_equals_a_clean_one(voc):
    clean = table(
        voc,
        "image,class,split,x1,y1,x2,y2\ntrain000.jpg,tea cup,train,1.5,2,30,40\n"
        "train001.jpg,,train\ntest000.jpg,tea cup,test\n",
    )
    saved = table(
        voc,
        "\ufeffMy labels\r\nImage;Class;Note;Split;X1;Y1;X2;Y2\r\n"
        "TRAIN000; Tea_Cup ;odd;;1,5;2;30;40\r\n;;;\r\ntrain001.JPG;N/A\r\n"
        "test000;tea cup;;Test\r\n",
    )
    for name in ("images", "labels", "truth", "classes"):
        assert getattr(saved, name).equals(getattr(clean, name))
    assert (len(clean.images), len(clean.labels)) == (3, 1)
    assert boxes_in(clean, "train000.jpg") == [[1.5, 2, 30, 40]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,label\ntrain000,cat", "header has no class"),
        ("image,class,splt\ntrain000,cat,test", "Did you mean 'split'"),
        ("image,class\n", "no labels"),
        ("image,class\nnone.jpg,cat", "row 2: there is no file 'none.jpg'"),
        ("image,class\n../x.jpg,cat", "does not lead to a file inside"),
        ("image,class\ntrain000,cat,dog", "row 2: .* its own row"),
        ("image,class\ntrain000,cat; dog", "several classes"),
        ("image,class,split\ntrain000,a,train\ntrain000,b,test", "row 3: .* both"),
        ("image,class,x1,y1,x2,y2\ntrain000,a,50,50,20,20", "bottom right"),
        ("image,class,split\ntrain000,a,test", "no training image"),
        ("image,class,x1,y1,x2,y2\ntrain000,a,5,5,,20", "it has no x2"),
        ("image,class,x1,y1,x2,y2\ntrain000,a,.1,.1,.5,.5", "fractions"),
        ("image;class;x1;y1;x2;y2\ntrain000;a;1.100;5;1200;20", "Write 1100 or 1,100"),
        ("image,class,x,y,width,height\ntrain000,a,1,2,30,40", "'x' looks like a box"),
        ("image,class,set\ntrain000,a,train\ntest000,a,Test", "'set' holds train and test"),
        ("image,class,class 2\ntrain000,cat,dog", "'class_2' would be ignored"),
        ("image,class\ntrain000,['cat']", "several classes"),
        ('image,class\ntrain000,"cat\ndog"', "several lines"),
        ("image,class\ntrain000,cat\0", "control character"),
        ("image,class\nz,a\ntrain000,a\n,a", "row 2: there is no .*\n.*row 4: it has no image"),
    ],
)
def test_a_faulty_table_says_why(voc, text, message):
    with pytest.raises(BoxlessError, match=message):
        table(voc, text)


def test_joined_tables_with_xmin_give_each_box_once(voc):
    rows = "image,width,class,xmin,y_min,xmax,ymax\ntrain000,160,tea_cup,1,2,30,40\n"
    assert boxes_in(table(voc, rows + rows.upper()), "train000.jpg") == [[1, 2, 30, 40]]
    chosen = read("image_table", voc / "JPEGImages", classes=["Tea_Cup"])
    assert chosen.classes["class_name"].tolist() == ["tea cup"]


def test_a_name_that_lost_its_zeros_is_explained(voc):
    (voc / "JPEGImages/train000.jpg").rename(voc / "JPEGImages/000012.jpg")
    with pytest.raises(BoxlessError, match=r"'000012.jpg'\? A spreadsheet drops leading zeros"):
        table(voc, "image,class\n12,cat")


def test_a_test_label_without_a_box_is_not_scored_against(voc):
    rows = "image,class,split,x1,y1,x2,y2\ntrain000,cat\ntest000,cat,test\n"
    assert table(voc, rows).exclusions.empty
    found = table(voc, rows + "test001,cat,test,1,2,30,40")
    assert found.images["image"].tolist() == ["test001.jpg", "train000.jpg"]
    assert found.exclusions["image"].tolist() == ["test000.jpg"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_sideways_picture_has_its_upright_size(voc, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (80, 48)).save(voc / f"JPEGImages/turned.{suffix}", exif=exif)
    found = table(voc, "image,class\nturned,cat")
    assert found.images[["width", "height"]].to_numpy().tolist() == [[48, 80]]


def test_cut_and_missing_pictures_are_named_together(voc):
    cut = voc / "JPEGImages/train001.jpg"
    cut.write_bytes(cut.read_bytes()[:-300])
    (voc / "JPEGImages/train002.jpg").unlink()
    with pytest.raises(BoxlessError, match=r"train001.jpg .*truncated.*\n.*train002.jpg"):
        read("voc", voc)
    skipping = read("voc", voc, skip_unreadable=True)
    assert skipping.exclusions["image"].tolist() == ["train001", "train002"]


def test_boxes_that_may_not_fit_get_one_warning_a_cause(voc, caplog):
    for image in ("train000", "train001"):
        annotate(voc, image, [("bag", (1, 1, 300, 20), 0)], size=(320, 224))
    annotate(voc, "train002", [("bag", (1, 1, 300, 20), 0)])
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.new("RGB", (160, 112)).save(voc / "JPEGImages/train003.jpg", exif=exif)
    assert boxes_in(read("voc", voc), "train000") == [[0, 0, 150, 10]]
    assert "their true boxes are scaled" in caplog.text
    for ending in ("own pixels: train000, train001.", "edge: train002.", "upright: train003."):
        assert caplog.text.count(ending) == 1


@pytest.mark.parametrize("batch", ["ILSVRC2014_train_0000", "ILSVRC2014_DET_train_0000"])
def test_ilsvrc_trains_on_its_fully_annotated_images_alone(tmp_path, batch):
    (tmp_path / "devkit/data").mkdir(parents=True)
    (tmp_path / "devkit/data/map_det.txt").write_text("n01 1 baby_bed\n")
    annotated = [f"train/{batch}/a", "train/ILSVRC2013_train/n01/b", "val/c"]
    for image in [*annotated, f"train/{batch}/empty"]:
        (picture := tmp_path / f"Data/DET/{image}.JPEG").parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (160, 112)).save(picture, comment=str(picture))
    for image in annotated:
        (tmp_path / "Annotations/DET" / image).parent.mkdir(parents=True)
        annotate(tmp_path, f"DET/{image}", [("n01", (0, 0, 9, 19), 0)])

    found = read("ilsvrc", tmp_path)

    assert found.images["image"].tolist() == [f"train/{batch}/a", f"train/{batch}/empty", "val/c"]
    assert found.labels.to_numpy().tolist() == [[f"train/{batch}/a", "baby bed", False]]
    assert boxes_in(found, "val/c") == [[0, 0, 10, 20]]
    shutil.rmtree(tmp_path / "Annotations/DET/train" / batch)
    with pytest.raises(BoxlessError, match=f"{batch} have no annotations"):
        read("ilsvrc", tmp_path)


def test_a_coco_archive_that_is_not_unpacked_is_named(tmp_path):
    render_source(root := tmp_path / "source", {"train": 2, "test": 1}, seed=0)
    [pngs] = (path for path in root.glob("annotations/panoptic_val*") if path.is_dir())
    beside = pngs.rename(root / pngs.name)
    assert len(read("coco_panoptic", root).masks) == 3
    entry = {"format": "coco_panoptic", "root": root, "classes": ["bag"]}
    with pytest.raises(BoxlessError, match="classes would do nothing: it is for targets"):
        Config.load(overrides={"datasets": {"mine": entry}})
    shutil.rmtree(beside)
    with pytest.raises(BoxlessError, match=f"Unpack COCO's {pngs.name}.zip"):
        read("coco_panoptic", root)
    shutil.rmtree(pictures := next(root.glob("train*")))
    with pytest.raises(BoxlessError, match=f"Unpack COCO's {pictures.name}.zip"):
        read("coco_panoptic", root, skip_unreadable=True)


def test_the_demo_source_has_masks_and_their_boxes(tmp_path):
    render_source(tmp_path / "source", {"train": 5, "test": 2}, seed=0)
    found = read("demo_masks", tmp_path / "source")
    assert things_and_stuff(found.classes)[1] == ["floor", "wall", "sky"]
    assert len(found.masks) == 7
    assert found.truth.groupby("image").size().tolist() == [2] * 7


def test_pascal_context_with_made_up_masks(shared, tmp_path):
    shutil.copy(shared / "data/pascal-context-meta/labels.txt", tmp_path)
    for folder in ("trainval", "JPEGImages", "ImageSets/Main"):
        (tmp_path / folder).mkdir(parents=True)
    mask = np.full((32, 64), 360, np.uint16)  # sky
    mask[4:12, 8:24] = mask[20:30, 40:60] = 113  # two dogs
    mask[:, :2] = 1  # an accordion, which is not among the 59
    for name in ("train", "val"):
        (tmp_path / f"ImageSets/Main/{name}.txt").write_text(f"{name}_1\n")
        Image.new("RGB", (64, 32)).save(tmp_path / f"JPEGImages/{name}_1.jpg", comment=name)
        savemat(tmp_path / f"trainval/{name}_1.mat", {"LabelMap": mask})

    found = read("pascal_context", tmp_path)

    assert (len(pascal_context.THINGS), len(pascal_context.STUFF)) == (40, 19)
    assert boxes_in(found, "val_1") == [[8, 4, 24, 12], [40, 20, 60, 30]]
    names = found.classes["class_name"].tolist()
    assert set(found.masks["train_1"].flat) == {-1, names.index("dog"), names.index("sky")}
    savemat(tmp_path / "trainval/val_1.mat", {"LabelMap": mask[1:]})
    with pytest.raises(BoxlessError, match=r"val_1.jpg has 64 × 32 pixels.* 64 × 31"):
        read("pascal_context", tmp_path)


@pytest.mark.long
def test_real_voc_has_its_stated_counts(shared):
    found = read("voc", shared / "data/voc2007/VOCdevkit/VOC2007")
    assert found.summary.to_numpy().tolist() == [["test", 503], ["train", 800]]
    counts = found.labels["class_name"][~found.labels["difficult"]].value_counts()
    assert (len(counts), counts["person"], counts["chair"]) == (20, 265, 59)


def test_real_msrc_masks_agree_with_their_pngs(shared):
    root = shared / "data/msrc21"
    found = read("msrc", root, limit=12)
    names = found.classes["class_name"].tolist()
    for image, mask in found.masks.items():
        ids = np.array(Image.open(root / f"labels_png/{image}.png"))
        for name, own in {"person": [11, 22], "grass": [2], "cow": [4]}.items():
            share = (mask == names.index(name)).mean()
            assert share == pytest.approx(np.isin(ids, own).mean(), abs=0.01)
    assert len(found.masks) == 24


def test_real_coco(shared):
    root = shared / "data/coco-tiny"
    found = read("coco", root, classes=["microwave", "toilet"])
    assert found.labels["class_name"].value_counts().to_dict() == {"toilet": 12, "microwave": 6}
    with pytest.raises(BoxlessError, match="holds: giraffe, kite, snowboard, tennis racket"):
        read("coco", root, classes=Config.load().dataset("coco07").classes)


def test_real_ilsvrc(shared):
    root = shared / "data/ilsvrc-format"
    found = read("ilsvrc", root, classes=["turtle"])
    assert found.summary.to_numpy().tolist() == [["test", 2], ["train", 1]]
    assert boxes_in(found, found.labels["image"][0]) == [[0, 81, 889, 719]]
    with pytest.raises(BoxlessError, match="holds: ant, baby bed, basketball"):
        read("ilsvrc", root, classes=Config.load().dataset("ilsvrc20").classes)


def test_real_coco_panoptic(shared, tmp_path):
    sample = shared / "data/coco-panoptic-format/sample_data"
    content = json.loads((sample / "panoptic_examples.json").read_text())
    (tmp_path / "annotations").mkdir()
    for name in ("train2017", "val2017"):
        (tmp_path / name).symlink_to(sample / "input_images")
        (tmp_path / f"annotations/panoptic_{name}").symlink_to(sample / "panoptic_examples")
        (tmp_path / f"annotations/panoptic_{name}.json").write_text(json.dumps(content))
    found = read("coco_panoptic", tmp_path)
    assert [len(kind) for kind in things_and_stuff(found.classes)] == [80, 53]
    assert {"person", "horse"} <= set(found.labels["class_name"])
