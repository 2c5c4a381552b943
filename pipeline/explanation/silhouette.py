"""What `silhouette-hausdorff` saw: key frames, the entropy that chose them, and their edges over a template."""

import cv2
import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, NamedArrays, Pixels
from pipeline.classifiers.gallery import HausdorffGallery, template_distances, template_set
from pipeline.drawing.photos import filmstrip, photo
from pipeline.drawing.plots import BLUE, ORANGE, RULE, curves
from pipeline.drawing.text import Colour
from pipeline.explanation.interface import EvenSample, Explainer, Panel
from pipeline.features.interface import Step
from pipeline.features.silhouette.describer import Evidence
from pipeline.features.silhouette.features import SilhouetteEdges
from pipeline.features.silhouette.segmentation import Silhouette
from pipeline.features.union import step_of
from pipeline.recognition.recognizer import Recognizer

_KEY_FRAMES = 6
_CURVE_KEY_FRAMES = 100
"""Of a long video, the curve shows the beginning: thinned out, it would no longer show why a frame was chosen."""
_TILE_PX, _STACK_PX = 135, 256


class SilhouetteExplainer(Explainer[SilhouetteEdges]):
    def __init__(self, features: SilhouetteEdges) -> None:
        super().__init__(features)
        self._silhouettes: EvenSample[Silhouette] = EvenSample(2 * _KEY_FRAMES)
        self._entropies: list[tuple[float, float]] = []
        self._keys: list[int] = []
        self._count = 0

    def push(self, view: View, steps: list[Step]) -> None:
        for step in (step_of(self.features, each) for each in steps):
            assert isinstance(step.evidence, Evidence)
            self._count += 1
            self._silhouettes.offer(step.evidence.silhouette)
            if len(self._keys) < _CURVE_KEY_FRAMES:
                self._entropies += step.evidence.entropies
                self._keys.append(len(self._entropies) - 1)

    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        shown = self._silhouettes.spread(_KEY_FRAMES)
        side = 1.15 * max(max(each.box.width, each.box.height) for each in shown)
        strip = filmstrip([_outlined(each, side) for each in shown], [f"{each.view.time_s:.2f} s" for each in shown])
        times_s, entropies = np.array(self._entropies).T
        curve = curves(times_s, entropies, marked=self._keys, width_px=540, height_px=_STACK_PX)
        dots = "the key frames" if self._count == len(self._keys) else f"the first {len(self._keys)} key frames"
        stack = "This clip's edges, deeper orange where more frequent. Blue outlines the nearest template's."
        panels = [
            Panel("Key frames", f"{len(shown)} of {self._count}, with the silhouette's edge in orange.", strip),
            Panel("Entropy", f"Block entropy of each frame's silhouette, in bits. The dots are {dots}.", curve),
        ]
        if isinstance(gallery := recognizer.method.classifier, HausdorffGallery):
            panels.append(Panel("Stacked edges", stack, self._overlay(gallery, recognizer.arrays, vector, best_class)))
        return panels

    def _overlay(self, gallery: HausdorffGallery, arrays: NamedArrays, vector: Floats, best_class: int) -> Pixels:
        query = gallery.descriptor(vector)
        distances = template_distances(arrays, query, gallery)
        nearest = int(np.where(arrays["classes"] == best_class, distances, np.inf).argmin())
        template = template_set(arrays, nearest).reshape(query.frequencies.shape).any(axis=0)
        frequencies = cv2.resize(query.frequencies.sum(axis=0), (_STACK_PX, _STACK_PX))
        ink = (frequencies / frequencies.max())[..., None] ** 0.6
        picture: Array = (255 + ink * (np.array(ORANGE) - 255)).astype(np.uint8)
        _draw_outline(picture, cv2.resize(np.where(template, 255.0, 0.0), (_STACK_PX, _STACK_PX)), BLUE)
        cv2.rectangle(picture, (0, 0), (_STACK_PX - 1, _STACK_PX - 1), RULE)
        return picture


def _outlined(silhouette: Silhouette, side: float) -> Pixels:
    view, mask, box = silhouette
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    picture = photo(cut_patch(view.pair.frame.grey, x, y, side, _TILE_PX), _TILE_PX, _TILE_PX)
    mask_side = side * len(mask) / box.height
    cover = cut_patch(np.pad(mask * np.uint8(255), 8), mask.shape[1] / 2 + 8, len(mask) / 2 + 8, mask_side, _TILE_PX)
    _draw_outline(picture, cover, ORANGE)
    return picture


def _draw_outline(picture: Pixels, cover: Array, colour: Colour) -> None:
    outlines = cv2.findContours((cover > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(picture, outlines, -1, colour, 2, cv2.LINE_AA)
