"""Listings of the store. They are also the API's response bodies."""

from datetime import datetime

from pydantic import Field

from pipeline.results import Result


class VersionSummary(Result):
    """One version at a glance. A damaged one has only its number and the damage."""

    version: int
    method: str | None = None
    labels: list[str] = Field(default_factory=list)
    accuracy: float | None = Field(default=None, description="Cross-validated, from 0 to 1; null if not measurable.")
    optimistic: bool = Field(default=False, description="The accuracy was measured without knowing the subjects.")
    created_at: datetime | None = None
    damage: str | None = Field(default=None, description="Why this version cannot be used; null when it is sound.")


class ModelSummary(Result):
    """A model with all its versions, oldest first."""

    name: str
    built_in: bool = Field(description="Ships with the package, and is read-only.")
    aliases: dict[str, int] = Field(description="The version that each alias points to. `name` means `name@default`.")
    versions: list[VersionSummary]


class ExampleSummary(Result):
    """What one model has been given to learn from."""

    model: str
    examples: int
    labels: dict[str, int] = Field(description="How many examples have each label.")
