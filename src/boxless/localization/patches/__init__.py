"""The method patches: classes located on frozen patch features, by their labels and their names."""

from typing import Any, ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from boxless.core.components import Cost
from boxless.localization.method import LabelledImages, Method


class Patches(Method, name="patches"):
    sections: ClassVar[tuple[str, ...]] = ("patches",)
    trains_detector: ClassVar[bool] = True
    detector_inputs: ClassVar[tuple[str, ...]] = ("test_patches",)

    name_worth: NonNegativeFloat
    closer_looks: NonNegativeInt
    epochs: PositiveInt
    most_pictures: PositiveInt

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("train_patches",)

    @property
    def cost(self) -> Cost:
        return Cost(3000, 1, 0.2)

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
