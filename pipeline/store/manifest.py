"""What the store records about a version, beside its arrays."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from pydantic import Field, JsonValue

from pipeline.results import Result, ScoreType

if TYPE_CHECKING:
    from pipeline.recognition.recognizer import Recognizer

FORMAT_VERSION = 1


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


class Manifest(Result):
    """Everything about a version but its learned arrays."""

    format_version: int = FORMAT_VERSION
    name: str
    version: int
    created_at: datetime | None = Field(description="When it was trained; null for a built-in model.")
    method: str
    feature_revision: int = Field(description="Rises when a release computes this method's features differently.")
    score_type: ScoreType
    labels: list[str]
    parameters: dict[str, JsonValue] = Field(description="Every setting of the pipeline.")
    training: TrainingSummary
    cross_validation: CrossValidation
    files: dict[str, str] = Field(description="SHA-256 of each of the version's other files.")


class Provenance(Result):
    """Lets an evaluation leave out what a version has seen. It names people, so it is not in the public manifest."""

    clip_hashes: list[str]
    subjects: list[str]


@dataclass(frozen=True)
class TrainedModel:
    """A model that has no name or number yet."""

    recognizer: "Recognizer"
    training: TrainingSummary
    cross_validation: CrossValidation
    provenance: Provenance
