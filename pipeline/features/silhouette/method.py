"""`silhouette-hausdorff`: the stacked edges of key silhouettes, and their Hausdorff distance to a gallery."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from pipeline.arrays import Array, Floats, Ints, NamedArrays
from pipeline.classifiers.gallery import (
    Descriptor,
    MatchingParameters,
    build_gallery,
    choose_templates,
    template_distances,
)
from pipeline.features.silhouette.describer import (
    KeyFrameDescriber,
    WindowParameters,
    pack_steps,
    unpack_steps,
)
from pipeline.features.silhouette.edges import EdgeParameters, edge_layers, mirror_edges
from pipeline.features.silhouette.key_frames import KeyFrameParameters
from pipeline.features.silhouette.segmentation import SegmentationParameters
from pipeline.methods.interface import Describer, Illustrator, Method, Scores
from pipeline.video.frame import FrameParameters


class SilhouetteHausdorff(Method):
    name = "silhouette-hausdorff"
    score_type = "hausdorff"
    feature_revision = 1
    usual_similarity = 0.68
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "frames": {"rate_hz": 25.0, "max_short_side_px": 540, "colour": True},
            "window": {"length_s": 3.0, "first_batch_s": 3.0},
            "segmentation": {"still_body": False, "peak_share": 0.0},
            "key_frames": {"block_cells": 8, "range_share": 0.1, "max_per_window": 20, "max_gap_s": None},
            "edges": {"cells": 64, "double": True, "orientations": 1, "moving_rate": None},
            "matching": {
                "templates_per_class": 2,
                "modified": False,
                "blur_cells": 0.0,
                "min_frequency": 0.0,
                "limit": 10.0,
                "travel_weight": 0.0,
            },
            "half_affinity": 2.0,
        }
    }

    frames: FrameParameters = FrameParameters(rate_hz=10.0, max_short_side_px=540, colour=True)
    window: WindowParameters = WindowParameters()
    segmentation: SegmentationParameters = SegmentationParameters()
    key_frames: KeyFrameParameters = KeyFrameParameters()
    edges: EdgeParameters = EdgeParameters()
    matching: MatchingParameters = MatchingParameters()
    half_affinity: float = 0.3
    """The distance at which the similarity, a bell curve of the distance, has fallen to a half."""

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.edges.cells % self.key_frames.block_cells:
            raise ValueError("key_frames.block_cells must divide edges.cells")
        if self.edges.orientations > 1 and self.edges.orientations % 2:
            raise ValueError("edges.orientations must be 1 or even, so that each has a mirror image")
        return self

    def describer(self) -> Describer:
        return KeyFrameDescriber(self.window, self.segmentation, self.key_frames, self.edges)

    def illustrator(self) -> Illustrator:
        # Drawing needs Pillow, which plain recognition does without.
        from pipeline.explanation.silhouette import SilhouetteIllustrator

        return SilhouetteIllustrator(self)

    def mirror(self, steps: Array) -> Array:
        maps, speeds = unpack_steps(steps)
        return pack_steps(mirror_edges(maps, self.edges), -speeds)

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        maps, speeds = unpack_steps(steps)
        layers = edge_layers(maps, self.edges.kinds).reshape(len(steps), -1)
        return np.concatenate([layers, speeds[:, None]], axis=1, dtype=np.float32)

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        vector: Floats = pooled[0]
        return vector

    def fit_scorer(self, vectors: Floats, classes: Ints) -> NamedArrays:
        templates, owners = [], []
        for index in range(classes.max() + 1):
            for vector in choose_templates(vectors[classes == index], self.matching):
                templates.append(self.descriptor(vector))
                owners.append(index)
        return build_gallery(templates, np.array(owners), self.matching)

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        distances = np.stack([template_distances(arrays, self.descriptor(vector), self.matching) for vector in vectors])
        firsts = np.flatnonzero(np.diff(arrays["classes"], prepend=-1))
        nearest = np.minimum.reduceat(distances, firsts, axis=1)
        return Scores(nearest, np.exp2(-np.square(nearest / self.half_affinity)))

    def descriptor(self, vector: Floats) -> Descriptor:
        cells = self.edges.cells
        return Descriptor(vector[:-1].reshape(-1, cells, cells), self.edges.span_heights / cells, float(vector[-1]))
