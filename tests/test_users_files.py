"""Files as cameras, spreadsheets and people make them. Those in tests/cases are synthetic."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from annotation_files import images_of, records
from decoded_frames import extract_frames
from PIL import Image, ImageOps
from places import TESTS
from tiny_models import save_untrained, scene
from video_files import grey_ramp, ramp_number, write_video

from boxless.cli.predict import predict
from boxless.cli.run import with_utf8_settings
from boxless.config.configuration import Config
from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.annotations import read_annotations, write_annotations
from boxless.data.demo.dataset import render_dataset
from boxless.data.media.decoding import decode_frames, probe_video, sample_frames
from boxless.data.media.extraction import on_disk
from boxless.data.media.pictures import picture_shape, read_picture
from boxless.tables import FRAMES
from boxless.workflow.checks.dataset import check_dataset
from boxless.workflow.scoring import score_files

pytestmark = pytest.mark.slow

CASES = TESTS / "cases"
HEADER = "video,subject,predicate,object"
BOXES = [*SUBJECT_BOX, *OBJECT_BOX]


@pytest.fixture
def case(tmp_path, monkeypatch):
    def enter(name):
        monkeypatch.chdir(shutil.copytree(CASES / name, tmp_path / name))

    return enter


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_untrained(tmp_path_factory.mktemp("trained") / "model")


def annotations(**changes):
    return read_annotations(Config.load(overrides={"datasets": {"k": changes}}).annotations("k"))


def labelled(text):
    Path("data/labels.csv").write_text(text)
    return annotations()


def extracted(frames=None):
    frames = annotations().frames if frames is None else frames
    return extract_frames(frames, Path("data"), Path("out"), skip_unreadable=False, threads=1)


def pictures():
    return {
        (video, n): read_picture(Path(path)) for video, n, path, *_ in extracted()[0].to_numpy()
    }


def check():
    return check_dataset(Config.load(), "k")


def test_mirrored_videos_are_as_ffmpeg_shows_them(case):
    case("mirrored")
    for name in ("hflip", "vflip"):
        expected = read_picture(Path(f"expected-{name}.png")).astype(int)
        assert np.abs(pictures()[f"{name}.mp4", 1] - expected).mean() < 1


@pytest.mark.parametrize("quarter_turns", range(4))
def test_every_turn_of_a_mirrored_video_is_followed(tmp_path, quarter_turns):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:16, :16] = 255
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 10, width=48, height=32)
        stream.set_display_rotation(90 * quarter_turns, hflip=True)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(stored)), *stream.encode()])
    [frame] = decode_frames(tmp_path / "a.mp4", [1])
    np.testing.assert_array_equal(frame.rgb > 128, np.rot90(stored, quarter_turns)[:, ::-1] > 128)


def test_a_video_of_uneven_rate_has_every_frame_that_ffmpeg_dumps(case):
    case("variable-rate")
    assert extracted()[1].empty
    video = Path("data/vfr.mp4")
    assert sum(1 for _ in sample_frames(video, 0)) == probe_video(video).frame_count >= 602


def test_a_video_that_changes_size_keeps_its_first(case):
    case("size-change")
    assert {rgb.shape for rgb in pictures().values()} == {(64, 96, 3)}
    assert next(decode_frames(Path("data/res.mp4"), [55])).rgb.shape == (64, 96, 3)


def test_an_overlay_has_the_shape_that_a_player_shows(model, tmp_path):
    predict([CASES / "non-square-pixels/ana.mp4"], model, tmp_path)
    assert probe_video(tmp_path / "ana.mp4").size == (640, 360)
    assert json.loads((tmp_path / "ana.json").read_text())["frames"][0]["width"] == 240


@pytest.mark.parametrize("name", ["hlg.mov", "pq.mov"])
def test_high_dynamic_range_looks_like_its_standard_twin(name):
    [ours], [twin] = (sample_frames(CASES / "hdr" / file, 1) for file in (name, "sdr.mp4"))
    np.testing.assert_allclose(ours.rgb[3, 3], (243, 238, 226), atol=4)
    assert np.abs(ours.rgb.astype(int) - twin.rgb).mean() < 8


def test_odd_exif_data_still_turn_a_picture(case, model):
    case("exif")
    assert [rgb.shape for rgb in pictures().values()] == [(96, 64, 3)] * 2
    assert not check().errors
    predict([Path("data")], model, Path("graphs"))
    assert len(list(Path("graphs").glob("*.png"))) == 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_agrees_with_pillow(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a.{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(scene()).save(path, exif=exif)
    with Image.open(path) as stored:
        expected = ImageOps.exif_transpose(stored)
    np.testing.assert_array_equal(read_picture(path), expected)
    assert picture_shape(path)[:2] == expected.size


def test_predict_reads_a_camcorders_file_and_names_what_it_cannot(case, model, caplog):
    case("skipped-inputs")
    Path("cam/clip.xyz").touch()
    with pytest.raises(BoxlessError, match=r"cut\.mp4 is cut short: it ends at 1.4 s of 3.0 s"):
        predict([Path("cam"), Path("cut.mp4")], model, Path("out"), overlay=False)
    names = {path.name.split(".")[0] for path in Path("out").iterdir()}
    assert names == {"00001", "sdr", "events", "totals", "index", ""}  # the last is of .predicted
    assert "cam/clip.xyz" in caplog.text


@pytest.mark.parametrize("suffix", ["mkv", "avi"])
def test_a_cut_is_found_in_other_containers(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (40, 32, 48, 3), np.uint8)
    path = write_video(tmp_path / f"a.{suffix}", noise)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(BoxlessError, match=r"cut short|corrupt"):
        list(sample_frames(path, 1))


def test_check_finds_a_label_beyond_a_cut(case):
    case("size-change")
    shutil.copy(CASES / "skipped-inputs/cut.mp4", "data")
    labelled(f"{HEADER},frame\ncut.mp4,person,holding,bag,80")
    assert "past the end of data/cut.mp4" in check().errors[0]


def test_columns_that_would_change_the_labels_are_refused_together(case):
    case("unknown-columns")
    assert all(f"'{name}'" in check().errors[0] for name in ("start_time", "set"))


@pytest.mark.parametrize(
    ("name", "values"),
    [("fold", "0 1"), ("is_test", "no yes"), ("usage", "train2014 val2014"), ("", "train test")],
)
def test_a_split_under_any_name_is_never_trained_on(case, name, values):
    case("unknown-columns")
    rows = "{}\na.mp4,person,holding,bag,{}\nb.mp4,person,holding,bag,{}"
    with pytest.raises(BoxlessError, match="every row would be trained on"):
        labelled(HEADER + "," + rows.format(name, *values.split()))


def test_a_column_of_the_users_own_is_named(case):
    case("unknown-columns")
    labelled(f'{HEADER},Notes,camera\na.mp4,person,holding,bag,"a test,\nin two lines",7')
    findings = check()
    assert "not used: notes, camera" in findings.warnings[0]
    assert not findings.errors


def test_stray_quotation_marks_name_their_row(case):
    case("stray-quotes")
    assert "row 2: the quotation mark before 'big one" in check().errors[0]


def test_a_list_in_a_cell_is_refused_and_far_boxes_are_named(case):
    case("lists-and-far-boxes")
    assert "row 2: 'holding, carrying' looks like several predicates" in check().errors[0]
    labelled(Path("data/labels.csv").read_text().replace(", carrying", ""))
    assert "runs well past the picture's edge: frame 45 of b.mp4" in str(check())


@pytest.mark.parametrize("file", ["cp1252.csv", "utf16.txt", "labels.xlsx"])
def test_what_a_spreadsheet_saves_is_read(case, file):
    case("encodings")
    shutil.copy(file, Path("data/labels").with_suffix(Path(file).suffix))
    [label] = annotations().weak_labels.itertuples()
    assert (label.subject_class, *label.predicates, label.object_class) == (
        "person",
        "holding",
        "bag",
    )
    assert not check().errors


def test_check_names_a_class_that_the_terminal_cannot_show(case):
    case("encodings")
    labelled(f"{HEADER}\na.mp4,person,holding,café")
    command, narrow = [sys.executable, "-m", "boxless", "check", "k"], {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=os.environ | narrow, capture_output=True, text=True)
    assert r"never propose: caf\xe9" in done.stdout


def test_invisible_characters_make_no_second_class(case):
    case("unknown-columns")
    rows = "a.mp4,person,holding,bag\nb.mp4\u200e,\ufeffperson,hold\u00ading,bag\u200b"
    words = labelled(f"video,sub\u200bject,predicate,object\n{rows}").vocabulary
    assert (words.classes, words.predicates) == (("person", "bag"), ("holding",))


@pytest.mark.parametrize("name", ["config.yml", "Config.YAML"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_settings_in_any_encoding_and_under_either_suffix(tmp_path, monkeypatch, encoding, name):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text("datasets: {ag: {root: données}}", encoding)
    assert Config.load().dataset("ag").root == Path("données")
    _, file, _ = with_utf8_settings(["--configfile", name, "-n"])
    assert "données" in Path(file).read_text("utf-8")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"demo": {"root": "mine"}}, "demo.root would do nothing"),
        ({"voc07": {"training": {"epochs": 1}}}, "voc07.training would do nothing"),
        ({"msrc": {"seeds": [1]}}, "msrc.seeds would do nothing"),
        ({"ag": {"root": "data/{old}"}}, "braces in data/{old}"),
    ],
)
def test_a_setting_that_cannot_act_is_refused(entries, message):
    with pytest.raises(BoxlessError, match=message):
        Config.load(overrides={"datasets": entries})


def test_classes_narrow_a_table_and_list_the_rest(case):
    case("unknown-columns")
    labelled(f"{HEADER}\na.mp4,person,holding,bag\na.mp4,person,holding,box\nb.mp4,person,on,box")
    found = annotations(classes=["Bag"])
    assert found.vocabulary.classes == ("person", "bag")
    assert (set(found.frames.video), len(found.weak_labels)) == ({"a.mp4"}, 1)
    assert records(found.exclusions, "video", "label", "reason") == [
        ("a.mp4", "box", "not a chosen class"),
        ("b.mp4", None, "it holds none of the chosen classes"),
    ]


def test_an_empty_box_is_named_and_holdout_acts_on_localization(case, caplog):
    case("empty-box")
    found = images_of(Config.load(overrides={"datasets": {"k": {"holdout": 0.3}}}).annotations("k"))
    assert "an empty box, which nothing can match: train2017/1.jpg" in caplog.text
    assert found.images.image.str.startswith("train2017").all()
    assert sorted(found.images.split) == ["test", "train", "train"]
    assert found.exclusions.reason.str.contains("holdout").sum() == 3


def test_keyframes_after_a_trajectorys_end_are_listed(case):
    case("short-trajectories")
    listed = annotations().exclusions.dropna(subset="frame").groupby("video").frame.agg(list)
    assert listed.to_dict() == {"2.mp4": [75], "3.mp4": [45], "4.mp4": [15, 45, 75]}


def test_vidhois_boxes_follow_a_video_of_another_size(case, caplog):
    case("short-trajectories")
    before = annotations().truth_train[BOXES]
    write_video(Path("data/video/0001/1.mp4"), [np.zeros((128, 192, 3), np.uint8)])
    pd.testing.assert_frame_equal(annotations().truth_train[BOXES], 2 * before)
    assert "must be in the videos' own pixels: 1.mp4" in caplog.text


@pytest.fixture
def action_genome(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    render_dataset(Path("data"), train_videos=1, test_videos=1, seed=0)
    Path("config.yaml").write_text("datasets: {k: {format: action_genome, root: data}}")


def test_action_genomes_boxes_follow_its_videos_or_its_dumped_frames(action_genome):
    before = annotations()
    write_video(Path("data/videos/train000.mp4"), [np.zeros((540, 960, 3), np.uint8)])
    Path("data/frames/test000.mp4").mkdir(parents=True)
    Image.new("RGB", (1440, 810)).save("data/frames/test000.mp4/000002.png")
    pd.testing.assert_frame_equal(annotations().truth_train[BOXES], 2 * before.truth_train[BOXES])
    pd.testing.assert_frame_equal(annotations().truth_test[BOXES], 3 * before.truth_test[BOXES])


def test_one_frame_past_the_end_takes_the_last_picture_and_is_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(Path("data/a.mp4"), grey_ramp(5))
    found, listed = extracted(FRAMES.from_rows({"video": "a.mp4", "frame": n} for n in (2, 6)))
    assert listed.frame.tolist() == [6]
    assert "stands in" in listed.reason[0]

    shutil.rmtree("out")
    assert [ramp_number(read_picture(Path(path))) for path in on_disk(found).path] == [2, 5]


def test_score_warns_of_truth_that_is_older_than_the_labels(action_genome, caplog):
    found = annotations()
    write_annotations(found, Path("results/k/annotations"))
    names = {"subject_class": "subject", "predicates": "predicate", "object_class": "object"}
    rows = found.truth_test.explode("predicates").rename(columns=names).assign(score=1)
    rows.to_csv("theirs.csv", index=False)

    score_files([Path("theirs.csv")], Config.load(), "k", "theirs")
    assert "not used: label" in caplog.text
    assert "earlier truth" not in caplog.text
    os.utime("data/annotations/person_bbox.pkl", (time.time() + 9,) * 2)
    score_files([Path("theirs.csv")], Config.load(), "k", "theirs")
    assert "person_bbox.pkl has changed since" in caplog.text


def test_a_killed_prediction_leaves_no_partial_file(model, tmp_path):
    video = write_video(tmp_path / "long.mp4", map(scene, range(3000)))
    arguments = ["predict", video, "--model", model, "--out", tmp_path / "out", "--interval=0"]
    with subprocess.Popen(
        [sys.executable, "-m", "boxless", *arguments], process_group=0
    ) as process:
        while len(list(tmp_path.glob("out/.partial-*"))) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + 10
    while (left := list(tmp_path.glob("out/*"))) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert left == []
