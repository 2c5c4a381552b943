"""`video-embedding` and `text-embedding`: what a frozen X-CLIP makes of an actor and their surroundings."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

import cv2
import numpy as np
from pydantic import Field

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, Ints, NamedArrays, Pixels, unit_rows
from pipeline.errors import MissingExtraError, WeightsError
from pipeline.features.interface import DataSize, Describer, Features, Step
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS, VARIABLE, Weights, fetch, locate, pin
from pipeline.parameters import Positive, Share, Weight
from pipeline.video.canvas import Size, shrink

if TYPE_CHECKING:
    from pipeline.features.xclip.network import FrameFeatures

_PACKAGES = ("torch", "transformers", "huggingface_hub", "tokenizers")


class _NetworkFeatures(Features):
    needs_colour = True

    weights: Weights | None = None
    """None until training pins them."""
    picture_px: int = Field(default=224, ge=16, le=1024)
    token_length: int = Field(default=768, ge=1, le=8192)
    """This and `picture_px` are the network's own, and are read when its weights are pinned."""
    context_sizes: Positive = 3.0
    """The network sees a square of this many actor sizes, since tools and surroundings tell much of an action."""
    min_context_px: int = Field(default=360, ge=1, le=8192)
    """Nor less than this, so it sees all of a small video."""
    span_views: int = Field(default=16, ge=1, le=256)
    """One pass of the network covers this many of an actor's frames."""
    tail_views: int = Field(default=6, ge=1, le=256)
    """Fewer frames than this at the end join the span before them, rather than cost a pass of their own."""
    min_views: int = Field(default=3, ge=1, le=256)
    """Briefer motion is not described."""

    def check_installed(self) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise MissingExtraError(
                f"The {self.kind} features need the deep extra, which is not installed. "
                "In actrec's source folder, run: pip install -c constraints-deep.txt '.[deep]'"
            )

    def defaults_for(self, size: DataSize) -> Mapping[str, object]:
        weights = self.weights or pin()
        fetch(weights)
        return {"weights": weights, **_shape(weights)}

    def fetch(self) -> None:
        self.check_installed()
        fetch(self.weights or DEFAULT_WEIGHTS)

    def describer(self) -> Describer:
        return _SpanDescriber(self)

    def crop(self, view: View) -> Pixels:
        """The actor's surroundings as an RGB square. Where the frame is too small for one, they are squeezed."""
        colour = view.pair.frame.colour
        assert colour is not None
        side = round(max(self.context_sizes * view.size, self.min_context_px))
        top, left = (
            max(min(round(centre - side / 2), length - side), 0)
            for centre, length in zip((view.y, view.x), colour.shape, strict=False)
        )
        square = shrink(colour[top : top + side, left : left + side], Size(self.picture_px, self.picture_px))
        rgb: Array = cv2.cvtColor(square, cv2.COLOR_BGR2RGB)
        return rgb

    def describe(self, crops: list[Pixels]) -> Floats:
        """A row for each crop: that of the nearest of the few that the network takes."""
        from pipeline.features.xclip.network import video_tower

        tower = video_tower(self.weights or DEFAULT_WEIGHTS)
        shown = np.linspace(0, len(crops) - 1, tower.frame_count).round().astype(int)
        values = self.step_values(tower.describe(np.stack([crops[index] for index in shown])))
        return values[np.arange(1, 2 * len(crops), 2) * len(shown) // (2 * len(crops))].astype(np.float16)

    @abstractmethod
    def step_values(self, features: "FrameFeatures") -> Floats:
        """What is kept of the network's features, shape (frame, value)."""

    def mirror(self, steps: Array) -> Array:
        # The network learned from mirrored videos under the same labels, so a second pass would add little.
        return steps

    def sided(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        return vectors[:, :0]


class VideoEmbedding(_NetworkFeatures):
    kind = "video-embedding"

    early_layers: int = Field(default=2, ge=1, le=11)
    """Features are also taken this many layers before the last, where they still hold more of the pose."""
    shares: tuple[Share, Share, Share, Share] = (0.45, 0.2, 0.1, 0.25)
    """Of a vector's squared length: the mean of the last layer, that of the earlier one, and the trend of each."""
    variance_floor: Weight = 0.1
    """This share of the typical variance is added to each feature's own, which few clips estimate poorly."""

    def step_values(self, features: "FrameFeatures") -> Floats:
        return np.hstack([features.layers[-1], features.layers[-1 - self.early_layers]])

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        return pooled.ravel()

    def fit_scaling(self, arrays: NamedArrays, vectors: Floats, classes: Ints) -> NamedArrays:
        """Takes away what all the training clips share, such as their room, and evens out the features."""
        parts = vectors.reshape(len(vectors), len(self.shares), -1)
        if not classes.any():
            # What a lone class's clips share is the class. Only the last layer tells unrelated clips apart uncentred.
            scales = np.zeros_like(parts[0])
            scales[0] = 1
            return {"centre": np.zeros_like(scales), "scales": scales}
        variances = parts.var(axis=0)
        floors = self.variance_floor * variances.mean(axis=1, keepdims=True) + 1e-6
        return {"centre": parts.mean(axis=0), "scales": 1 / np.sqrt(variances + floors)}

    def scale(self, arrays: NamedArrays, vectors: Floats) -> Floats:
        """Vectors of unit length, in which each part has its share."""
        parts = (vectors.reshape(-1, *arrays["centre"].shape) - arrays["centre"]) * arrays["scales"]
        weighted = unit_rows(parts) * np.sqrt(np.array(self.shares, np.float32))[:, None]
        return unit_rows(weighted.reshape(len(vectors), -1))


class TextEmbedding(_NetworkFeatures):
    """The video in the space that it shares with text."""

    kind = "text-embedding"

    def step_values(self, features: "FrameFeatures") -> Floats:
        return features.worded

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        return unit_rows(pooled[0])

    def embed_text(self, phrases: Sequence[str]) -> Floats:
        from pipeline.features.xclip.network import embed_phrases

        vectors: Floats = embed_phrases(self.weights or DEFAULT_WEIGHTS, phrases)
        return vectors


def _shape(weights: Weights) -> dict[str, int]:
    try:
        vision = json.loads((locate(weights) / "config.json").read_bytes())["vision_config"]
        if "num_frames" in vision:
            return {"picture_px": vision["image_size"], "token_length": vision["hidden_size"]}
    except (ValueError, KeyError, TypeError):
        pass
    raise WeightsError(f"{VARIABLE} names another kind of network. Use X-CLIP, such as {DEFAULT_WEIGHTS.repository}.")


class _SpanDescriber(Describer):
    """A step for every view, as the other kinds give, but a span of them at a time."""

    def __init__(self, features: _NetworkFeatures) -> None:
        self._features = features
        self._waiting: list[tuple[float, Pixels]] = []

    def push(self, view: View) -> list[Step]:
        features = self._features
        self._waiting.append((view.time_s, features.crop(view)))
        is_due = len(self._waiting) == features.span_views + features.tail_views
        return self._describe(features.span_views) if is_due else []

    def flush(self) -> list[Step]:
        return self._describe(len(self._waiting)) if len(self._waiting) >= self._features.min_views else []

    def _describe(self, count: int) -> list[Step]:
        span, self._waiting = self._waiting[:count], self._waiting[count:]
        rows = self._features.describe([crop for _, crop in span])
        return [Step(time_s, row, crop) for (time_s, crop), row in zip(span, rows, strict=True)]
