from boxless.scene_graphs.models.storage import save_model
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.proposals_job import proposal_settings
from boxless.workflow.runtime.training_job import words_of

with running(snakemake) as job:
    proposals = proposal_settings(job, job.settings["proposals"])
    save_model(None, proposals, job.output.model, words_of(job))
