"""What the methods that run the pretrained network have in common: its weights, and how it is shown an actor."""

import json
from abc import abstractmethod
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np
from pydantic import Field

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, NamedArrays, Pixels
from pipeline.errors import MissingExtraError, WeightsError
from pipeline.explanation.xclip import NetworkIllustrator
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS, VARIABLE, Weights, fetch, locate, pin
from pipeline.methods.interface import Describer, Illustrator, Method, Step
from pipeline.video.canvas import Size, shrink
from pipeline.video.frame import FrameParameters

if TYPE_CHECKING:
    from pipeline.features.xclip.network import FrameFeatures

_PACKAGES = ("torch", "transformers", "huggingface_hub", "tokenizers")


def check_extra(method_name: str) -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise MissingExtraError(
            f"The method {method_name!r} needs the deep extra, which is not installed. "
            "In actrec's source folder, run: pip install -c constraints-deep.txt '.[deep]'"
        )


class NetworkMethod(Method):
    frames: FrameParameters = FrameParameters(colour=True)
    weights: Weights | None = None
    """None until training pins them."""
    picture_px: int = 224
    token_length: int = 768
    """This and `picture_px` are the network's own, and are read when its weights are pinned."""
    context_sizes: float = 3.0
    """The network sees a square of this many actor sizes, since tools and surroundings tell much of an action."""
    min_context_px: int = 360
    """Nor less than this, so it sees all of a small video."""
    span_views: int = Field(default=16, ge=1)
    """One pass of the network covers this many of an actor's frames."""
    tail_views: int = Field(default=6, ge=1)
    """Fewer frames than this at the end join the span before them, rather than cost a pass of their own."""
    min_views: int = Field(default=3, ge=1)
    """Briefer motion is not described."""

    @classmethod
    def check_installed(cls) -> None:
        check_extra(cls.name)

    def provisioned(self) -> Self:
        self.check_installed()
        weights = self.weights or pin()
        fetch(weights)
        return self if self.weights else self.model_copy(update={"weights": weights, **_shape(weights)})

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

    def illustrator(self) -> Illustrator:
        return NetworkIllustrator(self)

    def mirror(self, steps: Array) -> Array:
        # The network learned from mirrored videos under the same labels, so a second pass would add little.
        return steps

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        return steps.astype(np.float32)


def _shape(weights: Weights) -> dict[str, int]:
    try:
        vision = json.loads((locate(weights) / "config.json").read_bytes())["vision_config"]
        if "num_frames" in vision:
            return {"picture_px": vision["image_size"], "token_length": vision["hidden_size"]}
    except (ValueError, KeyError, TypeError):
        pass
    raise WeightsError(f"{VARIABLE} names another kind of network. Use X-CLIP, such as {DEFAULT_WEIGHTS.repository}.")


class _SpanDescriber(Describer):
    """A step for every view, as the other methods give, but a span of them at a time."""

    def __init__(self, method: NetworkMethod) -> None:
        self._method = method
        self._waiting: list[tuple[float, Pixels]] = []

    def push(self, view: View) -> list[Step]:
        method = self._method
        self._waiting.append((view.time_s, method.crop(view)))
        is_due = len(self._waiting) == method.span_views + method.tail_views
        return self._describe(method.span_views) if is_due else []

    def flush(self) -> list[Step]:
        return self._describe(len(self._waiting)) if len(self._waiting) >= self._method.min_views else []

    def _describe(self, count: int) -> list[Step]:
        span, self._waiting = self._waiting[:count], self._waiting[count:]
        rows = self._method.describe([crop for _, crop in span])
        return [Step(time_s, row, crop) for (time_s, crop), row in zip(span, rows, strict=True)]
