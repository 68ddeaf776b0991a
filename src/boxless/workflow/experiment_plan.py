"""The inputs and settings of one experiment's jobs, from their wildcards."""

from boxless.workflow.data_plan import DataPlan, Settings, Wildcards
from boxless.workflow.experiments import Experiment
from boxless.workflow.session import plain_errors


class ExperimentPlan:
    def __init__(self, data: DataPlan) -> None:
        self.data, self.config = data, data.config

    @plain_errors()
    def of(self, wildcards: Wildcards) -> Experiment:
        return self.config.experiment(wildcards.dataset, wildcards.experiment)

    def is_supervised(self, wildcards: Wildcards) -> bool:
        return self.of(wildcards).supervised

    def evidence(self, wildcards: Wildcards) -> list[str]:
        experiment = self.of(wildcards)
        if experiment.supervised:
            return []
        dataset, detector, matcher = wildcards.dataset, experiment.detector, experiment.matcher
        return self.data.grounding(dataset, detector, matcher, "evidence")

    def truth_if_supervised(self, wildcards: Wildcards) -> list[str]:
        """The only way by which true boxes reach a partition or a model."""
        truth = f"results/{wildcards.dataset}/annotations/truth_train.parquet"
        return [truth] if self.is_supervised(wildcards) else []

    def decision_settings(self, wildcards: Wildcards) -> Settings:
        experiment = self.of(wildcards)
        matcher = self.config.matcher(experiment.matcher)
        if matcher.backend == "class":  # no threshold can change it
            return {"ram": {"tau_r": 0, "tau_gs": 0}, "abstains": False}
        return {"ram": experiment.ram.model_dump(), "abstains": matcher.abstains}

    def matcher_name(self, wildcards: Wildcards) -> Settings:
        experiment = self.of(wildcards)
        return {"matcher": "truth" if experiment.supervised else experiment.matcher}

    def class_embeddings(self, wildcards: Wildcards) -> list[str]:
        kind = self.of(wildcards).model.class_embeddings
        return (
            [] if kind == "random" else [f"results/{wildcards.dataset}/embeddings/{kind}.parquet"]
        )

    def teacher(self, wildcards: Wildcards) -> list[str]:
        folder = f"results/{wildcards.dataset}/{wildcards.experiment}{wildcards.repeat}"
        return [] if self.is_supervised(wildcards) else [f"{folder}/teacher"]

    def training_settings(self, wildcards: Wildcards) -> Settings:
        experiment = self.of(wildcards)
        seed = int(wildcards.repeat.removeprefix("/seed_") or experiment.seeds[0])
        proposals = self.config.proposals(wildcards.dataset, experiment.detector)
        return {
            "recipe": experiment.recipe(seed).model_dump(mode="json"),
            "proposals": proposals.model_dump(mode="json"),
        }

    def predictions(self, wildcards: Wildcards) -> list[str]:
        folders = run_folders(wildcards.dataset, wildcards.experiment, self.of(wildcards).seeds)
        return [f"{folder}/predictions.parquet" for folder in folders]

    def seeds(self, wildcards: Wildcards) -> Settings:
        return {"seeds": self.of(wildcards).seeds}


def run_folders(dataset: str, experiment: str, seeds: list[int]) -> list[str]:
    """The first seed's run is the experiment's own folder, and the others lie within it."""
    folder = f"results/{dataset}/{experiment}"
    return [folder, *(f"{folder}/seed_{seed}" for seed in seeds[1:])]
