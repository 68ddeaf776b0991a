"""A loss is a component. The setting `training.losses` names those that join the built-in ones."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, SerializeAsAny

from boxless.core.components import BUILT_IN, Component
from boxless.core.settings import Name


class Loss(Component):
    """Training minimises the sum of each loss's `value` times its `weight`."""

    heading: ClassVar[str] = "losses"
    weight: NonNegativeFloat = 1.0

    def value(self, step: Any) -> Any:
        """Give a tensor of one number for a TrainingStep, or None if the loss does not apply."""
        raise NotImplementedError


def _with_backends(entries: Any) -> dict[str, Any]:
    """An entry's name is its backend, unless it gives another."""
    entries = entries or {}
    if not isinstance(entries, dict) or not all(
        isinstance(entry, dict | Loss | None) for entry in entries.values()
    ):
        raise ValueError("give each loss by its name, as in {NAME: {weight: 0.1}}.")
    for name in entries:
        if name in BUILT_IN[Loss.heading]:
            raise ValueError(
                f"'{name}' is built in. The settings of the built-in losses are relation_weight, "
                "affinity_weight, ranking_weight and ranking_margin, beside `losses`."
            )
        if name in ("epoch", "step", "total", "format_version") or name.startswith("holdout_"):
            raise ValueError(f"losses.csv uses the name '{name}'. Choose another.")
    return {
        name: entry if isinstance(entry, Loss) else {"backend": name} | (entry or {})
        for name, entry in entries.items()
    }


AddedLosses = Annotated[
    dict[Name, Annotated[SerializeAsAny[Loss], BeforeValidator(Loss.of)]],
    BeforeValidator(_with_backends),
    # A job's key ignores their order, so their sum must too.
    AfterValidator(lambda losses: dict(sorted(losses.items()))),
    # It is left out of a job's settings while empty, so that it reruns nothing made before it.
    Field(default_factory=dict, exclude_if=lambda losses: not losses),
]
