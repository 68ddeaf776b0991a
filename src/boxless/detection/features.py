"""The setting `features`: a backbone that describes boxes in place of their detector."""

from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from boxless.core.requirements import RequiredModel, Requirement
from boxless.core.settings import Section, Side
from boxless.storage.digests import digest_of


class Features(Section):
    model: Annotated[str, Field(min_length=1)]  # a DINOv2, a SigLIP or a timm model
    short_side: Side = 336  # a model of one fixed input size keeps that

    @property
    def folder(self) -> str:
        """Each choice has its own cache, so going back to an earlier one costs nothing."""
        name = "".join(c for c in PurePath(self.model).name if c.isascii() and c.isalnum())
        return f"{name or 'model'}-{digest_of(self.model_dump())[:6]}"

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, setting)]

    def load(self) -> Any:
        """Load what describes the boxes, as a `Backbone` does."""
        from boxless.detection.backbones import load_backbone

        return load_backbone(self.model)


def _spelt_out(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


AnyFeatures = Annotated[Features, BeforeValidator(_spelt_out)]
