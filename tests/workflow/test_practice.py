from functools import partial

import pandas as pd
import pytest
import workflow_runs

pytestmark = [pytest.mark.workflow, pytest.mark.long]


def test_the_practice_runs_as_written_from_the_wheel(site, tmp_path):
    shell = partial(workflow_runs.shell, tmp_path, PYTHONPATH=str(site), HF_HUB_OFFLINE="1")

    def book_taken():
        """The left edge of the book that the label of the page's card took."""
        pairs = pd.read_parquet(tmp_path / "results/kitchen/sttran_full/partition.parquet")
        chosen = "video == 'clip19.mp4' and frame == 6 and object_class == 'book'"
        return pairs.query(f"{chosen} and partition == 'P+'").object_x1.item()

    assert str(site) in shell("python -c 'import boxless; print(boxless.__file__)'")
    steps = workflow_runs.steps_of("practice.md")
    for title in ("Get clips", "Label", "Check", "Train", "Audit"):
        shell(steps.pop(title))
    assert (tmp_path / "clip19-6.png").exists()
    assert abs(book_taken() - 188) > 20

    detections = next(tmp_path.glob("results/kitchen/proposals/pixels/*/detections.parquet"))
    detected_at = detections.stat().st_mtime_ns
    shell(steps.pop("Correct"))
    assert book_taken() == pytest.approx(188, abs=3)
    assert detections.stat().st_mtime_ns == detected_at

    shell(steps.pop("Predict"))
    assert not steps
    assert (tmp_path / "graphs/new.html").exists()
    events = pd.read_csv(tmp_path / "graphs/new.events.csv").set_index(["predicate", "object"])
    for words, end in {
        ("sitting on", "chair"): 8,
        ("holding", "sandwich"): 8,
        ("eating", "sandwich"): 4,
    }.items():
        assert events.loc[[words], ["start", "end"]].to_numpy().tolist() == [
            pytest.approx([0, end], abs=0.75)
        ]
