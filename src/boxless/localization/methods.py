"""The built-in methods. `methods` in config.yaml names their combinations of cues."""

from typing import Any, ClassVar

from boxless.core.components import Cost
from boxless.localization.method import CuedMethod, LabelledImages, Method
from boxless.localization.settings import PatchTraining

FAST_RCNN_COST = Cost(5000, 200, 4)
_PARTS = ("lw", "cw", "aw", "lw_cw", "lw_aw", "cw_aw")
ABLATION = ("mil", *(f"tst_app_plain_{part}" for part in _PARTS), "tst_app_plain")


class BasicMil(CuedMethod, name="mil"):
    sections: ClassVar[tuple[str, ...]] = ("mil", "weights")
    cost: ClassVar[Cost] = Cost(2000, 0.5, 0.2)

    learns: bool = True  # otherwise the cues alone choose

    @property
    def inputs(self) -> tuple[str, ...]:
        return *super().inputs, *(["regions"] if self.learns else [])

    @property
    def needs_negatives(self) -> bool:
        return self.learns

    def boxes(self, task: LabelledImages) -> Any:
        from boxless.localization.learning.choices import choose
        from boxless.localization.learning.mil import basic_mil
        from boxless.localization.tables import IMAGE_LABELS
        from boxless.localization.transfer.cues import prior

        scores, localizer = prior(task, self), task.localizer
        if self.learns:
            known = IMAGE_LABELS.read(task.files["labels"]), task.arrays("regions", "regions")
            scores = basic_mil(*known, scores, localizer.mil, localizer.seed, task.device())
        return choose(task.labels, scores, task.images, task.arrays("windows", "windows"))


class DeepMil(CuedMethod, name="deep_mil"):
    sections: ClassVar[tuple[str, ...]] = ("backbone", "fast_rcnn", "weights")
    trains_detector: ClassVar[bool] = True
    cost: ClassVar[Cost] = FAST_RCNN_COST
    needs_negatives: ClassVar[bool] = True

    starts_from: str = "mil_objectness"

    @property
    def inputs(self) -> tuple[str, ...]:
        return *super().inputs, "feature_maps"

    @property
    def first_method(self) -> str:
        return self.starts_from

    def locate(self, task: LabelledImages) -> Any:
        from boxless.localization.learning.deep_mil import DetectorTrainer
        from boxless.localization.tables import CHOSEN_BOXES
        from boxless.localization.transfer.cues import prior

        first = CHOSEN_BOXES.read(task.files["first_boxes"])
        return DetectorTrainer.of(task).deep_mil(first, prior(task, self), task.progress)


class Patches(PatchTraining, Method, name="patches"):
    sections: ClassVar[tuple[str, ...]] = ("patches",)
    trains_detector: ClassVar[bool] = True
    detector_inputs: ClassVar[tuple[str, ...]] = ("test_patches",)
    cost: ClassVar[Cost] = Cost(3000, 1, 0.2)
    inputs: ClassVar[tuple[str, ...]] = ("train_patches",)

    def locate(self, task: LabelledImages) -> Any:
        from boxless.localization.patches.training import PatchTrainer
        from boxless.localization.tables import CLASSES, IMAGE_LABELS, things_and_stuff

        trainer = PatchTrainer(
            classes=things_and_stuff(CLASSES.read(task.files["classes"]))[0],
            labels=IMAGE_LABELS.read(task.files["labels"]),
            stored={
                name: task.arrays("train_patches", name) for name in task.localizer.patches.arrays
            },
            features=task.localizer.patches,
            method=self,
            seed=task.localizer.seed,
            device=task.device(),
        )
        detector = trainer.train(task.progress)
        return trainer.boxes(detector, task.images), detector
