"""What each rule writes on the demo, beside its version. `make record-outputs` runs this file.

Floating point differs between processors, so a file is recorded as a few figures, not a digest.
"""

import csv
import hashlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from workflow_runs import command, run

from boxless.core.installation import WORKFLOW_ROOT
from boxless.localization.transfer.scores import Weighting
from boxless.workflow.runtime.directives import stage_of

RECORD = Path(__file__).with_name("rule_outputs.json")
RESULTS = [
    *("exclusions.csv", "parity.csv", "proposals/pixels/proposal_quality.csv"),
    *("sttran_full/pseudo_labels.json", "sttran_full/triplet_map.csv", "window_recall.csv"),
    *("tst_app/corloc.csv", "tst_app/boxes.json", "deep_tst_app/map.csv"),
    *("deep_tst_app/corloc.csv", "localization/report.html"),
    *("patches/corloc.csv", "patches/map.csv", "comparison.csv"),
]
TARGETS = ["demo", *(f"results/demo/{name}" for name in RESULTS)]
# Training magnifies a processor's rounding: with other instructions, a mean moved by up to 1.6%.
TOLERANCE, TOLERANCE_AFTER_TRAINING = 1e-3, 0.1
TRAINING = {"teacher", "segmenter", "basic_mil"}
# Rounding decides between points of a grid that score alike, so a search is judged by its scores.
GRID_POINT = [f"{kind}_{name}" for kind in ("thing", "stuff") for name in Weighting._fields]


def versions():
    return {
        rule: stage_of(rule, file).version
        for file in WORKFLOW_ROOT.glob("rules/*.smk")
        for rule in re.findall(
            r"^rule (\w+):\n(?: .*\n)*? +script:", file.read_text(), re.MULTILINE
        )
    }


def measured(folder, targets=TARGETS):
    """For each rule that ran in `folder`: its `version`, the rules it `reads`, and `figures`."""
    listing = subprocess.check_output(
        command(*targets, "--detailed-summary"), cwd=folder, text=True
    )
    rows = csv.DictReader(listing[listing.index("output_file") :].splitlines(), delimiter="\t")
    jobs = {row["output_file"]: row for row in rows if row["rule"]}
    rules = defaultdict(lambda: {"reads": set(), "figures": {}})
    for name, job in sorted(jobs.items()):
        rule = rules[job["rule"]]
        rule["reads"] |= {jobs[f]["rule"] for f in job["input-file(s)"].split(",") if f in jobs}
        rule["figures"][name] = figures_of(folder / name)
    return {
        name: {"version": versions()[name], **rule, "reads": sorted(rule["reads"])}
        for name, rule in sorted(rules.items())
    }


def figures_of(path):
    """A digest of its words, and the mean size of each of its sets of numbers."""
    words, means = hashlib.sha256(), []
    for file in sorted(path.rglob("[!.]*.*")) if path.is_dir() else [path]:
        for name, values in _columns(file):
            words.update(name.encode())
            if values.dtype.kind in "biuf":
                means.append(
                    float(f"{np.nan_to_num(np.abs(values * 1.0)).sum() / max(values.size, 1):.6g}")
                )
            else:
                words.update(str(sorted(set(map(str, values)))).encode())
    return " ".join([words.hexdigest()[:8], *map(str, means)])


def _columns(file):
    if file.suffix in (".parquet", ".csv"):
        table = pd.read_csv(file) if file.suffix == ".csv" else pd.read_parquet(file)
        yield "rows", np.array(len(table))
        for name, column in table.drop(columns=["digest", *GRID_POINT], errors="ignore").items():
            yield name, np.array(column.explode().dropna().tolist())
    elif file.suffix == ".safetensors":
        weights = load_file(file)
        yield str(sorted(weights)), np.concatenate([w.ravel() for w in weights.values()])
    elif file.suffix == ".f16":
        yield file.name, np.fromfile(file, np.float16).astype(float)
    elif file.suffix == ".json":
        yield file.name, np.array(re.findall(r'"(\w+)":', file.read_text()))


def same(then, now, tolerance):
    (old_words, *old), (new_words, *new) = then.split(), now.split()
    close = (isclose(float(a), float(b), rel_tol=tolerance) for a, b in zip(old, new, strict=True))
    return old_words == new_words and all(close)


def lineage(rule, rules):
    return {rule}.union(
        *(lineage(earlier, rules) for earlier in set(rules[rule]["reads"]) - {rule})
    )


def unexplained(recorded, current):
    """The files that changed, though neither their rule's version did, nor any before it."""
    raised = {r for r in current if recorded.get(r, {}).get("version") != current[r]["version"]}
    changed = defaultdict(list)
    for rule in current:
        if raised.isdisjoint(earlier := lineage(rule, current)):
            tolerance = TOLERANCE_AFTER_TRAINING if earlier & TRAINING else TOLERANCE
            old, new = recorded[rule]["figures"], current[rule]["figures"]
            for name in old.keys() & new.keys():
                if not same(old[name], new[name], tolerance):
                    changed[rule].append(name)
    return dict(changed)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        run(scratch, *TARGETS)
        current = measured(Path(scratch))
    if RECORD.exists() and (faults := unexplained(json.loads(RECORD.read_text()), current)):
        sys.exit(f"Raise the version of these rules first, since their outputs changed: {faults}")
    RECORD.write_text(json.dumps(current, indent=1) + "\n")
