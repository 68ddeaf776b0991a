from boxless.audit.sweep import baselines, threshold_sweep
from boxless.dag.job import running
from boxless.detection.cache import read_pairs
from boxless.labels.decision import Contest
from boxless.reports.sweep_plot import plot_sweep
from boxless.settings.matchers import Thresholds
from boxless.tables import EVIDENCE, TRUTH, WEAK_LABELS, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    labels = WEAK_LABELS.read(job.input.weak_labels)
    scene = (
        read_pairs(job.input.proposals, on=labels),
        labels,
        TRUTH.read(job.input.truth_train),
        Vocabulary.read(job.input.vocabulary),
    )
    contest = Contest(EVIDENCE.read(job.input.evidence), abstains=job.settings["abstains"])
    configured = Thresholds(**job.settings["ram"])
    sweep, plain = (
        threshold_sweep(contest, *scene, configured, job.settings["matcher"]),
        baselines(*scene),
    )
    write_csv(sweep, job.output.table)
    write_csv(plain, job.output.baselines)
    plot_sweep(sweep, plain, job.output.plot)
