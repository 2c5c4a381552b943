"""What the store records about a version, beside its arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field, JsonValue

from pipeline.recognition.recognizer import Recognizer
from pipeline.results import Confusion, Result, ScoreType

FORMAT_VERSION = 2


class TrainingSummary(Result):
    """The data that a version learned from."""

    clips: int
    clips_per_label: dict[str, int]
    subjects: int = Field(description="How many different subjects; 0 when the dataset names none.")
    skipped_clips: int = Field(description="Unreadable, motionless or repeated clips, which were not learned from.")


class CrossValidation(Result):
    """Accuracy by best match on training clips, each judged by a model that had seen nothing of its group."""

    accuracy: float | None = Field(description="From 0 to 1; null when the data cannot give an honest figure.")
    correct: int
    total: int
    folds: int
    grouped_by: str = Field(description="`subject`, or `source file` when clips have no subject.")
    optimistic: bool = Field(description="The same person may have been on both sides of a split.")
    recall: dict[str, float] = Field(description="Share of each label's clips that were matched to it.")
    notes: list[str] = Field(description="What to bear in mind about the figure, or why there is none.")
    confusion: Confusion | None = Field(default=None, description="Null without an accuracy, or from release 0.1.")


class Manifest(Result):
    """Everything about a version but its learned arrays."""

    format_version: int = FORMAT_VERSION
    name: str
    version: int
    created_at: datetime | None = Field(description="When it was trained; null for a built-in model.")
    method: str
    feature_revision: int = Field(description="The sum of its features' revisions.")
    score_type: ScoreType
    labels: list[str]
    parameters: dict[str, JsonValue] = Field(description="Each part's kind, revision and settings.")
    training: TrainingSummary
    cross_validation: CrossValidation
    files: dict[str, str] = Field(description="SHA-256 of each of the version's other files.")

    def describe_parts(self) -> list[str]:
        """A line for each part, with all its settings."""
        recorded: dict[str, Any] = self.parameters
        parts = [("Actors", recorded["actors"]), *(("Features", part) for part in recorded["features"])]
        lines = [f"Frames: {', '.join(_settings(recorded['frames']))}"]
        for role, part in [*parts, ("Classifier", recorded["classifier"])]:
            settings = _settings({name: value for name, value in part.items() if name not in ("kind", "revision")})
            lines.append(f"{role}: {part['kind']}, revision {part['revision']} ({', '.join(settings)})")
        if shares := recorded.get("shares"):
            lines.append(f"Shares of the features: {', '.join(f'{share:.0%}' for share in shares)}")
        return lines


def _settings(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={len(value) if name == 'augmentations' else value}"


class Provenance(Result):
    """Lets an evaluation leave out what a version has seen. It names people, so it is not in the public manifest."""

    clip_hashes: list[str]
    subjects: list[str]


@dataclass(frozen=True)
class TrainedModel:
    """A model that has no name or number yet."""

    recognizer: Recognizer
    training: TrainingSummary
    cross_validation: CrossValidation
    provenance: Provenance
