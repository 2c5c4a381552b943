"""Settings of each stage. The defaults hold our improvements; the preset `paper` follows the text."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pipeline.parameters import Parameters, Positive, Share, Weight

Dissimilarity = Literal["arg-max", "max", "sum"]


class PictureParameters(Parameters):
    """What is searched for keypoints."""

    side_px: int = Field(default=60, ge=16, le=512)
    """The searched square is resampled to this side."""
    actor_sizes: float | None = Field(default=1.7, ge=0.1, le=10)
    """Side of the square about the actor. None searches the whole frame."""
    change: bool = True
    """Search the change since the previous frame, which has no background, rather than the frame itself."""
    min_noise: Positive = 4.0
    """Change is measured against the video's noise, taken to be at least this many grey levels."""
    ignored_noises: Weight = 0.5
    """This much of every change is taken for noise and subtracted."""
    saturating_noises: Positive = 10.0
    """Change levels off here, so that a dark sleeve does not outweigh a pale trouser leg."""


class KeypointParameters(Parameters):
    """Lengths are in pixels of the searched picture."""

    scales_px: tuple[Annotated[float, Field(ge=0.3, le=16)], ...] = Field(
        default=(0.7, 1.0, 1.4), min_length=1, max_length=8
    )
    """Differentiation scales, ascending."""
    scale_ratio: float = Field(default=0.7, ge=0.1, le=2)
    """Differentiation scale over integration scale."""
    alpha: float = Field(default=0.05, ge=0, le=0.25)
    min_strength: Positive = 0.4
    """Threshold on the fourth root of cornerness, which is in grey levels."""
    peak_share: Share = 0.7
    """A corner's Laplacian must reach this share of that at the scales next to it; 1 asks for a true maximum."""
    margin_px: Weight | None = 3.0
    """Keypoints farther than this outside the actor's box are someone else's. None keeps them."""
    contrast_share: Share = 0.15
    """Keypoints weaker than this share of the picture's strongest are dropped."""
    isolation_px: Weight = 10.0
    """Keypoints with no other within this distance are dropped."""


class GridParameters(Parameters):
    rings: int = Field(default=4, ge=2, le=16)
    sectors: int = Field(default=12, ge=2, le=64, multiple_of=2)
    """Even, so that the grid is its own mirror image."""
    inner_radius: Positive = 0.1
    outer_radius: Positive = 0.6
    """Of the middles of the first and last ring, which also take all that is nearer or farther."""
    on_actor: bool = True
    """Centre the grid on the actor and measure radii in actor sizes, not by the keypoints' centre and mean radius."""
    stretch: Positive = 1.5
    """Horizontal offsets are multiplied by this, to spread an upright body over more sectors."""
    fuzzy_bins: bool = True
    """Share each keypoint among the nearest bins, so that a small shift makes a small difference."""
    oriented: bool = True
    """Split each bin by the direction of the edges at its keypoints."""
    weighted: bool = True
    """Count keypoints by their strength, so that noise near the threshold adds little."""

    @model_validator(mode="after")
    def _check_radii(self) -> Self:
        if self.inner_radius >= self.outer_radius:
            raise ValueError("inner_radius must be less than outer_radius")
        return self


class SliceParameters(Parameters):
    spacing_s: float = Field(default=0.08, ge=0.01, le=2)
    """Between the centres of the time slices. Each slice gives one step."""
    width_s: float = Field(default=0.06, ge=0.01, le=2)
    exponent: float = Field(default=3.0, ge=1, le=6)
    window: int = Field(default=6, ge=2, le=32)
    """Slices in a self-similarity matrix: a step's own, and those before it."""

    @model_validator(mode="after")
    def _check_overlap(self) -> Self:
        if 4 * self.width_s < self.spacing_s:
            raise ValueError("width_s must be at least a quarter of spacing_s, or some frames fall in no slice")
        return self


class FeatureWeights(Parameters):
    """How much each part of the SVM's input counts. Zero leaves it out."""

    self_similarity: Weight = 0.0
    """The upper triangle of eq. 9, as it is."""
    velocity: Weight = 0.0
    """The size of eq. 10 along each axis, as it is."""
    rhythm: Weight = 0.4
    """Eq. 9 by time lag and relative to its own mean, which noise and clothing barely alter."""
    travel: Weight = 0.5
    """A fuzzy histogram of the horizontal part of eq. 10."""
    pose: Weight = 0.7
    """The mean histogram, which self-similarity alone discards."""
    covariation: Weight = 1.0
    """Self-similarity between each pair of principal axes of the histograms: which change follows which."""
    order: Weight = 0.3
    """How the histograms drift from start to end, which tells an action from its reverse."""
