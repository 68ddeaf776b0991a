"""What all groups of settings share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

Fraction = Annotated[float, Field(ge=0, le=1)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]

NAME_PATTERN = r"[A-Za-z0-9][\w.-]*"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME_PATTERN}$")]  # becomes a folder's name


class Section(BaseModel):
    """Defaults live in config.yaml alone, so fields here have types and ranges only."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
