"""The stages that score an experiment's predictions."""

from boxless.core.errors import BoxlessError
from boxless.core.requirements import Requirement
from boxless.data.formats.vcoco import Vcoco
from boxless.workflow.stages.frames import picture_tables
from boxless.workflow.stages.labels import applied_corrections
from boxless.workflow.stages.stage import Files, Settings, Stage, existing_files
from boxless.workflow.stages.training import feature_shards, prediction_tables


def timing_files(stage: Stage, name: str) -> list[str]:
    """List this file of each compared experiment, if the dataset's format can have spans."""
    applies = stage.config.format(stage.dataset).may_have_spans
    return stage.of_each(stage.config.compared(stage.dataset), name) if applies else []


def _vcoco(stage: Stage) -> Vcoco:
    if not isinstance(format := stage.config.format(stage.dataset), Vcoco):
        raise BoxlessError(
            f"Role AP is V-COCO's measure, and {stage.dataset} has the format {format.name}. "
            "Ask for recall.csv or triplet_map.csv."
        )
    return format


class Recall(Stage):
    version = 2

    def inputs(self) -> Files:
        return {"predictions": prediction_tables(self), "corrections": applied_corrections(self)}

    def settings(self) -> Settings:
        return {"seeds": self.experiment.seeds}


class TripletMap(Stage):
    def inputs(self) -> Files:
        return {"predictions": prediction_tables(self)}


class RoleAp(Stage):
    def inputs(self) -> Files:
        official = existing_files(self.requirements())
        return {"predictions": prediction_tables(self), "official": official}

    def requirements(self) -> list[Requirement]:
        """The official files are of the test split, which `holdout` leaves unseen."""
        own = self.config.annotations(self.dataset)
        files = _vcoco(self).official_files(own.root, f"datasets.{self.dataset}.root")
        return [] if own.holdout else [*files]


class VcocoDetections(Stage):
    def inputs(self) -> Files:
        _vcoco(self)
        return {"predictions": prediction_tables(self)[0]}


class Timing(Stage):
    version = 2

    def inputs(self) -> Files:
        """The tracker needs the features that the model saw, and the pictures' cuts."""
        models = self.experiment.run_files(self.dataset, "model")
        return {
            "words": models if self.experiment.words else [],  # which say how events are found
            "predictions": prediction_tables(self),
            "proposals": feature_shards(self),
            "pictures": picture_tables(self),
        }


class AffinityHistogram(Stage):
    version = 2
