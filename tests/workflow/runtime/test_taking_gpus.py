import os
import subprocess
import sys

import pytest

from boxless.workflow.runtime.gpus import is_given_a_gpu

JOB = """
import errno, fcntl, os, sys
from contextlib import ExitStack
from unittest.mock import Mock
from boxless.workflow.runtime.gpus import take_a_gpu

fcntl.flock = fcntl.lockf = Mock(side_effect=OSError(errno.ENOSYS, "Function not implemented"))
with ExitStack() as held:
    take_a_gpu(held)
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def start(tmp_path):
    """Start a job on a disk without flock. It lasts until its input closes."""
    jobs = []

    def started(cards):
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": cards}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", JOB]
        jobs.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes))
        return jobs[-1]

    yield started
    for job in jobs:
        with job:
            job.kill()


def card_of(job):
    return job.stdout.readline().strip()


def test_jobs_that_start_at_once_get_different_cards_and_then_share_them_evenly(start):
    for _ in range(2):
        assert sorted(map(card_of, [start("3,5"), start("3,5")])) == ["3", "5"]


def test_a_killed_jobs_card_is_free_at_once(start):
    assert card_of(start("3,5")) == "3"
    second = start("3,5")
    assert card_of(second) == "5"
    second.kill()
    second.wait()
    assert card_of(start("3,5")) == "5"


def test_a_card_is_known_by_its_name_and_not_its_place(start):
    assert [card_of(start(cards)) for cards in ("3,5", "5,3", "7")] == ["3", "5", "7"]


def test_gres_gives_a_gpu_only_under_slurm(monkeypatch):
    asked = [{"gpu": 1}, {"gpu": 0, "gres": "gpu:a100:1"}, {"gres": "scratch:10G"}, {}]
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    assert list(map(is_given_a_gpu, asked)) == [True, False, False, False]
    monkeypatch.setenv("SLURM_JOB_ID", "12")
    assert list(map(is_given_a_gpu, asked)) == [True, True, False, False]
