"""The stages that train a relation model, and apply it to the test split."""

from pathlib import Path
from typing import Any

from boxless.core.components import Cost
from boxless.core.errors import BoxlessError
from boxless.core.requirements import TOKENIZER, RequiredFile, RequiredModel, Requirement
from boxless.scene_graphs.settings import RelationModel
from boxless.workflow.stages.frames import picture_tables
from boxless.workflow.stages.labels import added_shard
from boxless.workflow.stages.proposals import learned_folder, proposal_shards
from boxless.workflow.stages.stage import DatasetSize, Files, Memory, Settings, Stage
from boxless.workflow.stages.words import sentence_table, view_shards

MB_PER_TRAINED_PAIR = 0.16  # at the sizes of the preset `small`, with features 2,048 wide


def prediction_tables(stage: Stage) -> list[str]:
    """List the predictions of each of the experiment's seeds."""
    name = f"{stage.wildcards.get('given', '')}/predictions.parquet".lstrip("/")
    return stage.experiment.run_files(stage.dataset, name)


def feature_shards(stage: Stage, *, of_true_boxes: bool = False) -> list[str]:
    """List the shards of the boxes and features that the experiment's model sees."""
    own, kind = stage.experiment, "true_boxes" if of_true_boxes else "features"
    if not (own.features or of_true_boxes):
        return proposal_shards(stage)
    return stage.sharded(f"proposals/{own.detector}/{kind}/{own.features_folder}/{{}}")


class ClassEmbeddings(Stage):
    memory = Memory(2000, 0)

    def settings(self) -> Settings:
        kind = self.wildcards["kind"]
        return {"kind": kind, "source": str(getattr(self.config.values, kind))}

    def requirements(self) -> list[Requirement]:
        values, origin = self.config.values, "GloVe 6B, at https://nlp.stanford.edu/projects/glove"
        needed: dict[str, list[Requirement]] = {
            "text_encoder": [RequiredModel(values.text_encoder, "text_encoder", (TOKENIZER,))],
            "glove": [RequiredFile(values.glove, origin, "glove")],
        }
        return needed.get(self.wildcards["kind"], [])


class _ModelStage(Stage):
    is_heavy = True

    def requirements(self) -> list[Requirement]:
        return self.config.requirements(
            RelationModel, self.experiment.relation_model_name, self.dataset
        )

    @property
    def cost(self) -> Cost:
        return self.experiment.relation_model.cost_at(self.experiment.model)


class Teacher(_ModelStage):
    version = 6
    memory = Memory(1000, 6)

    def inputs(self) -> Files:
        if not self.experiment.is_trained:
            raise BoxlessError(
                f"{self.experiment.name} learns from no label, so it is not trained."
            )
        kind = self.experiment.model.class_embeddings
        # The job only plots its recall on these frames.
        holdout = [f"{self.folder}/annotations/{name}.parquet" for name in ("frames", "truth_test")]
        return {
            "proposals": feature_shards(self),
            "added": added_shard(self),
            "learned": learned_folder(self, self.experiment.detector),
            "holdout": holdout if self.config.dataset(self.dataset).holdout else [],
            "embeddings": [] if kind == "random" else [f"{self.folder}/embeddings/{kind}.parquet"],
        }

    def settings(self) -> Settings:
        recipe = self.experiment.recipe(self.experiment.seed_of(self.wildcards["repeat"]))
        proposals = self.config.proposals_of(self.dataset, self.experiment)
        return {
            "recipe": recipe.model_dump(mode="json"),
            "proposals": proposals.model_dump(mode="json"),
        }

    def requirements(self) -> list[Requirement]:
        needed, training = [*super().requirements()], self.experiment.training
        if training.init:
            origin = "an earlier run, as results/NAME/sttran_full/model"
            needed.append(RequiredFile(training.init, origin, "training.init"))
        for name, loss in training.losses.items():
            needed += loss.requirements(f"training.losses.{name}")
        return needed

    def frames_seen(self, size: DatasetSize) -> float:
        return size.training_videos * self.experiment.training.epochs


class Student(Teacher):
    version = 6
    memory = Memory(1200, 8)

    def inputs(self) -> Files:
        teacher = f"{self.folder}/{self.experiment.name}{self.wildcards['repeat']}/teacher"
        files = super().inputs() | {
            "teacher": [] if self.experiment.supervised else [teacher],
            "pictures": picture_tables(self),
        }
        if self.experiment.words:
            tables = ("frames", "weak_labels", "rejections")
            files["answers"] = [f"{self.folder}/annotations/{name}.parquet" for name in tables]
            files |= {"sentences": sentence_table(self), "views": view_shards(self)}
        return files

    def settings(self) -> Settings:
        words = self.experiment.words
        return super().settings() | ({"words": words.model_dump()} if words else {})

    def memory_mb(self, inputs: Any) -> float:
        """A step takes the whole of short videos. The windows of long ones fit in the base."""
        if not Path(inputs.pairs).is_file():
            return super().memory_mb(inputs)
        from boxless.scene_graphs.models.windows import most_uncut_pairs  # and pandas

        uncut = most_uncut_pairs(Path(inputs.pairs), self.experiment.training)
        return super().memory_mb(inputs) + MB_PER_TRAINED_PAIR * uncut

    def frames_seen(self, size: DatasetSize) -> float:
        return size.training_frames * self.experiment.training.epochs


class Predictions(_ModelStage):
    version = 4
    memory = Memory(1700, 8)  # for the largest video that is not cut into windows

    def inputs(self) -> Files:
        given = self.wildcards["given"]
        return {
            "proposals": feature_shards(self, of_true_boxes=bool(given)),
            "detections": proposal_shards(self) if given == "/sgcls" else [],
            "views": view_shards(self),
            "pictures": picture_tables(self),
        }

    def settings(self) -> Settings:
        """A plug-in's code acts in prediction too, even where its weights stay the same."""
        return self.experiment.relation_model.model_dump(mode="json")

    def frames_seen(self, size: DatasetSize) -> float:
        return size.test_frames
