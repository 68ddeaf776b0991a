"""What the teacher's and the student's scripts share."""

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.models.class_embeddings import CLASS_EMBEDDINGS
from boxless.scene_graphs.models.storage import save_model
from boxless.scene_graphs.settings import Recipe
from boxless.scene_graphs.training.stages import Trained, Trainer
from boxless.storage.csv_files import write_csv
from boxless.vision.cache import ProposalCache
from boxless.workflow.job import Job
from boxless.workflow.proposals_job import proposal_settings


def trainer_of(job: Job) -> Trainer:
    embeddings = job.input.embeddings
    return Trainer(
        recipe=Recipe(**job.settings["recipe"]),
        cache=ProposalCache(job.input.proposals),
        vocabulary=Vocabulary.read(job.input.vocabulary),
        class_embeddings=CLASS_EMBEDDINGS.read(embeddings) if embeddings else None,
        device=job.device,
        progress=job.progress,
    )


def save_outputs(job: Job, trained: Trained) -> None:
    save_model(trained.model, proposal_settings(job, job.settings["proposals"]), job.output.model)
    write_csv(trained.losses, job.output.losses)
