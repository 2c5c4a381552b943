"""The types of the library's answers about video. Most are also the API's response bodies."""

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
