"""python -m benchmarks [STAGE ...]"""

import argparse
import tempfile
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import pandas as pd
import pyarrow
import torch

from benchmarks.harness import Bench, Result
from boxless.core.devices import best_device
from boxless.storage.csv_files import write_csv

# Each is a module here, whose `measure(bench)` yields a Result for each row.
STAGES = ["frames", "recall", "vinvl", "grounding", "training", "windows", "batches"]
RESULTS = Path("results/benchmarks.csv")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"of {', '.join(STAGES)}")
    parser.add_argument("--out", type=Path, help=f"the table to update, by default {RESULTS}")
    parser.add_argument("--small", action="store_true", help="try the code; stored only to --out")
    options = parser.parse_args()
    if unknown := set(options.stages) - set(STAGES):
        parser.error(f"there is no stage {min(unknown)}. Choose from: {', '.join(STAGES)}.")
    out = options.out or (None if options.small else RESULTS)

    torch.set_num_threads(1)
    pyarrow.set_cpu_count(1)
    for stage in options.stages or STAGES:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(best_device(), Path(scratch), options.small)
            for result in import_module(f"benchmarks.{stage}").measure(bench):
                print(
                    f"{result.stage:18}{result.ratio:6.2f}×  {result.baseline_seconds:7.2f} s to"
                    f"{result.seconds:7.2f} s on {result.device}; {result.agreement}",
                    flush=True,
                )
                if out:
                    record(result, out)


def record(result: Result, path: Path) -> None:
    """Replace the stage's row, and keep the others."""
    row = pd.DataFrame([{"stage": result.stage, "ratio": result.ratio} | asdict(result)]).round(3)
    rows = pd.concat([pd.read_csv(path), row]) if path.exists() else row
    write_csv(rows.drop_duplicates("stage", keep="last").sort_values("stage"), path)


if __name__ == "__main__":
    main()
