"""The stages that score an experiment's predictions."""

from boxless.workflow.stages.labels import applied_corrections
from boxless.workflow.stages.stage import Files, Settings, Stage
from boxless.workflow.stages.training import prediction_tables


class Recall(Stage):
    def inputs(self) -> Files:
        return {"predictions": prediction_tables(self), "corrections": applied_corrections(self)}

    def settings(self) -> Settings:
        return {"seeds": self.experiment.seeds}


class TripletMap(Stage):
    def inputs(self) -> Files:
        return {"predictions": prediction_tables(self)}


class AffinityHistogram(Stage):
    version = 2
