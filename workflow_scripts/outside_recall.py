from boxless.dag.job import running
from boxless.scoring.recall import listed_recall
from boxless.scoring.triplets import OUTSIDE_TRIPLETS
from boxless.tables import TRUTH, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    triplets, truth = OUTSIDE_TRIPLETS.read(job.input.triplets), TRUTH.read(job.input.truth_test)
    recall = listed_recall(triplets, truth, Vocabulary.read(job.input.vocabulary))
    write_csv(recall, job.output.recall)
