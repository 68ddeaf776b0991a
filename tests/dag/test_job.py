import subprocess
import sys

from killed_writers import kill_while_writing

# In a process of its own, since a job takes over the logger and the garbage collector.
EMPTY_JOB = """
import sys, types
from snakemake.iocontainers import Namedlist
from boxless.dag.job import running
given = dict.fromkeys(["input", "wildcards", "params", "resources"], Namedlist())
job = types.SimpleNamespace(output=Namedlist(sys.argv[1:]), log=["log"], threads=1, **given)
with running(job):
    pass
"""


def test_a_job_clears_its_own_half_written_outputs_and_no_other_jobs(tmp_path):
    outputs = [tmp_path / name for name in ("recall.csv", "losses.csv", "seed_1/model")]
    own = [kill_while_writing(path) for path in outputs]
    others = [kill_while_writing(tmp_path / name) for name in ("a-recall.csv", "seed_1/teacher")]
    subprocess.run([sys.executable, "-c", EMPTY_JOB, *outputs], cwd=tmp_path, check=True)
    assert [path for path in own + others if path.exists()] == others
