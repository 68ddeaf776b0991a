from boxless.metrics.matching import require_truth
from boxless.scene_graphs.given_boxes import true_boxes
from boxless.tables import PICTURES, TRUTH, on_frames
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.proposals_job import describe

with running(snakemake) as job:
    require_truth(truth := TRUTH.read(job.input.truth_test))
    pictures = PICTURES.read(job.input.pictures)
    describe(job, true_boxes(on_frames(truth, pictures)), pictures)
