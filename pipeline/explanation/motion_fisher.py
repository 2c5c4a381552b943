"""What `motion-fisher` saw: the actor's box, and the flow inside it."""

import cv2
import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, Pixels
from pipeline.drawing.photos import photo
from pipeline.drawing.plots import ORANGE
from pipeline.explanation.interface import TILE_PX, Explainer, Panel
from pipeline.features.flow_grid import FlowGrid
from pipeline.features.motion_fisher.features import MotionFisher
from pipeline.recognition.recognizer import Recognizer

_ARROWS = 16
"""Along each side of the patch."""
_FULL_COLOUR_SPEED = 0.8
"""In actor sizes per second."""


class FlowExplainer(Explainer[MotionFisher | FlowGrid]):
    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        motion = "Arrows show how far each place moved since the frame before. Hue is direction, and its depth speed."
        return [Panel("Their motion", motion, self.filmstrip(self._draw_flow))]

    def _draw_flow(self, view: View) -> Pixels:
        flow = self._flow(view)
        side = self.features.patch_sizes * view.size
        shifts = cv2.resize(flow, (TILE_PX, TILE_PX)) * (TILE_PX / len(flow))
        lengths, degrees = cv2.cartToPolar(shifts[..., 0], shifts[..., 1], angleInDegrees=True)
        speeds = lengths * self.features.patch_sizes / TILE_PX / (view.time_s - view.pair.previous.time_s)
        grey = cut_patch(view.pair.frame.grey, view.x, view.y, side, TILE_PX)
        hsv = np.dstack([degrees, np.minimum(speeds / _FULL_COLOUR_SPEED, 1), 80 + 0.68 * grey])
        picture: Array = cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB).astype(np.uint8)
        places = ((np.arange(_ARROWS) + 0.5) * TILE_PX / _ARROWS).astype(int).tolist()
        for x, y in ((x, y) for x in places for y in places if lengths[y, x] > 2):
            tail = round(x - shifts[y, x, 0]), round(y - shifts[y, x, 1])
            cv2.arrowedLine(
                picture, tail, (x, y), (255, 255, 255), 1, cv2.LINE_AA, tipLength=min(4 / lengths[y, x], 0.6)
            )
        return picture

    def _flow(self, view: View) -> Floats:
        """In pixels of the patch, shape (row, column, 2); zero where the picture did not change."""
        (_, u, v, moving, _), _, _ = self.features.measure(view)
        return (np.stack([u, v]) * moving).T.reshape(self.features.patch_px, -1, 2)


class MotionExplainer(FlowExplainer):
    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        boxes = "The box holds the part of the body that moves. Where no actor stands out, it is the whole frame."
        return [Panel("The actor", boxes, self.filmstrip(_draw_box)), *super().panels(recognizer, vector, best_class)]


def _draw_box(view: View) -> Pixels:
    grey = view.pair.frame.grey
    picture = photo(grey, TILE_PX, TILE_PX)
    left, top, right, bottom = (round(edge * picture.shape[0] / grey.shape[0]) for edge in view.box)
    cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), ORANGE, 2)
    return picture
