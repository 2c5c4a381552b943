"""The types of the library's answers. Most come from the pipeline, and are also the API's response bodies."""

from pydantic import Field

from pipeline.learning.events.report import EventReport as EventReport
from pipeline.learning.report import Candidate
from pipeline.learning.report import Report as Report
from pipeline.results import Explanation as Explanation
from pipeline.results import Keypoint as Keypoint
from pipeline.results import ModelInfo as ModelInfo
from pipeline.results import Recognition as Recognition
from pipeline.results import Result
from pipeline.results import Segment as Segment
from pipeline.results import TimedBox as TimedBox
from pipeline.results import Timeline as Timeline
from pipeline.results import VideoInfo as VideoInfo
from pipeline.timeline.events import Event as Event


class Failure(Result):
    """An error as data, in place of the answer for one file or one job."""

    code: str
    detail: str


class TrainingReport(Result):
    model: ModelInfo = Field(description="The new version.")
    is_default: bool = Field(description="Only a model's first version becomes its default by itself.")
    evaluation: Report = Field(description="Cross-validated on the training clips.")
    candidates: list[Candidate] = Field(default_factory=list, description="The methods that `auto` compared.")
    events: EventReport | None = Field(
        default=None, description="How it does on whole, held-out videos. Null unless stretches are annotated."
    )
