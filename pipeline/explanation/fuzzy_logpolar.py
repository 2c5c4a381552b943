"""What `fuzzy-logpolar` saw: keypoints under the grid, the time slices, and their self-similarity."""

from math import tau

import cv2
import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.view import View
from pipeline.arrays import Floats, Pixels
from pipeline.drawing.photos import photo
from pipeline.drawing.plots import curves, heat_map
from pipeline.drawing.text import Colour
from pipeline.explanation.interface import TILE_PX, Explainer, Panel
from pipeline.features.fuzzy_logpolar.features import FuzzyLogPolar
from pipeline.features.fuzzy_logpolar.histograms import log_ring_spacing
from pipeline.features.fuzzy_logpolar.keypoints import SCALE
from pipeline.features.fuzzy_logpolar.picture import searched_square
from pipeline.features.fuzzy_logpolar.similarity import self_similarity
from pipeline.features.fuzzy_logpolar.slices import HISTOGRAM, fuzzy_memberships
from pipeline.features.interface import Step
from pipeline.features.union import step_of
from pipeline.recognition.recognizer import Recognizer

_PLOT_PX = 280
_MAX_SLICES = 48
_GRID: Colour = (140, 205, 255)
_KEYPOINT: Colour = (255, 190, 40)
_FRACTION_BITS = 4
"""OpenCV draws between pixels if coordinates come as fixed-point numbers."""


class LogPolarExplainer(Explainer[FuzzyLogPolar]):
    def __init__(self, features: FuzzyLogPolar) -> None:
        super().__init__(features)
        self._run: list[Step] = []
        self._longest_run: list[Step] = []

    def push(self, view: View, steps: list[Step]) -> None:
        super().push(view, steps)
        for step in (step_of(self.features, each) for each in steps):
            if len(self._longest_run) == _MAX_SLICES:
                return
            if self._run and step.time_s - self._run[-1].time_s > 1.5 * self.features.slices.spacing_s:
                self._run = []
            self._run.append(step)
            self._longest_run = max(self._longest_run, self._run, key=len)

    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        return [self._keypoints(), self._memberships(), self._self_similarity()]

    def _keypoints(self) -> Panel:
        searched = "what changed since the frame before" if self.features.picture.change else "the frame"
        caption = f"Circles are corners of {searched}, each at its own scale. A histogram counts them by cell."
        return Panel("Keypoints under the log-polar grid", caption, self.filmstrip(self._draw_shape))

    def _memberships(self) -> Panel:
        slices = self.features.slices
        centres_s = self._longest_run[0].time_s + slices.spacing_s * np.arange(-1, slices.window + 1)
        times_s = np.linspace(centres_s[1], centres_s[-2], 200)
        memberships = fuzzy_memberships(times_s, centres_s, slices.width_s, slices.exponent)
        caption = "How much a frame counts towards each slice's histogram, over one window. The curves sum to one."
        return Panel("Fuzzy time slices", caption, curves(times_s, memberships, width_px=520, height_px=_PLOT_PX + 24))

    def _self_similarity(self) -> Panel:
        run = self._longest_run
        matrix = self_similarity(np.stack([step.values[-1, HISTOGRAM] for step in run]), self.features.dissimilarity)
        caption = "Each slice against every other; dark is alike. Dark diagonal stripes are a movement that repeats."
        return Panel(
            "Self-similarity", caption, heat_map(matrix, side_px=_PLOT_PX, span_s=(run[0].time_s, run[-1].time_s))
        )

    def _draw_shape(self, view: View) -> Pixels:
        square, grid = searched_square(view, self.features.picture), self.features.grid
        dimmed = (0.75 * cut_patch(view.pair.frame.grey, *square, TILE_PX)).astype(np.uint8)
        picture = photo(dimmed, TILE_PX, TILE_PX)
        if (shape := self.features.shape(view)) is None:
            return picture
        zoom, corner = TILE_PX / square.side, np.array([square.x, square.y]) - square.side / 2

        def trace(lines: Floats, colour: Colour) -> None:
            fixed = ((zoom * (lines - corner) - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
            cv2.polylines(picture, list(fixed), False, colour, 1, cv2.LINE_AA, _FRACTION_BITS)

        # The lines are the cells' borders, halfway between the middles that the parameters give.
        radii = grid.inner_radius * np.exp(log_ring_spacing(grid) * (np.arange(grid.rings) + 0.5))
        squeeze = shape.unit * np.array([1 / grid.stretch, 1])
        circle = _directions(np.linspace(0, tau, 49))
        spokes = _directions((np.arange(grid.sectors) + 0.5) * tau / grid.sectors)
        trace(shape.origin + squeeze * radii[:, None, None] * circle, _GRID)
        trace(shape.origin + squeeze * spokes[:, None] * np.array([[0], [radii[-1]]]), _GRID)
        trace(shape.keypoints[:, None, :SCALE] + 1.4 * shape.keypoints[:, SCALE, None, None] * circle, _KEYPOINT)
        return picture


def _directions(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])
