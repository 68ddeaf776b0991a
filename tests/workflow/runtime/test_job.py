import os
import subprocess
import sys
from contextlib import ExitStack

from killed_writers import kill_while_writing

# In a process of its own, since a job takes over the logger and the garbage collector.
IDLE_JOB = """
import os, sys, types
from snakemake.iocontainers import Namedlist
from boxless.workflow.runtime.job import running
job = types.SimpleNamespace(
    output=Namedlist(sys.argv[1:]), log=["log"], threads=1, resources={"gpu": 1}, config={},
    rule="idle", params=Namedlist(fromdict={"version": 1}),
    **dict.fromkeys(["input", "wildcards"], Namedlist()),
)
with running(job):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def start_job(folder, *outputs):
    """It prints its cards, and runs until its input is closed."""
    (folder / ".snakemake").mkdir(exist_ok=True)
    return subprocess.Popen(
        [sys.executable, "-c", IDLE_JOB, *(outputs or ["results/k/idle"])],
        cwd=folder,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "3,5"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def test_a_job_clears_its_own_half_written_outputs_and_no_other_jobs(tmp_path):
    outputs = [f"results/k/{name}" for name in ("recall.csv", "losses.csv", "seed_1/model")]
    own = [kill_while_writing(tmp_path / path) for path in outputs]
    others = [
        kill_while_writing(tmp_path / "results/k" / name)
        for name in ("a-recall.csv", "seed_1/teacher")
    ]
    job = start_job(tmp_path, *outputs)
    job.communicate()
    assert job.returncode == 0
    assert [path for path in own + others if path.exists()] == others


def test_each_job_takes_a_card_of_its_own_and_a_killed_one_frees_it(tmp_path):
    with ExitStack() as stack:
        first = stack.enter_context(start_job(tmp_path))
        assert first.stdout.readline() == "3\n"
        assert stack.enter_context(start_job(tmp_path)).stdout.readline() == "5\n"
        first.kill()
        first.wait()
        assert stack.enter_context(start_job(tmp_path)).stdout.readline() == "3\n"
