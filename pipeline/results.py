"""The answers that the pipeline gives. They are also the API's response bodies, so they import nothing heavy."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Status = Literal["recognized", "unknown", "no_motion"]
ScoreType = Literal["svm", "hausdorff", "similarity"]
Repetitions = Annotated[
    int | None, Field(description="Whole cycles of the movement; null where it does not repeat.", examples=[12])
]

BACKGROUND = "_background"
"""The label of an example that shows none of the actions. It is never an answer."""


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True)


class ModelInfo(Result):
    """The stored model that made an answer."""

    name: str
    version: int
    method: str


class Confusion(Result):
    labels: list[str]
    counts: list[list[int]] = Field(description="Row: the true label. Column: the best match.")
    no_motion: list[int] = Field(description="Per true label, the clips that had no best match.")


class VideoInfo(Result):
    """The video as it was decoded, whatever its header claims."""

    width: int = Field(description="Displayed width in pixels, after rotation and pixel aspect.")
    height: int = Field(description="Displayed height in pixels.")
    duration_s: float = Field(description="Span of the timestamps, plus one mean frame interval.")
    truncated: bool = Field(default=False, description="The file is cut short; the answer covers what could be read.")
    low_frame_rate: bool = Field(
        default=False, description="Under 4 new pictures a second, which is too few to judge a movement by."
    )


class Action(Result):
    """One action that a clip shows."""

    label: str
    start_s: float
    end_s: float
    repetitions: Repetitions = None


class Verdict(Result):
    """What one actor did."""

    status: Status = Field(description="`unknown` is motion that is none of the model's actions.")
    label: str | None = Field(description="The action; null unless recognized.")
    best_match: str | None = Field(description="The best-scoring class, however poor; null if no actor was found.")
    confidence: float | None = Field(description="Estimated chance that the best match is right.")
    score_type: ScoreType = Field(description="Higher is better for `svm` and `similarity`, lower for `hausdorff`.")
    scores: dict[str, float] = Field(description="Every class, best first; empty if no actor was found.")
    actions: list[Action] = Field(default=[], description="Each action that was recognized, in order of starting.")
    repetitions: Repetitions = None


class Recognition(Verdict):
    """The verdict on a whole clip."""

    model: ModelInfo
    video: VideoInfo
    elapsed_ms: float = Field(description="Time spent decoding and recognising.")
    crowded: bool = Field(default=False, description="Too many people at once: only the most prominent were followed.")


@dataclass(frozen=True)
class Explanation:
    """A verdict with a picture of what the method saw. A notebook shows the picture."""

    recognition: Recognition
    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


@dataclass(frozen=True, slots=True)
class Keypoint:
    """A joint, in displayed pixels. With a `visibility` below 0.5 it is hidden, and its place is a guess."""

    x: float
    y: float
    visibility: float


@dataclass(frozen=True, slots=True)
class TimedBox:
    """Where an actor is at one time, in displayed pixels."""

    time_s: float
    x: int
    y: int
    width: int
    height: int
    keypoints: Annotated[
        dict[str, Keypoint] | None,
        Field(
            description="Only on request: each joint by its name, such as `left_wrist`. Empty if no pose is known.",
            exclude_if=lambda keypoints: keypoints is None,
        ),
    ] = None


@dataclass(frozen=True, slots=True)
class PersonMark:
    """Singles one person out: the middle of their box at one time, in fractions of the picture's width and height."""

    time_s: float
    x: float
    y: float


class Activity(Result):
    """What one tracked actor does."""

    actor: int = Field(description="The same number while the person stays in view, pauses included.")
    status: Literal["recognized", "unknown"]
    label: str | None = Field(description="The action; null unless recognized.")
    confidence: float = Field(description="Of the label; with `unknown`, of the best match that fell short.")
    repetitions: Repetitions = None


class Span(Activity):
    """One actor doing one thing for a while."""

    start_s: float
    end_s: float


class Segment(Span):
    boxes: list[TimedBox] = Field(description="About five a second, from the segment's start to its end.")
    repetition_times_s: list[float] = Field(default=[], description="When each was complete; at most the last 1000.")


class Timeline(Result):
    """Who did what, when and where. Time without motion has no segment."""

    model: ModelInfo
    video: VideoInfo
    segments: list[Segment] = Field(description="In order of starting.")
    elapsed_ms: float = Field(description="Time spent decoding and recognising.")
    crowded: bool = Field(default=False, description="Too many people at once: only the most prominent were followed.")


class LiveActor(Activity):
    """Someone who is moving in the latest frame."""

    box: TimedBox
