import subprocess
import sys
from pathlib import Path

import pytest

from boxless.core.progress import Reading, log_reuse, report_to, tracked
from boxless.workflow.terminal.ending import account_of_work
from boxless.workflow.terminal.plain import PlainView
from boxless.workflow.terminal.progress import PlannedJob, Run, clock, meter_of


class Watch:
    time = 0

    def __call__(self):
        return self.time


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    report_to(None)


def new_run():
    """Four shards, then one training."""
    rules, watch = ["detect"] * 4 + ["train"], Watch()
    jobs = {
        n: PlannedJob(rule, f"cats {rule}", f"#{n}", meter=meter_of(Path(f"{n}.log")))
        for n, rule in enumerate(rules)
    }
    return Run(jobs, now=watch), watch


def started(run, number):
    job = run.jobs[number]
    run.start(job)
    report_to(job.meter)
    return job


def test_a_loop_tells_the_run_its_time_left_once_it_has_a_pace(monkeypatch, capsys):
    run, watch = new_run()
    monkeypatch.setattr("boxless.core.progress.monotonic", watch)
    job, said = started(run, 0), []
    for _ in tracked(range(996, 1000), "détection", "frame", done=996):  # as if resumed
        job.read_meter()
        said.append(job.activity())
        watch.time += 3
    job.read_meter()
    assert [*said, job.activity()] == [
        "détection: frame 996 of 1,000",
        "détection: frame 997 of 1,000",
        "détection: frame 998 of 1,000, about 0:06 left",
        "détection: frame 999 of 1,000, about 0:03 left",
        "détection: frame 1,000 of 1,000",
    ]
    assert job.share == 1
    assert capsys.readouterr() == ("", "")


def test_a_loop_outside_a_job_yields_its_items_and_leaves_no_file():
    assert list(tracked(iter("abc"), "reading", "letter")) == ["a", "b", "c"]
    assert not list(Path().iterdir())


def test_reused_work_is_told_apart():
    run, _ = new_run()
    for number, computed in ((0, 0), (1, 3)):
        job = started(run, number)
        log_reuse(computed, 10)
        run.finish(job)
    assert account_of_work(run) == ["Computed  detect (7 of 10 reused)", "Reused    detect"]


def test_a_long_job_breaks_a_pipes_silence(capsys):
    run, watch = new_run()
    view = PlainView(run)
    run.start(run.jobs[4])
    run.jobs[4].reading = Reading("step 1 of 10", 0.1, 2700)
    for watch.time in (299, 300, 599):
        view.refresh()
    assert capsys.readouterr().err == "[0/5] cats train #4 (step 1 of 10, about 45:00 left)\n"


def test_hours_are_not_mistaken_for_minutes():
    assert [clock(seconds) for seconds in (59.6, 3599, 7500)] == ["1:00", "59:59", "2 h 05 min"]


def test_the_plug_in_loads_nothing_heavy():
    heavy = "{'pandas', 'pydantic', 'rich', 'torch'}"
    code = f"import sys, snakemake_logger_plugin_boxless; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
