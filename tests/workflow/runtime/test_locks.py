import os
import shutil
import signal
import subprocess
import sys

import pytest

from boxless.workflow.runtime.locks import LOCKS, RECORDS, RUN_VARIABLE

RUN = f"claim_folder(); print(os.environ['{RUN_VARIABLE}'], flush=True); sys.stdin.read()"
UNLOCKING_RUN = f"sys.argv.append('--unlock'); {RUN}"
JOB = "watch_the_run(); print('working', flush=True); sys.stdin.read()"
WITHOUT_FLOCK = "fcntl.flock = lambda *_: os.close(-1); "  # raises an OSError, as such a disk does


@pytest.fixture
def start(tmp_path):
    """Start a run or a job, which lasts until its input closes. Gives it with its first line."""
    processes = []

    def started(code, **variables):
        process = subprocess.Popen(
            [sys.executable, "-c", f"from boxless.workflow.runtime.locks import *; {code}"],
            cwd=tmp_path,
            env=os.environ | variables,
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        processes.append(process)
        return process, process.stdout.readline().strip()

    yield started
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def lock(tmp_path):
    path = tmp_path / LOCKS / "0.output.lock"
    path.parent.mkdir(parents=True)
    path.touch()
    return path


@pytest.fixture
def record(tmp_path):
    """Of a run on another host."""
    path = tmp_path / RECORDS / "run-12-abcd@another-node"
    path.parent.mkdir(parents=True)
    path.touch()
    return path


def words_of_a_new_run(start, code=RUN):
    return start(code)[0].communicate()[1]


def test_a_lock_stays_until_every_run_is_dead(start, lock):
    first, second = start(RUN)[0], start(RUN)[0]
    first.kill()
    first.wait()
    assert f"at work in this folder (process {second.pid} " in words_of_a_new_run(start)
    assert lock.exists()
    second.kill()
    second.wait()
    assert "was killed" in words_of_a_new_run(start)
    assert not any(lock.parent.iterdir())


@pytest.mark.parametrize("code", [RUN, UNLOCKING_RUN], ids=["plain", "unlocking"])
def test_a_suspended_run_keeps_its_lock(start, lock, code):
    start(RUN)[0].send_signal(signal.SIGSTOP)
    assert "is at work" in words_of_a_new_run(start, code)
    assert lock.exists()


def test_a_lock_that_no_run_of_ours_took_stays(start, lock):
    assert words_of_a_new_run(start) == ""
    assert lock.exists()


def test_another_hosts_lock_stays_until_it_is_unlocked(start, lock, record):
    os.utime(record, (0, 0))  # however old
    words = words_of_a_new_run(start)
    assert "may be at work in this folder (process 12 on another-node)" in words
    assert "boxless run --unlock" in words
    assert lock.exists()
    assert "was killed" in words_of_a_new_run(start, UNLOCKING_RUN)
    assert not lock.exists()


def test_without_flock_jobs_run_and_no_lock_is_cleared_unasked(start, lock):
    run, name = start(WITHOUT_FLOCK + RUN)
    assert start(WITHOUT_FLOCK + JOB, **{RUN_VARIABLE: name})[1] == "working"
    run.kill()
    run.wait()
    assert "boxless run --unlock" in words_of_a_new_run(start, WITHOUT_FLOCK + RUN)
    assert lock.exists()
    assert "was killed" in words_of_a_new_run(start, WITHOUT_FLOCK + UNLOCKING_RUN)
    assert not lock.exists()


def test_a_job_outlives_the_end_of_another_run(start, lock):
    name = start(RUN)[1]
    shutil.rmtree(lock.parent)  # as Snakemake does
    assert start(JOB, **{RUN_VARIABLE: name})[1] == "working"


def test_a_job_ends_with_its_run(start):
    run, name = start(RUN)
    job, words = start(JOB, **{RUN_VARIABLE: name})
    assert words == "working"
    run.kill()
    assert job.wait(60) == 1
    assert start(JOB, **{RUN_VARIABLE: name})[1] == ""


def test_another_hosts_job_ends_when_a_new_run_takes_over(start, record):
    job, words = start(JOB, **{RUN_VARIABLE: record.name})
    assert words == "working"
    start(UNLOCKING_RUN)
    assert job.wait(60) == 1
