"""What the teacher's and the student's scripts share."""

from boxless.dag.job import Job
from boxless.detection.cache import ProposalCache
from boxless.models.class_embeddings import CLASS_EMBEDDINGS
from boxless.models.storage import save_model
from boxless.settings.detectors import ProposalSettings
from boxless.settings.learning import Recipe
from boxless.tables import write_csv
from boxless.training.stages import Trained, Trainer
from boxless.vocabulary import Vocabulary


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
    save_model(trained.model, ProposalSettings(**job.settings["proposals"]), job.output.model)
    write_csv(trained.losses, job.output.losses)
