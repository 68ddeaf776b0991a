from boxless.scene_graphs.words.sentences import SENTENCES, kept_sentences
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    vocabulary = Vocabulary.read(job.input.vocabulary)
    SENTENCES.write(kept_sentences(vocabulary, job.settings["model"], job.store), job.output.table)
