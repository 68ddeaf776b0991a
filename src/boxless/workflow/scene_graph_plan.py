"""The inputs and settings of the scene graphs' jobs, from their wildcards."""

from typing import get_args

from boxless.vision.detector import Detector
from boxless.workflow.experiments import SceneGraphExperiment
from boxless.workflow.localization_plan import LocalizationPlan
from boxless.workflow.plan import Files, Plan, Settings, Wildcards
from boxless.workflow.schema import GivenTask

UNSHARDED = "all"


class SceneGraphPlan(Plan):
    def of(self, wildcards: Wildcards) -> SceneGraphExperiment:
        return self.config.experiment(wildcards.dataset, wildcards.get("experiment", "sttran_full"))

    def proposal_settings(self, wildcards: Wildcards) -> Settings:
        """Without `features`, so that changing them detects nothing again."""
        settings = self.config.proposals(wildcards.dataset, wildcards.detector)
        return settings.described_by(None).model_dump(mode="json")

    def feature_settings(self, wildcards: Wildcards) -> Settings:
        settings = self.config.proposals(wildcards.dataset, wildcards.detector)
        features = self.config.backbone(wildcards.dataset, wildcards.backbone)
        return settings.described_by(features).feature_source.model_dump(mode="json")

    def features(self, wildcards: Wildcards) -> list[str]:
        """The shards whose features the experiment's model sees."""
        if self.of(wildcards).features is None:
            return self.proposals(wildcards)
        return self._described(wildcards, "features")

    def test_features(self, wildcards: Wildcards) -> list[str]:
        if wildcards.given:
            return self._described(wildcards, "true_boxes")
        return self.features(wildcards)

    def detections_if_sgcls(self, wildcards: Wildcards) -> list[str]:
        return self.proposals(wildcards) if wildcards.given == "/sgcls" else []

    def _described(self, names: Wildcards, stage: str) -> list[str]:
        experiment = self.of(names)
        folder = f"proposals/{experiment.detector}/{stage}/{experiment.features_folder}"
        return self.sharded(names.dataset, folder + "/{}")

    def holdout(self, wildcards: Wildcards) -> list[str]:
        """Its frames and their truth, which a training job only plots its recall against."""
        names = ["frames", "truth_test"] * bool(self.config.dataset(wildcards.dataset).holdout)
        return [f"results/{wildcards.dataset}/annotations/{name}.parquet" for name in names]

    def proposals(self, wildcards: Wildcards) -> list[str]:
        """Of the detector that the wildcards name, or of their experiment's or dataset's."""
        detector = wildcards.get("detector") or self.of(wildcards).detector
        return self.sharded(wildcards.dataset, f"proposals/{detector}/{{}}")

    def learned(self, wildcards: Wildcards) -> list[str]:
        """What the same detector learns from the training labels, if it learns."""
        detector = wildcards.get("detector") or self.of(wildcards).detector
        method = self.config.component(Detector, detector).learns_with
        dataset = self.config.frames_of(wildcards.dataset)
        return [f"results/{dataset}/{method}/detector"] if method else []

    def grounding_inputs(self, wildcards: Wildcards) -> Files:
        matcher, folder = self.config.matcher(wildcards.matcher), f"results/{wildcards.dataset}"
        own = LocalizationPlan(self.config).inputs_of(matcher.inputs, wildcards)
        if wildcards.shard == UNSHARDED:
            return own | {"proposals": self.proposals(wildcards), "pictures": []}
        return own | {
            "proposals": [f"{folder}/proposals/{wildcards.detector}/{wildcards.shard}"],
            "pictures": [f"{folder}/frames/{wildcards.shard}/pictures.parquet"],
        }

    def matcher_settings(self, wildcards: Wildcards) -> Settings:
        return self.config.matcher(wildcards.matcher).model_dump(mode="json")

    def grounding(self, dataset: str, experiment: SceneGraphExperiment, table: str) -> list[str]:
        pattern = f"grounding/{experiment.detector}/{experiment.matcher}/{{}}/{table}.parquet"
        if experiment.supervised:
            return []
        if self.config.matcher(experiment.matcher).opens_pictures:
            return self.sharded(dataset, pattern)
        return [f"results/{dataset}/{pattern.format(UNSHARDED)}"]

    def evidence(self, wildcards: Wildcards) -> list[str]:
        return self.grounding(wildcards.dataset, self.of(wildcards), "evidence")

    def truth_if_supervised(self, wildcards: Wildcards) -> list[str]:
        """The only way by which true boxes reach a partition or a model."""
        truth = f"results/{wildcards.dataset}/annotations/truth_train.parquet"
        return [truth] if self.of(wildcards).supervised else []

    def decision_settings(self, wildcards: Wildcards) -> Settings:
        experiment = self.of(wildcards)
        matcher = self.config.matcher(experiment.matcher)
        ram = experiment.ram.model_dump() if matcher.has_scores else {"tau_r": 0, "tau_gs": 0}
        return {"ram": ram, "abstains": matcher.abstains}

    def matcher_name(self, wildcards: Wildcards) -> Settings:
        return {"matcher": self.of(wildcards).label_source}

    def embedding_settings(self, wildcards: Wildcards) -> Settings:
        return {"kind": wildcards.kind, "source": str(getattr(self.config.values, wildcards.kind))}

    def class_embeddings(self, wildcards: Wildcards) -> list[str]:
        kind = self.of(wildcards).model.class_embeddings
        return [f"results/{wildcards.dataset}/embeddings/{kind}.parquet"] * (kind != "random")

    def teacher(self, wildcards: Wildcards) -> list[str]:
        folder = f"results/{wildcards.dataset}/{wildcards.experiment}{wildcards.repeat}"
        return [] if self.of(wildcards).supervised else [f"{folder}/teacher"]

    def training_settings(self, wildcards: Wildcards) -> Settings:
        experiment = self.of(wildcards)
        recipe = experiment.recipe(experiment.seed_of(wildcards.repeat))
        proposals = self.config.proposals_of(wildcards.dataset, experiment)
        return {
            "recipe": recipe.model_dump(mode="json"),
            "proposals": proposals.model_dump(mode="json"),
        }

    def network(self, wildcards: Wildcards) -> Settings:
        """A plug-in's code acts in prediction too, even where its weights stay the same."""
        return self.of(wildcards).relation_model.model_dump(mode="json")

    def predictions(self, wildcards: Wildcards) -> list[str]:
        folders = self.of(wildcards).run_folders(wildcards.dataset)
        return [f"{folder}{wildcards.get('given', '')}/predictions.parquet" for folder in folders]

    def given_recalls(self, wildcards: Wildcards) -> Files:
        """Of the compared experiments, for each of `compare_given`."""
        dataset, wanted = wildcards.dataset, self.config.values.compare_given
        names = [experiment.name for experiment in self.config.compared(dataset)]
        return {
            task: [
                f"results/{dataset}/{name}/{task}/recall.csv" for name in names if task in wanted
            ]
            for task in get_args(GivenTask)
        }

    def seeds(self, wildcards: Wildcards) -> Settings:
        return {"seeds": self.of(wildcards).seeds}
