from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.given_boxes import pose
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.models.storage import load_model
from boxless.tables import FRAMES, PREDICTIONS
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    model, cache = load_model(job.input.model).model, ProposalCache(job.input.proposals)
    if job.wildcards.given:
        cache.pairs = pose(cache.pairs, job.input.proposals, job.input.detections, model.vocabulary)
    predictions = predict_test_split(model, cache, FRAMES.read(job.input.frames), job.device)
    PREDICTIONS.write(predictions, job.output.table)
