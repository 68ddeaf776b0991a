"""The detector `open`, on tiny OWLs with random weights and on a stand-in that sees colours."""

import cv2
import numpy as np
import pytest
import torch
import transformers
from tiny_detectors import OWLS, save_tiny_detector, vocabulary_of
from torchvision.ops import box_iou, clip_boxes_to_image

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.detection.detector import Picture
from boxless.detection.detectors.open.choosing import choose, discounts
from boxless.detection.detectors.open.looks import Look, Looker, Offers, is_within, whole_of
from boxless.detection.detectors.open.reuse import Watcher

CPU = torch.device("cpu")
WORDS = vocabulary_of(["person", "cup", "bed"], max_subjects=8)
COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]  # of the three classes
PERSON, CUP, BED = (100, 80, 140, 160), (142, 110, 152, 120), (300, 120, 420, 200)


def settings(**changes):
    return Config.load().proposals("ag", "open").detector.model_copy(update=changes)


def room(person=PERSON, cup=CUP, bed=BED, pan=0):
    wall = np.random.default_rng(0).integers(60, 200, (27, 60, 3), np.uint8)
    rgb = cv2.resize(wall, (600, 270), interpolation=cv2.INTER_CUBIC).clip(30, 220)
    for colour, box in zip(COLOURS, (person, cup, bed), strict=True):
        if box:
            rgb[box[1] : box[3], box[0] : box[2]] = colour
    return np.ascontiguousarray(rgb[:, pan : pan + 480])


class ColourLooker:
    def __init__(self):
        self.regions = []

    def __call__(self, rgb, region):
        self.regions.append(region)
        left, top, right, bottom = region
        boxes, labels = [], []
        for label, colour in enumerate(COLOURS):
            rows, columns = np.nonzero((rgb[top:bottom, left:right] == colour).all(2))
            if len(rows):
                corners = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
                boxes.append(np.add(corners, [left, top, left, top]))
                labels.append(label)
        boxes = torch.tensor(np.reshape(boxes, (-1, 4)), dtype=torch.float32)
        offers = Offers(boxes, 0.5 * torch.eye(3)[labels], torch.eye(3)[labels])
        return Look(region, offers.only(is_within(boxes, region, rgb)), torch.zeros(1, 2, 2))


def watched(*frames):
    """The passes that each frame took, and the last frame's boxes of each class."""
    looker, passes = ColourLooker(), []
    watch = Watcher(looker, WORDS, settings())
    for rgb in frames:
        looks = watch(rgb)
        passes.append(len(looker.regions) - sum(passes))
    offers = Offers(*map(torch.cat, zip(*(look.offers for look in looks), strict=True)))
    return passes, [offers.boxes_xyxy[offers.scores[:, label] > 0] for label in range(3)]


def all_at(boxes, expected):
    return len(boxes) > 0 and bool((boxes - torch.tensor(expected)).abs().max() <= 1.5)


@pytest.fixture(scope="module", params=OWLS)
def owl(request, tmp_path_factory):
    return save_tiny_detector(tmp_path_factory.mktemp("owl"), request.param)


def test_a_look_has_the_librarys_boxes_and_scores(owl):
    rgb = room()
    look = Looker(settings(model=str(owl)), WORDS, CPU)(rgb, whole_of(rgb))
    processor = transformers.AutoProcessor.from_pretrained(owl)
    model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(owl)
    prompts = [[f"a photo of a {name}" for name in WORDS.classes]]
    with torch.no_grad():
        output = model(**processor(text=prompts, images=rgb, return_tensors="pt"))
    [found] = processor.post_process_grounded_object_detection(output, -1, [rgb.shape[:2]])
    boxes = clip_boxes_to_image(found["boxes"], rgb.shape[:2])
    visible = (boxes[:, 2:] > boxes[:, :2]).all(1)
    torch.testing.assert_close(look.offers.boxes_xyxy, boxes[visible], atol=0.05, rtol=0)
    torch.testing.assert_close(
        look.offers.scores, output.logits[0].sigmoid()[visible], atol=1e-4, rtol=0
    )


def test_every_class_gets_a_box_with_features(owl):
    found = settings(model=str(owl)).load(WORDS, CPU)(Picture("a.png", 1, room()))
    assert set(found.labels) == set(WORDS.classes)
    assert found.features.shape == (len(found.labels), 32)
    assert found.pool(found.boxes_xyxy[:2], 2).shape == (2, 32, 2, 2)
    assert found.pool(found.boxes_xyxy[:0], 1).shape == (0, 32, 1, 1)
    torch.testing.assert_close(found.describe(found.boxes_xyxy[:1]), found.features[:1])


def test_a_model_that_is_no_owl_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "detr"}')
    with pytest.raises(BoxlessError, match="owlv2, owlvit"):
        settings(model=str(tmp_path)).reached_classes(WORDS, {})


def chosen(boxes, scores, words=WORDS, **changes):
    offers = Offers(torch.tensor(boxes).float(), torch.tensor(scores), torch.zeros(len(boxes), 1))
    rows, labels = choose(offers, words, settings(**changes))
    return [(row, words.classes[label]) for row, label in zip(rows.tolist(), labels, strict=True)]


def test_a_faint_box_is_kept_under_several_classes_but_the_subjects_is_not():
    scores = [[0.05, 0.9, 0.9], [0, 0.002, 0.001]]
    assert chosen([PERSON, CUP], scores, boxes_per_class=1) == [
        (0, "person"),
        (1, "cup"),
        (1, "bed"),
    ]


def test_a_near_box_comes_first_and_the_best_far_one_is_kept_too():
    beside = (80, 100, 98, 120)
    scores = [[0.5, 0, 0], [0, 0.05, 0], [0, 0.04, 0], [0, 0.6, 0]]
    for count, rows in ((1, [1]), (2, [1, 3]), (3, [1, 3, 2])):
        kept = chosen([PERSON, CUP, beside, BED], scores, boxes_per_class=count)
        assert [row for row, name in kept if name == "cup"] == rows


@pytest.mark.parametrize("classes", [36, 80])
def test_many_classes_share_a_fixed_number_of_boxes(classes):
    words = vocabulary_of(["person", *map(str, range(classes))], max_subjects=8)
    random = np.random.default_rng(0)
    corners = random.uniform(0, 400, (500, 2))
    scores = random.random((500, classes + 1)) * np.geomspace(0.5, 0.001, classes + 1)
    kept = chosen(np.hstack([corners, corners + 40]).tolist(), scores.tolist(), words)
    assert len(kept) == settings().max_detections
    assert len({name for _, name in kept} - {"person"}) == min(classes, 60)


def test_only_a_double_of_a_better_box_of_its_class_is_discounted():
    head = (110, 80, 130, 100)
    boxes = torch.tensor([PERSON, head, head, BED]).float()
    factors = discounts(boxes, torch.tensor([0.4, 0.1, 0.1, 0.1]), torch.tensor([0, 0, 1, 0]))
    assert factors.tolist() == pytest.approx([1, 0.25, 1, 1])


def test_the_second_look_is_a_square_round_the_subject():
    looker = ColourLooker()
    Watcher(looker, WORDS, settings())(room())
    assert looker.regions == [(0, 0, 480, 270), (76, 76, 164, 164)]
    assert watched(room(person=(100, 0, 440, 270)))[0] == [1]
    assert watched(room(person=None))[0] == [1]


def test_an_unchanged_frame_takes_no_pass():
    passes, (_, cups, beds) = watched(room(), room())
    assert passes == [2, 0]
    assert all_at(cups, CUP)
    assert all_at(beds, BED)


def test_a_change_beside_the_subject_takes_one_pass_and_leaves_no_stale_box():
    raised = (84, 84, 98, 98)
    passes, (_, cups, beds) = watched(room(), room(cup=raised))
    assert passes == [2, 1]
    assert all_at(cups, raised)
    assert all_at(beds, BED)


def test_a_walking_subject_is_followed_and_leaves_no_ghost():
    steps = [np.add(PERSON, [-step, 0, -step, 0]).tolist() for step in (0, 20, 40, 60, 80)]
    frames = [room(person=box) for box in steps]
    for last, box in enumerate(steps, 1):
        passes, (people, cups, _) = watched(*frames[:last])
        assert all_at(people, box)
        assert all_at(cups, CUP)
    assert passes == [2, 1, 1, 2, 1]  # a new whole look once it is well away from where it was


def test_what_a_subject_uncovers_is_seen_once_it_has_walked_on():
    behind = (95, 120, 145, 165)

    def walked(step):
        rgb = room(person=None, cup=None, bed=behind)
        rgb[80:160, 100 + step : 140 + step] = COLOURS[0]
        return rgb

    frames = [walked(step) for step in range(0, 160, 20)]
    for last in range(4, len(frames) + 1):  # from when it is in plain view
        assert all_at(watched(*frames[:last])[1][2], behind)


def test_a_small_subject_that_enters_an_empty_room_is_found():
    small = (100, 80, 125, 140)  # just over 1% of the picture
    _, (people, _, _) = watched(room(person=None), room(person=small))
    assert all_at(people, small)


def test_boxes_follow_a_moving_camera():
    passes, (people, _, beds) = watched(room(), room(pan=8))
    assert passes[1] < 2
    assert all_at(people, np.subtract(PERSON, [8, 0, 8, 0]))
    assert all_at(beds, np.subtract(BED, [8, 0, 8, 0]))


@pytest.mark.parametrize(
    "later",
    [{"bed": (300, 10, 420, 90)}, {"person": (220, 80, 260, 160)}, {"person": None}],
    ids=["the room changes", "the subject walks off", "the subject is gone"],
)
def test_a_frame_is_looked_at_anew_when(later):
    _, found = watched(room(), room(**later))
    _, fresh = watched(room(**later))
    for ours, theirs in zip(found, fresh, strict=True):
        assert len(ours) == len(theirs)
        assert not len(ours) or box_iou(ours, theirs).amax(1).min() == 1


def test_without_reuse_each_frame_is_a_run_of_its_own():
    assert len({settings().run_of(frame) for frame in (1, 150, 300)}) == 1
    assert len({settings(reuse_looks=False).run_of(frame) for frame in (1, 150, 300)}) == 3
