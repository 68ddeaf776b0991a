"""What each edit costs: the table of docs/running.md, row by row."""

import os
import random
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from edited_project import RESULTS, TARGET, Project, unseen
from same_results import digests
from workflow_runs import configure, planned, run

from boxless.data.demo.pictures import render_target
from boxless.localization.tables import IMAGE_LABELS
from boxless.storage.arrays import read_manifest
from boxless.storage.sizes import disk_bytes
from boxless.tables import FRAMES, PICTURES

pytestmark = pytest.mark.workflow

NOTHING = {"decoded": 0, "detected": [], "grounded": []}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).create()
    project.first = project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """In another place, which is an edit of its own."""
    subprocess.run(["cp", "-a", finished.folder, tmp_path / "project"], check=True)
    return Project(tmp_path / "project")


@pytest.fixture(scope="module")
def videos(finished):
    """The three that are used, and then the one that `limit` leaves out."""
    used = sorted({line.split()[0] for line in finished.first["detected"]})
    return [*used, *({f"{number}.mp4" for number in range(4)} - set(used))]


def all_of(video, project):
    frames = FRAMES.read(project.folder / RESULTS / "annotations/frames.parquet")
    detected = sorted(f"{video} {frame}" for frame in frames.frame[frames.video == video])
    assert len(detected) > 1
    grounded = [f"{video} bag", f"{video} book"]
    return {"decoded": len(detected), "detected": detected, "grounded": grounded}


def storage(project, *arguments):
    command = [sys.executable, "-m", "boxless", "storage", *arguments]
    return subprocess.check_output(command, cwd=project.folder, text=True)


def test_a_moved_project_has_nothing_to_do(project):
    assert planned(project.folder, TARGET) == set()


def test_a_predicate_in_a_file_of_the_same_time_and_size_grounds_one_label(project, videos):
    size = (project.root / "labels.csv").stat().st_size
    project.edit(videos[0], "predicate", "folding", "book")
    assert (project.root / "labels.csv").stat().st_size == size
    assert project.run() == NOTHING | {"grounded": [f"{videos[0]} book"]}
    assert "folding" in (project.folder / RESULTS / "annotations/vocabulary.json").read_text()


@pytest.mark.long
def test_a_matcher_that_sees_whole_videos_grounds_the_edited_one(project, videos):
    project.set(matcher="by_video")
    project.run()
    project.edit(videos[0], "predicate", "wearing", "book")
    assert project.run() == NOTHING | {"grounded": [f"{videos[0]} bag", f"{videos[0]} book"]}


@pytest.mark.long
def test_a_split_a_stray_file_skip_unreadable_and_a_renamed_folder_cost_nothing(project, videos):
    project.edit(videos[0], "split", "test")
    project.edit(videos[3], "split", "test")  # or `limit` would now take it for training
    project.add_screenshot()
    project.set(skip_unreadable=True, limit=None)
    project.rename_root()
    work = project.run()
    assert (work["decoded"], len(work["detected"]), work["grounded"]) == (1, 1, [])
    assert work["detected"][0].startswith(videos[3])

    project.edit(videos[0], "split", "train")
    assert project.run() == NOTHING


@pytest.mark.long
def test_other_shards_cost_nothing_and_take_no_more_room(project, finished):
    project.set(shards=2)
    assert project.run() == NOTHING
    stage = f"{RESULTS}/proposals/counted"
    assert [path.name for path in sorted((project.folder / stage).glob("*-of-*"))] == [
        "1-of-2",
        "2-of-2",
    ]
    for each in (finished, project):
        features = {file.stat().st_ino: file for file in (each.folder / stage).rglob("*.f16")}
        listed = (each.folder / stage).glob("*-of-*/*.f16")
        assert sum(map(disk_bytes, features.values())) == sum(map(disk_bytes, listed)) > 0


def test_a_video_that_is_replaced_unseen_is_done_alone(project, videos):
    project.replace_video(videos[1])
    assert project.run() == all_of(videos[1], project)


@pytest.mark.long
def test_raising_the_limit_and_adding_a_video_cost_the_new_ones(project, videos):
    project.set(limit=None)
    assert project.run() == all_of(videos[3], project)
    project.add_video("new.mp4")
    assert project.run() == all_of("new.mp4", project)


@pytest.mark.long
def test_new_weights_in_a_folder_detect_again(project, finished):
    project.retrain_detector()
    assert project.run() == NOTHING | {"detected": finished.first["detected"]}


@pytest.mark.long
def test_an_edited_plugin_is_named_and_computes_again(project, finished):
    project.edit_plugin()
    assert "The plug-in counting_plugins has changed" in run(project.folder, TARGET)
    detected = sorted((project.folder / "detected.txt").read_text().splitlines())
    assert detected == sorted(finished.first["detected"] * 2)


def test_a_shard_says_what_made_it(finished):
    made_by = read_manifest(finished.folder / RESULTS / "proposals/counted/1-of-1")["made_by"]
    assert (made_by["rule"], made_by["settings"]["detector"]["backend"]) == ("proposals", "counted")
    assert list(made_by["origins"]) == ["plug-in counting_plugins"]


def test_a_run_does_not_remake_a_file_that_a_setting_names(project):
    setting = f"detectors={{counted: {{weights: {RESULTS}/annotations/summary.csv}}}}"
    said = run(project.folder, TARGET, "-R", "annotations", "--config", setting, succeeds=False)
    assert f"Ask for {RESULTS}/annotations/summary.csv alone first" in said


def test_in_a_copy_of_the_datasets_results_a_setting_is_still_noticed(project):
    project.keep_only_the_datasets_results()
    assert planned(project.folder, TARGET) == set()
    assert planned(project.folder, TARGET, "--config", "ram={tau_r: 0.9}") == {"partition"}


@pytest.mark.long
def test_forcing_a_rule_computes_again(project, finished):
    assert project.run("--forcerun", "grounding") == NOTHING | {
        "grounded": finished.first["grounded"]
    }


def test_caches_with_no_keys_are_adopted(project, videos):
    """As Release 1 left them, but for Snakemake's records and one video's pictures."""
    shutil.rmtree(project.folder / RESULTS / "frames" / videos[1])
    project.forget_snakemake()
    for folder in [*project.folder.rglob(".kept"), *project.folder.rglob(".records")]:
        shutil.rmtree(folder)
    with unseen(file := project.folder / RESULTS / "frames/1-of-1/pictures.parquet"):
        PICTURES.write(PICTURES.read(file).assign(digest=None), file)
    project.edit(videos[0], "predicate", "folding", "book")
    (project.root / "labels.csv").touch()
    work = project.run()
    assert (work["detected"], work["grounded"]) == ([], [f"{videos[0]} book"])


@pytest.mark.long
def test_storage_shows_and_frees_what_no_setting_uses(project, videos):
    assert "of which 0 kB are unused" in storage(project)
    project.set(limit=2)
    project.run()
    project.set(limit=3)  # so that run was a trial
    assert "of which 0 kB are unused" in storage(project)
    project.set(limit=2)
    old = shutil.copytree(
        project.folder / RESULTS / "proposals/counted", project.folder / RESULTS / "proposals/old"
    )
    shown = storage(project, "own")
    assert "proposals/old  unused: no dataset or experiment names it" in shown
    assert "frames  unused: of frames that are no longer listed" in shown
    assert old.exists()

    pictures = set(project.folder.rglob("*.png"))
    frames = project.folder / RESULTS / "frames"
    own = [old / "proposal_quality.csv", old / "1-of-1/notes.txt", old.with_name("mine") / "a.txt"]
    own += [frames / video / name for video in videos[:3] for name in ("000001-a.png", "9.png")]
    for file in own:
        file.parent.mkdir(exist_ok=True)
        file.write_text("the user's")
    assert "were freed" in storage(project, "--free")
    for file in own:
        file.unlink()
    listed = PICTURES.read(project.folder / RESULTS / "frames/1-of-1/pictures.parquet").path
    assert set(project.folder.rglob("*.png")) == {project.folder / p for p in listed} < pictures
    assert not any(path.is_file() for path in old.rglob("*"))
    project.add_screenshot()
    assert project.run() == NOTHING


@pytest.mark.long
def test_storage_spares_what_the_last_run_used_and_what_cannot_be_made_again(project):
    typed = [
        "detectors={fine: {backend: counted, union_grid: 2}}",
        "datasets={own: {detector: fine}}",
    ]
    project.run("--config", *typed)
    fine = project.folder / RESULTS / "proposals/fine"
    assert "of which 0 kB were freed" in storage(project, "--free")
    project.run()
    assert "proposals/fine  unused" in storage(project)
    assert "proposals/fine  unused" not in storage(project, "own", "--config", *typed)
    for needed in (project.folder / "results/weights", project.root):
        needed.rename(away := project.folder / "away")
        assert "proposals/fine  unused" not in storage(project)
        away.rename(needed)
    storage(project, "--free")
    assert not fine.exists()


@pytest.mark.parametrize("seed", range(int(os.environ.get("EDIT_SEQUENCES", "2"))))
@pytest.mark.long
def test_after_any_edits_the_results_equal_a_fresh_runs(seed, project, videos, tmp_path):
    chance = random.Random(seed)
    edits = [
        lambda: project.edit(chance.choice(videos), "predicate", "wiping", "book"),
        lambda: project.edit(chance.choice(videos), "split", "test"),
        lambda: project.edit(chance.choice(videos), "object", "chair", "bag"),
        lambda: project.replace_video(chance.choice(videos)),
        lambda: project.add_video("a.mp4"),
        lambda: project.set(limit=chance.choice([2, 4, None])),
        lambda: project.set(shards=chance.choice([2, 3])),
        lambda: project.set(skip_unreadable=True),
        *(project.retrain_detector, project.add_screenshot),
        lambda: project.repoint(chance.choice(videos)),
        lambda: project.set(ram={"tau_gs": chance.choice([0.1, 0.25])}),
        *(project.rename_root, project.keep_only_the_datasets_results),
        *(project.edit_plugin, project.damage_features),
    ]
    for count, edit in enumerate(chance.sample(edits, len(edits)), 1):
        edit()
        if count % 4 == 0:
            project.add_screenshot(count)  # so that the cache is used again, if it was damaged
            project.run()
            fresh = project.fresh_copy(tmp_path / f"fresh-{count}")
            fresh.run()
            expected = digests(fresh.folder / RESULTS)
            assert len(expected) > 20
            assert expected.items() - digests(project.folder / RESULTS).items() == set()


@pytest.mark.long
def test_an_xml_file_edited_unseen_changes_the_labels_and_describes_no_picture(tmp_path):
    render_target(tmp_path / "voc", {"train": 4, "test": 1}, seed=0)
    voc = {"format": "voc", "root": "voc", "localizer": "demo", "preset": "small", "shards": 1}
    configure(tmp_path, {"datasets": {"voc": voc}})
    folder = tmp_path / "results/voc"
    target = "results/voc/localization/demo/windows/1-of-1"
    run(tmp_path, target)
    before = IMAGE_LABELS.read(folder / "localization/annotations/labels.parquet")
    image, name = before.iloc[0][["image", "class_name"]]
    with unseen(file := tmp_path / f"voc/Annotations/{image}.xml"):
        file.write_text(file.read_text().replace(f">{name}<", f">{name[::-1]}<"))

    run(tmp_path, target)
    after = pd.read_parquet(folder / "localization/annotations/labels.parquet")
    assert name[::-1] in after.class_name[after.image == image].tolist()
    log = folder / "logs/localization/demo/windows/1-of-1.log"
    assert "Computed 0 and reused 5." in log.read_text()
