from boxless.detection.cache import read_detections, read_pairs
from boxless.detection.detector import BackboneSource
from boxless.detection.frame_proposals import boxes_by_frame
from boxless.detection.kept_proposals import write_shard
from boxless.scene_graphs.words.views import Viewing, subjects_to_view
from boxless.tables import PICTURES
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    shards, pictures = [job.input.proposals], PICTURES.read(job.input.pictures)
    frames = boxes_by_frame(read_detections(shards), read_pairs(shards))
    write_shard(
        pictures,
        Vocabulary.read(job.input.vocabulary),
        BackboneSource(features=Viewing(**job.settings), union_grid=0),
        lambda: job.device,
        job.output.shard,
        job.store,
        given={name: subjects_to_view(frame) for name, frame in frames.items()},
    )
