import subprocess
import sys
from pathlib import Path

import pytest

from boxless.storage.kept import log_reuse
from boxless.workflow.terminal.ending import account_of_work
from boxless.workflow.terminal.meters import FOLDER, Meter, Reading
from boxless.workflow.terminal.outline import Outline, PlannedJob, Stage
from boxless.workflow.terminal.plain import PlainView
from boxless.workflow.terminal.progress import PACES, Progress, clock

DETECT, TRAIN = Stage("cats", "detect"), Stage("cats", "train")
COUNTING_JOB = """
from pathlib import Path
from tqdm import tqdm
from boxless.workflow.terminal.meters import Meter
Meter(Path("job.log")).take_over_bars()
with tqdm(desc="Détection", total=8000, unit="frame", disable=None) as bar:
    bar.update(2000)
"""


class Watch:
    time = 0

    def __call__(self):
        return self.time


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_run():
    """Four shards, then one training."""
    stages, watch = [DETECT] * 4 + [TRAIN], Watch()
    jobs = {n: PlannedJob(stage, f"#{n}", (), Path(f"{n}.log")) for n, stage in enumerate(stages)}
    return Progress(Outline(jobs), watch), watch


def work(progress, watch, numbers, seconds):
    for number in numbers:
        progress.start(progress.jobs[number])
    watch.time += seconds
    for number in numbers:
        progress.finish(progress.jobs[number])


def test_a_jobs_bar_reaches_the_run_and_not_the_screen():
    FOLDER.mkdir(parents=True)
    done = subprocess.run([sys.executable, "-c", COUNTING_JOB], capture_output=True, check=True)
    reading = Meter(Path("job.log")).read()
    assert (done.stdout, done.stderr) == (b"", b"")
    assert (reading.share, reading.words) == (0.25, "détection: frame 2,000 of 8,000")


def test_running_jobs_foretell_those_that_wait():
    progress, watch = new_run()
    for number in (0, 1):
        progress.start(progress.jobs[number])
        progress.jobs[number].reading = Reading(0.25, 300, "")
    watch.time = 100
    assert progress.time_left(DETECT) == (300 + 400, True)
    assert str(progress.time_left()) == "at least 11:41 left"


def test_the_next_run_knows_every_stages_time():
    progress, watch = new_run()
    work(progress, watch, range(4), 60)
    work(progress, watch, [4], 600)
    progress.save_paces()
    assert str(new_run()[0].time_left()) == "about 14:00 left"
    PACES.write_text("{")
    assert not new_run()[0].time_left().is_known


def test_reused_work_is_told_apart_and_sets_no_pace(caplog):
    progress, watch = new_run()
    for number, computed in ((0, 0), (1, 3)):
        with caplog.at_level("INFO"):
            log_reuse(computed, 10)
        Path(f"{number}.log").write_text(caplog.messages[-1])
    work(progress, watch, [0, 1], 5)
    assert not progress.time_left(DETECT).is_known
    assert account_of_work(progress) == ["Computed  detect (7 of 10 reused)", "Reused    detect"]


def test_a_long_job_breaks_a_pipes_silence(capsys):
    progress, watch = new_run()
    view = PlainView(progress)
    progress.start(progress.jobs[4])
    progress.jobs[4].reading = Reading(0.1, 2700, "step 1 of 10")
    for watch.time in (299, 300, 599):
        view.refresh()
    assert capsys.readouterr().err == "[0/5] cats train #4 (step 1 of 10); at least 45:08 left\n"


def test_hours_are_not_mistaken_for_minutes():
    assert [clock(seconds) for seconds in (59.6, 3599, 7500)] == ["1:00", "59:59", "2 h 05 min"]
