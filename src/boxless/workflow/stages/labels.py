"""The stages that turn evidence and corrections into pseudo-labels."""

from boxless.config.experiments import SceneGraphExperiment
from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredFile
from boxless.workflow.stages.frames import picture_tables
from boxless.workflow.stages.grounding import grounding_tables
from boxless.workflow.stages.proposals import Features, learned_folder, proposal_shards
from boxless.workflow.stages.stage import DatasetSize, Files, Memory, Settings, Stage


def corrections_table(stage: Stage, experiment: SceneGraphExperiment) -> list[str]:
    applies = stage.config.dataset(stage.dataset).corrections and not experiment.supervised
    return [f"{stage.folder}/annotations/corrections.parquet"] if applies else []


def applied_corrections(stage: Stage) -> list[str]:
    listing = f"{stage.folder}/{stage.experiment.name}/applied_corrections.csv"
    return [listing] if corrections_table(stage, stage.experiment) else []


def added_shard(stage: Stage) -> list[str]:
    """List the shard of the pairs that corrections add, if the experiment takes corrections."""
    own = stage.experiment
    shard = f"{stage.folder}/proposals/{own.detector}/added_boxes/{own.features_folder}/all"
    return [shard] if corrections_table(stage, own) else []


def _truth_if_supervised(stage: Stage) -> list[str]:
    """This is the only way by which true boxes reach a partition or a model."""
    truth = f"{stage.folder}/annotations/truth_train.parquet"
    return [truth] if stage.experiment.supervised else []


class Corrections(Stage):
    version = 2

    def inputs(self) -> Files:
        setting = f"datasets.{self.dataset}.corrections"
        if not (files := self.config.correction_files(self.dataset)):
            raise BoxlessError(f"{setting} is needed: the table that the report downloads.")
        RequiredFile(files[0], "the report's button 'Download corrections'", setting).check()
        return {"sheet": files[0], "downloads": files[1:]}


class AddedBoxes(Features):
    def inputs(self) -> Files:
        return {
            "proposals": proposal_shards(self),
            "pictures": picture_tables(self),
            "learned": learned_folder(self, self.detector),
        }

    def frames_seen(self, size: DatasetSize) -> float:
        return size.training_videos


class Partition(Stage):
    version = 2
    memory = Memory(400, 1)

    def inputs(self) -> Files:
        return {
            "proposals": proposal_shards(self),
            "added": added_shard(self),
            "evidence": grounding_tables(self, self.experiment, "evidence"),
            "corrections": corrections_table(self, self.experiment),
            "truth": _truth_if_supervised(self),
        }

    def settings(self) -> Settings:
        matcher = self.config.matcher(self.experiment.matcher)
        ram = self.experiment.ram.model_dump() if matcher.has_scores else {"tau_r": 0, "tau_gs": 0}
        return {"ram": ram, "abstains": matcher.abstains}


class Propagation(Stage):
    version = 5
    memory = Memory(500, 13)

    def inputs(self) -> Files:
        return {
            "proposals": [*proposal_shards(self), *added_shard(self)],
            "truth": _truth_if_supervised(self),
            "pictures": picture_tables(self) if self.config.format(self.dataset).has_cuts else [],
        }


class CorrectionsAudit(Partition):
    version = 2
    memory = Memory()

    def inputs(self) -> Files:
        if (experiment := self.experiment).supervised:
            raise BoxlessError(f"{experiment.name} has true boxes, and so takes no corrections.")
        return {"evidence": grounding_tables(self, experiment, "evidence")}


class PseudoLabelQuality(Stage):
    version = 2

    def inputs(self) -> Files:
        return {"corrections": applied_corrections(self)}

    def settings(self) -> Settings:
        return {"matcher": self.experiment.label_source}
