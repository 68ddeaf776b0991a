"""The stage that gathers a matcher's evidence."""

from boxless.config.experiments import SceneGraphExperiment
from boxless.core.components import Cost
from boxless.core.requirements import Requirement
from boxless.grounding.matcher import Matcher
from boxless.workflow.stages.localization_stage import LocalizationStage
from boxless.workflow.stages.proposals import proposal_shards
from boxless.workflow.stages.stage import Files, Memory, Settings, Stage

UNSHARDED = "all"


def grounding_tables(stage: Stage, experiment: SceneGraphExperiment, name: str) -> list[str]:
    """List the experiment's tables of `evidence` or of `attention`."""
    pattern = f"grounding/{experiment.detector}/{experiment.matcher}/{{}}/{name}.parquet"
    if experiment.supervised:
        return []
    if stage.config.matcher(experiment.matcher).opens_pictures:
        return stage.sharded(pattern)
    return [f"{stage.folder}/{pattern.format(UNSHARDED)}"]


class Grounding(Stage):
    memory = Memory(900, 1)
    is_heavy = True

    @property
    def matcher(self) -> Matcher:
        return self.config.matcher(self.wildcards["matcher"])

    def inputs(self) -> Files:
        own = LocalizationStage(self.config, self.dataset).component_files(self.matcher.inputs)
        if (shard := self.wildcards["shard"]) == UNSHARDED:
            return own | {"proposals": proposal_shards(self), "pictures": []}
        return own | {
            "proposals": [f"{self.folder}/proposals/{self.wildcards['detector']}/{shard}"],
            "pictures": [f"{self.folder}/frames/{shard}/pictures.parquet"],
        }

    def settings(self) -> Settings:
        return self.matcher.model_dump(mode="json")

    def requirements(self) -> list[Requirement]:
        return self.config.requirements(Matcher, self.wildcards["matcher"], self.dataset)

    @property
    def cost(self) -> Cost:
        return self.matcher.cost
