from boxless.data.media.cuts import shots_of
from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.given_boxes import pose
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.models.storage import load_model
from boxless.storage.digests import digest_of
from boxless.tables import FRAMES, PICTURES, PREDICTIONS
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    frames = FRAMES.read(job.input.frames)
    frames["shot"] = shots_of(frames, PICTURES.read(job.input.pictures))
    job.skip_if_kept(pictures=digest_of(frames["shot"].to_numpy()))
    model, cache = load_model(job.input.model).model, ProposalCache(job.input.proposals)
    if job.wildcards.given:
        cache.pairs = pose(cache.pairs, job.input.proposals, job.input.detections, model.vocabulary)
    predictions = predict_test_split(model, cache, frames, job.device)
    PREDICTIONS.write(predictions, job.output.table)
