from boxless.data.vcoco_roles import RoleTruth
from boxless.metrics.recall import over_seeds
from boxless.metrics.role_ap import SCENARIOS, role_ap, role_detections
from boxless.storage.csv_files import write_csv
from boxless.tables import FRAMES, PREDICTIONS, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    if job.input.official:
        pictures = FRAMES.read(job.input.frames).query("split == 'test'")["video"]
        truth = RoleTruth.official(*job.input.official, pictures)
    else:
        truth = RoleTruth.of_triplets(TRUTH.read(job.input.truth_test))
    vocabulary = Vocabulary.read(job.input.vocabulary)
    found = (role_detections(PREDICTIONS.read(run), vocabulary) for run in job.input.predictions)
    write_csv(over_seeds([role_ap(each, truth) for each in found], SCENARIOS), job.output.table)
