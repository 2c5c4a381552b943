"""The base of every setting that shapes a model's answers."""

from pydantic import BaseModel, ConfigDict


class Parameters(BaseModel):
    """Frozen, typed, and saved in the model's manifest."""

    model_config = ConfigDict(frozen=True, extra="forbid")
