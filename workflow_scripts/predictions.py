from boxless.data.media.cuts import shots_of
from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.given_boxes import pose
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.models.storage import load_model
from boxless.storage.digests import digest_of
from boxless.tables import FRAMES, PICTURES, PREDICTIONS, on_frames
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    frames = FRAMES.read(job.input.frames)
    frames["shot"] = shots_of(frames, PICTURES.read(job.input.pictures))
    job.skip_if_kept(pictures=digest_of(frames["shot"].to_numpy()))
    (network, _, words), cache = load_model(job.input.model), ProposalCache(job.input.proposals)
    if job.wildcards.given:
        vocabulary = (network or words).vocabulary
        cache.pairs = pose(cache.pairs, job.input.proposals, job.input.detections, vocabulary)
    if network:
        pairs = predict_test_split(network, cache, frames, job.device)
    else:
        pairs = on_frames(cache.pairs, frames[frames["split"] == "test"])
    if words:
        pairs = words.predict_stored(pairs, job.input.views, frames)
    PREDICTIONS.write(pairs, job.output.table)
