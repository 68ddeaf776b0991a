"""What the demo prints when it is done."""

from pathlib import Path

from boxless.reports.summary import format_comparison
from boxless.storage.csv_files import read_result_csv

FILES = {
    "report.html": "open this first: the comparison, and every pseudo-label",
    "summary.csv": "every figure of both models",
    "threshold_sweep.csv": "the pseudo-labels that other thresholds would give",
    "sttran_full/": "its pseudo-labels, model, predictions and recall",
    "source/videos/": "the rendered videos",
}


def closing_words(summary: Path) -> str:
    files = "\n".join(f"  {summary.parent}/{name:<21}{what}" for name, what in FILES.items())
    return (
        f"\n{format_comparison(read_result_csv(summary))}\n\n"
        "The demo's data is synthetic: these figures show that the workflow runs, and say "
        f"nothing of real video.\n\n{files}\n"
    )
