"""The settings that decide what is read from a dataset."""

from typing import Annotated

from pydantic import Field, PositiveInt

from boxless.core.settings import Section, UserPath


class AnnotationSettings(Section):
    format: str
    root: UserPath
    limit: PositiveInt | None
    holdout: Annotated[float, Field(ge=0, lt=1)]
    subjects: PositiveInt | None
    classes: list[str] | None = None
