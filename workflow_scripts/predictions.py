from boxless.data.media.cuts import shots_of
from boxless.detection.cache import ProposalCache, read_pairs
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
    network, _, words = load_model(job.input.model)
    # Opening the cache checks all its features, which the words never read.
    cache = ProposalCache(job.input.proposals) if network else None
    pairs = cache.pairs if network else read_pairs(job.input.proposals)
    if job.wildcards.given:
        vocabulary = (network or words).vocabulary
        pairs = pose(pairs, job.input.proposals, job.input.detections, vocabulary)
    if network:
        cache.pairs = pairs
        pairs = predict_test_split(network, cache, frames, job.device)
    else:
        pairs = on_frames(pairs, frames[frames["split"] == "test"])
    if words:
        pairs = words.predict_stored(pairs, job.input.views, frames)
    PREDICTIONS.write(pairs, job.output.table)
