from boxless.detection.cache import read_pairs
from boxless.reports.plots import plot_sweep
from boxless.scene_graphs.audit.sweep import baselines, threshold_sweep
from boxless.scene_graphs.labels.decision import Assignment
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.csv_files import write_csv
from boxless.tables import EVIDENCE, TRUTH, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    labels = WEAK_LABELS.read(job.input.weak_labels)
    scene = (
        read_pairs(job.input.proposals, on=labels),
        labels,
        TRUTH.read(job.input.truth_train),
        Vocabulary.read(job.input.vocabulary),
    )
    assignment = Assignment(EVIDENCE.read(job.input.evidence), abstains=job.settings["abstains"])
    configured = Thresholds(**job.settings["ram"])
    sweep, plain = (
        threshold_sweep(assignment, *scene, configured, job.settings["matcher"]),
        baselines(*scene),
    )
    write_csv(sweep, job.output.table)
    write_csv(plain, job.output.baselines)
    plot_sweep(sweep, plain, job.output.plot)
