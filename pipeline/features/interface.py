"""What a kind of features supplies to the pipeline.

    views --describer--> steps --encode--> statistics --(pooling)--> --embed--> vector --scale--> the classifier

A describer needs nothing learned, so a clip's steps are computed once however many models are fitted.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, Ints, NamedArrays
from pipeline.parameters import Parameters, Part


class Step(NamedTuple):
    """Features of one actor over a short time. All steps of a kind have the same shape, and stand alone."""

    time_s: float
    values: Array
    evidence: object = None
    """Whatever an explainer wants to show of how the values came about. Never stored."""


class Describer(ABC):
    """Turns one actor's views into steps, in bounded memory."""

    @abstractmethod
    def push(self, view: View) -> list[Step]:
        """Views come in order of time, with short gaps where the actor was not seen."""

    def flush(self) -> list[Step]:
        """Steps that were waiting for more views, when the actor has gone or the video has ended."""
        return []


class Augmentation(Parameters):
    """How a training clip is changed to resemble another person's, or another camera's."""

    tempo: float = Field(default=1.0, ge=0.25, le=4)
    """Above 1, the action is done faster."""
    width: float = Field(default=1.0, ge=0.25, le=2)
    """Below 1, the picture is narrowed, much as an action is when seen at an angle."""
    surroundings: float = Field(default=1.0, ge=0.25, le=8)
    """Above 1, a gesture is framed this much wider, as it is for a moment after the whole body has moved."""
    max_steps: int | None = Field(default=None, ge=1, le=10_000)
    """Longer clips do not get this augmentation."""
    pace: float = Field(default=1.0, ge=0.25, le=4)
    """Like `tempo`, but it only scales the joints' velocities."""
    turn_deg: float = Field(default=0.0, ge=-180, le=180)
    tilt_deg: float = Field(default=0.0, ge=-90, le=90)
    """The camera moves this far around the person, and then this far up, to look down on them."""
    hides_legs: bool = False

    @property
    def needs_video(self) -> bool:
        """The video is read again for it. The others are made from the steps, at almost no cost."""
        return (self.tempo, self.width, self.surroundings) != (1, 1, 1)


class DataSize(NamedTuple):
    """Of the data that a model is to learn from."""

    clips: int
    classes: int


class Features(Part, ABC):
    needs_pose: ClassVar[bool] = False
    encoder_settings: ClassVar[frozenset[str]] = frozenset()
    """Settings that depend on the data but do not change the steps, so that cached steps outlive them."""

    augmentations: tuple[Augmentation, ...] = Field(default=(), max_length=16)

    @abstractmethod
    def describer(self) -> Describer: ...

    @abstractmethod
    def mirror(self, steps: Array) -> Array:
        """The steps, shape (step, ...), that the left-right mirrored video would give."""

    def augment(self, steps: Array, change: Augmentation) -> Array:
        """The steps under an augmentation that needs no video, as far as this kind can tell."""
        return steps

    def speeds(self, steps: Array) -> Floats:
        """How fast the actor moves at each step, in metres per second. Zero if this kind cannot tell."""
        return np.zeros(len(steps))

    def defaults_for(self, size: DataSize) -> Mapping[str, object]:
        """The settings that suit so much data. They apply only where the user gave none."""
        return {}

    def fit_encoder(self, steps: Array) -> NamedArrays:
        """Learn what `encode` and `embed` need from an unlabelled sample of training steps."""
        return {}

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        """Statistics, shape (step, statistic), whose average over any stretch of time describes that stretch."""
        return steps.reshape(len(steps), -1).astype(np.float32)

    @abstractmethod
    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        """One vector from the mean and the trend of the statistics, shape (2, statistic)."""

    def fit_scaling(self, arrays: NamedArrays, vectors: Floats, classes: Ints) -> NamedArrays:
        """Learn what `scale` needs from the training vectors."""
        return {}

    def scale(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        """The vectors at about unit length, shape (vector, value). Most kinds embed them so already."""
        return vectors

    def sided(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        """The columns of the vectors that show whether one action is the mirror image of another."""
        return vectors

    def check_installed(self) -> None:
        """Raise a `MissingExtraError` unless these features can be computed here."""

    def fetch(self) -> None:
        """Download the files that they need, unless this machine has them. No recognition calls this."""
