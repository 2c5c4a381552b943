"""The types of what training and evaluation return."""

from pydantic import Field

from pipeline.learning.events.report import EventReport as EventReport
from pipeline.learning.report import Candidate
from pipeline.learning.report import Report as Report
from pipeline.results import ModelInfo, Result


class TrainingReport(Result):
    model: ModelInfo = Field(description="The new version.")
    is_default: bool = Field(description="Only a model's first version becomes its default by itself.")
    evaluation: Report = Field(description="Cross-validated on the training clips.")
    candidates: list[Candidate] = Field(default_factory=list, description="The methods that `auto` compared.")
    events: EventReport | None = Field(
        default=None, description="How it does on whole, held-out videos. Null unless stretches are annotated."
    )
