"""The bases of every setting that shapes a model's answers."""

from itertools import islice
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]
"""A scale or a threshold that zero switches off."""
Positive = Annotated[float, Field(ge=0.001, le=1000)]
Seconds = Annotated[float, Field(ge=0.001, le=10)]
"""A stretch of video that is held in memory."""


class Parameters(BaseModel):
    """Frozen, typed, and saved in the model's manifest.

    A manifest may come from anywhere, and compiled loops trust these values, so every number has bounds.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)


class Part(Parameters):
    """An actor finder, a kind of features or a classifier. Its fields are its settings."""

    kind: ClassVar[str]
    revision: ClassVar[int] = 1
    """Raised whenever the same settings would give other numbers, so that older models are not silently misread."""
    needs_colour: ClassVar[bool] = False


def describe_faults(error: ValidationError) -> str:
    faults = ((".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")) for each in error.errors())
    return "; ".join(f"{place}: {message}" if place else message for place, message in islice(faults, 3))
