"""Figures before a backdrop, with the ground truth of where each one is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.arrays import Bools, Pixels
from rendering.background import render_background
from rendering.figure import Patch, dress, paint
from rendering.script import Actor


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Scene:
    """Renders any frame on demand, so memory does not depend on length. By default it lasts as long as its scripts."""

    def __init__(
        self,
        actors: Sequence[Actor],
        *,
        width: int = 320,
        height: int = 240,
        fps: float = 25.0,
        duration_s: float | None = None,
        background: int = 0,
    ) -> None:
        self.actors, self.width, self.height, self.fps = actors, width, height, fps
        if duration_s is None:
            duration_s = max(actor.script[-1].end_s for actor in actors)
        self.frame_count = round(duration_s * fps)
        self._background = render_background(width, height, background)

    def __len__(self) -> int:
        return self.frame_count

    def __iter__(self) -> Iterator[Pixels]:
        return (self.frame(index / self.fps) for index in range(self.frame_count))

    def frame(self, time_s: float) -> Pixels:
        """BGR, shape (row, column, 3). A figure whose feet are lower in the picture is in front."""
        image = self._background.copy()
        for actor in sorted(self.actors, key=lambda actor: actor.feet):
            paint(image, self._patches(actor, time_s))
        return image

    def masks(self, time_s: float) -> list[Bools]:
        """Each actor's whole silhouette, also where another hides it."""
        masks = np.zeros((len(self.actors), self.height, self.width), np.uint8)
        for mask, actor in zip(masks, self.actors, strict=True):
            paint(mask, self._patches(actor, time_s), as_mask=True)
        return list(masks.view(np.bool_))

    def boxes(self, time_s: float) -> list[Box | None]:
        """Each actor's bounds, or None while it is out of view."""
        return [Box(*cv2.boundingRect(mask.view(np.uint8))) if mask.any() else None for mask in self.masks(time_s)]

    def _patches(self, actor: Actor, time_s: float) -> list[Patch]:
        stance = actor.stance(time_s)
        if stance is None:
            return []
        height_px = actor.height * self.height
        column = actor.x * self.width + stance.travelled * height_px
        if not -height_px < column < self.width + height_px:
            return []
        return dress(stance, actor.subject, feet=complex(column, actor.feet * self.height), height_px=height_px)
