"""What SIGKILL leaves behind when it comes in the middle of a write."""

import signal
import subprocess
import sys

DOOMED = """
import os, pathlib, signal, sys
from boxless.storage.atomic import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as partial:
    if not partial.suffix:
        partial.mkdir()
        partial /= "part"
    partial.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def kill_while_writing(path):
    """The half-written file, or folder if `path` has no suffix."""
    before = set(path.parent.glob("*"))
    assert subprocess.run([sys.executable, "-c", DOOMED, path]).returncode == -signal.SIGKILL
    (left,) = set(path.parent.glob("*")) - before
    return left
