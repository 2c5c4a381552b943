"""What a kind of features may supply to show what it saw."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Floats, Pixels
from pipeline.drawing.photos import filmstrip
from pipeline.features.interface import Features, Step
from pipeline.recognition.recognizer import Recognizer

Kind = TypeVar("Kind", bound=Features)
Item = TypeVar("Item")

MOMENTS = 4
TILE_PX = 204
"""A filmstrip of so many tiles of this side fills a row of the page."""


class Panel(NamedTuple):
    """One picture of an explanation."""

    title: str
    caption: str
    picture: Pixels
    """RGB, shape (row, column, 3)."""


class Explainer(ABC, Generic[Kind]):
    """Watches one actor, in bounded memory, to show afterwards what one kind of features saw."""

    def __init__(self, features: Kind) -> None:
        self.features = features
        self.views: EvenSample[View] = EvenSample(4 * MOMENTS)

    def push(self, view: View, steps: list[Step]) -> None:
        """The steps are the whole model's. `step_of` gives this kind's share of one."""
        # The last view comes again with the steps that were still waiting.
        if not (self.views.items and (view.is_cut_off or view is self.views.items[-1])):
            self.views.offer(view)

    def filmstrip(self, draw: Callable[[View], Pixels]) -> Pixels:
        """A few moments from all over the actor's time."""
        views = self.views.spread(MOMENTS) if self.views.items[0].pose is None else _unlike_poses(self.views.items)
        return filmstrip([draw(view) for view in views], [f"{view.time_s:.2f} s" for view in views])

    @abstractmethod
    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        """Called only if the actor gave at least one step."""


def _unlike_poses(views: list[View]) -> list[View]:
    """From each part of the time, the pose least like the one before. Even spacing can hit one phase of every cycle."""
    poses, chosen = np.array([view.pose.world.ravel() for view in views if view.pose]), [0]
    for part in np.array_split(np.arange(len(views)), min(MOMENTS, len(views))):
        chosen.append(part[np.linalg.norm(poses[part] - poses[chosen[-1]], axis=1).argmax()])
    return [views[index] for index in chosen[1:]]


class EvenSample(Generic[Item]):
    """Keeps at most `capacity` evenly spaced items, and at least half as many once that many were offered."""

    def __init__(self, capacity: int) -> None:
        self.items: list[Item] = []
        self._capacity = capacity
        self._offered = 0
        self._stride = 1

    def offer(self, item: Item) -> None:
        if self._offered % self._stride == 0:
            self.items.append(item)
            if len(self.items) > self._capacity:
                self.items, self._stride = self.items[::2], 2 * self._stride
        self._offered += 1

    def spread(self, count: int) -> list[Item]:
        """The middle item of each of `count` equal parts; fewer if there are not that many."""
        count = min(count, len(self.items))
        return [self.items[(2 * part + 1) * len(self.items) // (2 * count)] for part in range(count)]
