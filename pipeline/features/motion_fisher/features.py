"""`motion-fisher`: flow on the actor's patch, blocks of histograms, and their Fisher vector."""

from collections import deque
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, NamedArrays, principal_axes
from pipeline.features.interface import Augmentation, DataSize, Describer, Features, Step
from pipeline.features.motion_fisher import descriptors, fisher
from pipeline.features.motion_fisher.descriptors import BLOCK_LENGTH, BLOCK_STEPS, CHANNELS
from pipeline.features.motion_fisher.patch import PatchFlow
from pipeline.parameters import Share, Weight

_MANY_CLIPS = 300
_FOR_MANY_CLIPS = {
    "patch_px": 72,
    "points": 56,
    "dimensions": 32,
    "components": 32,
    "vocabulary_points": 10_000,
    "channel_shares": (0.25, 0.25, 0.25, 0.25),
    "order_weight": 0.45,
    "augmentations": (),
}
"""A large dataset can pay for finer detail, and brings its own variety."""


class MotionFisher(PatchFlow, Features):
    kind = "motion-fisher"
    encoder_settings = frozenset({"decoy_share"})

    augmentations: tuple[Augmentation, ...] = (
        Augmentation(tempo=1.4),
        Augmentation(tempo=1.2, width=0.6),
        Augmentation(surroundings=3, max_steps=18),
    )
    points: int = Field(default=24, ge=1, le=1024)
    """Blocks per step."""
    dimensions: int = Field(default=29, ge=1, le=BLOCK_LENGTH)
    place_weight: Weight = 1.0
    speed_weight: Weight = 0.3
    """A block's place and speed follow its principal components, at these scales."""
    components: int = Field(default=12, ge=1, le=256)
    vocabulary_points: int = Field(default=6000, ge=256, le=1_000_000)
    variance_floor: Weight = 0.1
    decoy_share: Weight = 0.0
    """Blocks turned on their side that join the vocabulary, per real one."""
    channel_shares: tuple[Share, Share, Share, Share] = (0.1, 0.5, 0.2, 0.2)
    """Of a vector's squared length. Flow has the most, as it depends least on clothes and camera."""
    order_weight: Weight = 0.3
    """Scale of the trend over time, beside the mean."""

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if self.points > (places := descriptors.count_places(self.patch_px)):
            raise ValueError(f"a patch of {self.patch_px} pixels has room for {places} points, not {self.points}")
        return self

    def defaults_for(self, size: DataSize) -> Mapping[str, object]:
        # A Fisher vector says how a clip differs from the vocabulary, so one or two actions need others to differ from.
        defaults: dict[str, object] = {"decoy_share": {1: 2.0, 2: 1.0, 3: 0.5}.get(size.classes, 0.0)}
        if size.clips >= _MANY_CLIPS:
            defaults |= _FOR_MANY_CLIPS
            if "patch_px" in self.model_fields_set:  # The user's patch may have no room for more points.
                del defaults["points"]
        return defaults

    def describer(self) -> Describer:
        return _BlockDescriber(self)

    def mirror(self, steps: Array) -> Array:
        return descriptors.mirror_blocks(steps)

    def fit_encoder(self, steps: Array) -> NamedArrays:
        weights = steps[:, 0, :, -1].ravel() + 1e-3
        if self.decoy_share:
            turned = descriptors.transpose_blocks(steps)
            steps = np.concatenate([steps, turned, self.mirror(turned)])
            weights = np.concatenate([weights, np.tile(weights * self.decoy_share / 2, 2)])
        chosen = np.random.default_rng(0).choice(len(weights), self.vocabulary_points, p=weights / weights.sum())
        channels = []
        for channel in range(CHANNELS):
            blocks = steps[chosen // self.points, channel, chosen % self.points].astype(np.float32)
            projection = np.zeros((blocks.shape[1], self.dimensions + 3), np.float32)
            projection[:BLOCK_LENGTH, :-3] = principal_axes(blocks[:, :BLOCK_LENGTH], self.dimensions) / 512
            projection[BLOCK_LENGTH:-1, -3:] = np.diag([self.place_weight, self.place_weight, self.speed_weight]) / 255
            mixture = fisher.fit_mixture(blocks @ projection, self.components, self.variance_floor)
            channels.append({"projections": projection, **mixture})
        return {name: np.stack([channel[name] for channel in channels], dtype=np.float32) for name in channels[0]}

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        size = self.dimensions + 3
        weights = steps[:, 0, :, -1].astype(np.float32) / 255
        terms = np.ones((len(steps), self.points, 2 * size + 1), np.float32)
        statistics = []
        for channel in range(CHANNELS):
            blocks = steps[:, channel].astype(np.float32).reshape(-1, steps.shape[-1])
            points = (blocks @ arrays["projections"][channel]).reshape(len(steps), self.points, size)
            terms[..., :size], terms[..., size:-1] = points, points * points
            statistics.append(fisher.sufficient_statistics(arrays, channel, terms, weights))
        return np.stack(statistics, axis=1).reshape(len(steps), -1)

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        gradients = fisher.fisher_gradients(arrays, pooled.reshape(2, CHANNELS, self.components, -1))
        sizes = np.abs(gradients)
        sizes *= (np.array(self.channel_shares, np.float32) / (sizes[0].sum(axis=(1, 2)) + 1e-12))[:, None, None]
        rooted = np.copysign(np.sqrt(sizes, out=sizes), gradients, out=sizes)
        trend = rooted[1, ..., : self.dimensions + 3] * self.order_weight
        return np.concatenate([rooted[0].ravel(), trend.ravel()])


class _BlockDescriber(Describer):
    def __init__(self, features: MotionFisher) -> None:
        self._features = features
        self._history: deque[Floats] = deque(maxlen=BLOCK_STEPS)

    def push(self, view: View) -> list[Step]:
        features, previous_s = self._features, view.pair.previous.time_s
        is_first = len(self._history) < BLOCK_STEPS
        self._history.append(features.cells(view))
        if len(self._history) < BLOCK_STEPS:
            return []
        first, second, third = self._history
        blocks = descriptors.describe_blocks((first, second, third), features.points)
        if view.is_cut_off:
            blocks[..., -1] //= 8
        # The evidence is the cells that no earlier step has carried.
        return [Step(previous_s, blocks, (first, second, third) if is_first else (third,))]
