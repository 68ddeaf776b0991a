"""This module has what all groups of settings share."""

import operator
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from boxless.core.errors import BoxlessError, suggestion


def without_braces(path: Path) -> Path:
    if re.search(r"\{.*\}", str(expanded := path.expanduser())):
        raise ValueError(
            f"Snakemake would take the braces in {expanded} for a wildcard. "
            "Rename it, or give a link to it whose name has none."
        )
    return expanded


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


Names = Annotated[list[str], BeforeValidator(as_list), AfterValidator(distinct)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=32, le=4096)]
# Left out of a job's settings at their defaults, so that they rerun nothing made before them.
OnByDefault = Annotated[bool, Field(default=True, exclude_if=bool)]
ZeroByDefault = Annotated[float, Field(default=0, ge=0, exclude_if=operator.not_)]
Precision = Literal["float32", "bfloat16"]
UserPath = Annotated[Path, AfterValidator(without_braces)]

NAME_PATTERN = r"[A-Za-z0-9][\w.-]*"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")]  # becomes a folder's name


class Section(BaseModel):
    """The defaults of built-in settings live in config.yaml, so their fields have none."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        aliases = {field.alias for field in cls.model_fields.values() if field.alias}
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields and key not in aliases:
                raise ValueError(f"unknown key '{key}'. {suggestion(str(key), cls.model_fields)}")
        return values

    @classmethod
    def checked(cls, values: Any, *place: str) -> Self:
        """Validate what the user wrote under the keys `place`, naming each fault's setting."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = "\n".join(_describe(fault, place) for fault in error.errors())
            raise BoxlessError(f"Correct these settings:\n{faults}") from None


def _describe(fault: ErrorDetails, place: tuple[str, ...]) -> str:
    keys = [*place, *map(str, fault["loc"])]
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        problem = "a value is needed."
    else:
        problem = f"{fault['msg']}; found {fault['input']!r}."
    return f"  {'.'.join(keys) or 'top level'}: {problem}"
