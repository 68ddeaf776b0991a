"""The stages that score an experiment's predictions."""

from boxless.workflow.stages.frames import picture_tables
from boxless.workflow.stages.labels import applied_corrections
from boxless.workflow.stages.stage import Files, Settings, Stage
from boxless.workflow.stages.training import Predictions, prediction_tables


def timing_files(stage: Stage, name: str) -> list[str]:
    """List this file of each compared experiment, if the dataset's format can have spans."""
    if not stage.config.format(stage.dataset).may_have_spans:
        return []
    return [f"{stage.folder}/{each.name}/{name}" for each in stage.config.compared(stage.dataset)]


class Recall(Stage):
    version = 2

    def inputs(self) -> Files:
        return {"predictions": prediction_tables(self), "corrections": applied_corrections(self)}

    def settings(self) -> Settings:
        return {"seeds": self.experiment.seeds}


class TripletMap(Stage):
    def inputs(self) -> Files:
        return {"predictions": prediction_tables(self)}


class Timing(Stage):
    version = 2

    def inputs(self) -> Files:
        """The tracker needs the features that the model saw, and the pictures' cuts."""
        return {
            "predictions": prediction_tables(self),
            "proposals": Predictions(self.config, self.dataset, **self.wildcards).feature_shards(),
            "pictures": picture_tables(self),
        }


class AffinityHistogram(Stage):
    version = 2
