from boxless.dag.job import running
from boxless.detection.cache import ProposalCache
from boxless.models.prediction import predict_test_split
from boxless.models.storage import load_model
from boxless.tables import FRAMES, PREDICTIONS

with running(snakemake) as job:
    model, cache = load_model(job.input.model).model, ProposalCache(job.input.proposals)
    predictions = predict_test_split(model, cache, FRAMES.read(job.input.frames), job.device)
    PREDICTIONS.write(predictions, job.output.table)
