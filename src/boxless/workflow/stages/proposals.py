"""The stages that find boxes and describe them."""

from boxless.core.components import Cost
from boxless.core.requirements import Requirement
from boxless.detection.detector import Detector
from boxless.detection.features import Features as FeatureSettings
from boxless.workflow.stages.frames import picture_tables
from boxless.workflow.stages.stage import Files, Memory, Settings, Stage


def proposal_shards(stage: Stage, detector: str = "") -> list[str]:
    """List the shards of `detector`, or else of the job's or its experiment's detector."""
    detector = detector or stage.wildcards.get("detector") or stage.experiment.detector
    return stage.sharded(f"proposals/{detector}/{{}}")


def learned_folder(stage: Stage, detector: str) -> list[str]:
    """List the folder of what the detector learns from the training labels, if it learns."""
    method = stage.config.component(Detector, detector).learns_with
    return [f"results/{stage.config.frames_of(stage.dataset)}/{method}/detector"] if method else []


class Proposals(Stage):
    memory = Memory(1000, 10)
    is_heavy = True

    @property
    def detector(self) -> str:
        return self.wildcards["detector"]

    def inputs(self) -> Files:
        # With every shard's pictures, a corrupt video stops the run before detection starts.
        pictures = picture_tables(self)
        return {"all_pictures": pictures, "learned": learned_folder(self, self.detector)}

    def settings(self) -> Settings:
        """`features` are left out, so that changing them detects nothing again."""
        settings = self.config.proposals(self.dataset, self.detector)
        return settings.described_by(None).model_dump(mode="json")

    def requirements(self) -> list[Requirement]:
        return self.config.requirements(Detector, self.detector, self.dataset)

    @property
    def cost(self) -> Cost:
        return self.config.component(Detector, self.detector).cost


class Features(Proposals):
    memory = Memory(1000, 20)

    @property
    def features(self) -> FeatureSettings | None:
        """With None, the detector describes the boxes itself."""
        return self.config.features_in(self.dataset, self.wildcards["backbone"])

    def settings(self) -> Settings:
        settings = self.config.proposals(self.dataset, self.detector)
        return settings.described_by(self.features).feature_source.model_dump(mode="json")

    def requirements(self) -> list[Requirement]:
        return self.features.requirements("features") if self.features else super().requirements()

    @property
    def cost(self) -> Cost:
        return Cost(2000, 3, 0.1) if self.features else super().cost


class TrueBoxes(Features):
    def inputs(self) -> Files:
        return {"learned": learned_folder(self, self.detector)}


class ProposalQuality(Stage):
    memory = Memory(500, 10)

    def inputs(self) -> Files:
        return {"proposals": proposal_shards(self)}
