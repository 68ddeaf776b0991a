from boxless.data.vcoco_roles import write_detections
from boxless.metrics.role_ap import role_detections
from boxless.tables import PREDICTIONS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    vocabulary = Vocabulary.read(job.input.vocabulary)
    detections = role_detections(PREDICTIONS.read(job.input.predictions), vocabulary)
    write_detections(detections, job.output.detections)
