"""What a recognition method supplies to the pipeline.

    views --describer--> steps --encode--> statistics --(pooling)--> --embed--> vector --score--> scores

Only `encode` and `score` use learned arrays, so a clip's steps are computed once however many models are fitted.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from pipeline.actors.motion.finder import MotionFinder
from pipeline.actors.view import View
from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays, Pixels
from pipeline.features.augmentation import Augmentation
from pipeline.parameters import Parameters
from pipeline.results import ScoreType
from pipeline.video.frame import FrameParameters


class Step(NamedTuple):
    """Features of one actor over a short time. All steps of a method have the same shape, and stand alone."""

    time_s: float
    values: Array
    evidence: object = None
    """Whatever the method's illustrator wants to show of how the values came about. Never stored."""


class Scores(NamedTuple):
    """Both have shape (vector, class)."""

    values: Floats
    """What the user sees: SVM margins, distances or similarities."""
    similarities: Floats
    """How like each class's examples a vector is, from about 0 (unrelated) to 1. Confidence comes from these."""


class Describer(ABC):
    """Turns one actor's views into steps, in bounded memory."""

    @abstractmethod
    def push(self, view: View) -> list[Step]:
        """Views come in order of time, with gaps where the actor stood still."""

    def flush(self) -> list[Step]:
        """Steps that were waiting for more views, when the actor has stopped or the video has ended."""
        return []


class Panel(NamedTuple):
    """One picture of an explanation."""

    title: str
    caption: str
    picture: Pixels
    """RGB, shape (row, column, 3)."""


class Illustrator(ABC):
    """Watches one actor, in bounded memory, to show afterwards what the method saw."""

    @abstractmethod
    def push(self, view: View, steps: list[Step]) -> None: ...

    @abstractmethod
    def panels(self, arrays: NamedArrays, vector: Floats, best_class: int) -> list[Panel]:
        """Called only if the actor gave at least one step."""


class Method(Parameters, ABC):
    """A method's fields are every parameter of the pipeline; the manifest records them."""

    name: ClassVar[str]
    score_type: ClassVar[ScoreType]
    feature_revision: ClassVar[int]
    """Raised whenever the same parameters would give other steps, so that older models are not silently misread."""
    usual_similarity: ClassVar[float]
    """Of another person's clip to a class learned from one clip. It stands in where no clip can be held out."""
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    frames: FrameParameters = FrameParameters()
    actors: MotionFinder = MotionFinder()
    variations: tuple[Augmentation, ...] = ()
    """Training also learns from each clip changed in these ways."""
    window_s: float = 0.85
    """A timeline or a live stream judges the steps of this much time together."""

    @classmethod
    def check_installed(cls) -> None:
        """Raise a `MissingExtraError` unless the method can run here. Its parameters can be read regardless."""

    def provisioned(self) -> Self:
        """With the files that it needs pinned, and on this machine. It may download, so no recognition calls it."""
        return self

    def sized_for(self, clips: int) -> Self:
        """The parameters for a dataset of so many clips, chosen before any is read."""
        return self

    def suited_to(self, *, classes: int, examples: int) -> Self:
        """The parameters to learn with from so much data. Those that shape the steps must stay."""
        return self

    @abstractmethod
    def describer(self) -> Describer: ...

    @abstractmethod
    def illustrator(self) -> Illustrator: ...

    @abstractmethod
    def mirror(self, steps: Array) -> Array:
        """The steps, shape (step, ...), that the left-right mirrored video would give."""

    def fit_encoder(self, steps: Array) -> NamedArrays:
        """Learn what `encode` needs from an unlabelled sample of training steps."""
        return {}

    @abstractmethod
    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        """Statistics, shape (step, statistic), whose average over any stretch of time describes that stretch."""

    @abstractmethod
    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        """One vector from the mean and the trend of the statistics, shape (2, statistic)."""

    def tuned(self, vectors: Floats, classes: Ints, folds: Sequence[Bools]) -> Self:
        """With the scorer's parameters chosen by holding out each fold of the training vectors. There may be none."""
        return self

    @abstractmethod
    def fit_scorer(self, vectors: Floats, classes: Ints) -> NamedArrays:
        """Learn what `score` needs. Classes are numbered from 0 with none missing; there may be just one."""

    @abstractmethod
    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores: ...

    def logits(self, values: Floats) -> Floats:
        """Scores turned so that higher is better."""
        return -values if self.score_type == "hausdorff" else values
