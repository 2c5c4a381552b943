"""What is known about a job. These are also the API's response bodies."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from actrec.reports import TrainingReport
from actrec.results import Failure as Failure
from pipeline.results import Result, Timeline

Kind = Literal["train", "timeline"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled", "interrupted"]


class JobProgress(Result):
    stage: str = Field(description="Training: `reading`, `extracting`, `fitting`, `watching`. A timeline: `analysing`.")
    done: float = Field(description="Of this stage: clips, fits, videos or seconds of video.")
    total: float | None
    fraction: float | None = Field(description="Of the whole job, from 0 to 1; null if the video states no length.")


class TrainingResult(TrainingReport):
    next_step: str = Field(description="How to use or promote this version.")


class JobSummary(Result):
    id: str
    kind: Kind
    model: str = Field(description="The name that is being trained, or the version that makes the timeline.")
    status: Status = Field(description="Only `queued` and `running` can still change.")
    created_at: datetime
    finished_at: datetime | None = None
    progress: JobProgress | None = Field(default=None, description="Null until the work has begun.")
    error: Failure | None = Field(default=None, description="With `failed` and `interrupted`.")

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running")


class Job(JobSummary):
    result: TrainingResult | Timeline | None = Field(default=None, description="With `succeeded`.")
