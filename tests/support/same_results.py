"""Comparing two folders of results: python -m same_results ONE OTHER"""

import hashlib
import sys
from pathlib import Path


def digests(results):
    """Of every file but logs and what is kept. What a killed job left lying about counts."""
    return {
        str(path.relative_to(results)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in results.rglob("*")
        if path.is_file() and not is_log(path) and not is_kept(path)
    }


def is_log(path):
    return path.suffix == ".log" or path.name.startswith("events.out.tfevents.")


def is_kept(path):
    return not {".kept", ".records"}.isdisjoint(path.parts) and ".partial-" not in str(path)


def differences(one, other):
    ours, theirs = digests(one), digests(other)
    assert ours, f"{one} holds no results"
    return sorted({name for name, _ in ours.items() ^ theirs.items()})


if __name__ == "__main__":
    if names := differences(*map(Path, sys.argv[1:])):
        sys.exit("These files differ:\n" + "\n".join(names))
