"""Where a long job keeps what it has finished, so that a killed run can go on from there.

Snakemake deletes a failed job's outputs, so the folder is not among them.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def progress_folder(output: Path, params: Any, inputs: Iterable[Path]) -> Path:
    """A folder beside `output`, named by the job's params and inputs. Others' are removed."""
    files = [
        file for path in inputs for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    ]
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    key = hashlib.sha256(json.dumps([params, stamps], sort_keys=True).encode()).hexdigest()[:16]
    folder = output.with_name(f".progress-{output.name}-{key}")
    for other in output.parent.glob(f".progress-{output.name}-{'?' * len(key)}"):
        if other != folder:
            shutil.rmtree(other)
    return folder
