"""Settings of each stage. The defaults hold our improvements; `PAPER` follows the text."""

from typing import Any, Literal

from pipeline.parameters import Parameters

Dissimilarity = Literal["arg-max", "max", "sum"]


class PictureParameters(Parameters):
    """What is searched for keypoints."""

    side_px: int = 60
    """The searched square is resampled to this side."""
    actor_sizes: float | None = 1.7
    """Side of the square about the actor. None searches the whole frame."""
    change: bool = True
    """Search the change since the previous frame, which has no background, rather than the frame itself."""
    min_noise: float = 4.0
    """Change is measured against the video's noise, taken to be at least this many grey levels."""
    ignored_noises: float = 0.5
    """This much of every change is taken for noise and subtracted."""
    saturating_noises: float = 10.0
    """Change levels off here, so that a dark sleeve does not outweigh a pale trouser leg."""


class KeypointParameters(Parameters):
    """Lengths are in pixels of the searched picture."""

    scales_px: tuple[float, ...] = (0.7, 1.0, 1.4)
    """Differentiation scales, ascending."""
    scale_ratio: float = 0.7
    """Differentiation scale over integration scale."""
    alpha: float = 0.05
    min_strength: float = 0.4
    """Threshold on the fourth root of cornerness, which is in grey levels."""
    peak_share: float = 0.7
    """A corner's Laplacian must reach this share of that at the scales next to it; 1 asks for a true maximum."""
    margin_px: float | None = 3.0
    """Keypoints farther than this outside the actor's box are someone else's. None keeps them."""
    contrast_share: float = 0.15
    """Keypoints weaker than this share of the picture's strongest are dropped."""
    isolation_px: float = 10.0
    """Keypoints with no other within this distance are dropped."""


class GridParameters(Parameters):
    rings: int = 4
    sectors: int = 12
    """Even, so that the grid is its own mirror image."""
    inner_radius: float = 0.1
    outer_radius: float = 0.6
    """Of the middles of the first and last ring, which also take all that is nearer or farther."""
    on_actor: bool = True
    """Centre the grid on the actor and measure radii in actor sizes, not by the keypoints' centre and mean radius."""
    stretch: float = 1.5
    """Horizontal offsets are multiplied by this, to spread an upright body over more sectors."""
    fuzzy_bins: bool = True
    """Share each keypoint among the nearest bins, so that a small shift makes a small difference."""
    oriented: bool = True
    """Split each bin by the direction of the edges at its keypoints."""
    weighted: bool = True
    """Count keypoints by their strength, so that noise near the threshold adds little."""


class SliceParameters(Parameters):
    spacing_s: float = 0.08
    """Between the centres of the time slices. Each slice gives one step."""
    width_s: float = 0.06
    exponent: float = 3.0
    window: int = 6
    """Slices in a self-similarity matrix: a step's own, and those before it."""


class FeatureWeights(Parameters):
    """How much each part of the SVM's input counts. Zero leaves it out."""

    self_similarity: float = 0.0
    """The upper triangle of eq. 9, as it is."""
    velocity: float = 0.0
    """The size of eq. 10 along each axis, as it is."""
    rhythm: float = 0.4
    """Eq. 9 by time lag and relative to its own mean, which noise and clothing barely alter."""
    travel: float = 0.5
    """A fuzzy histogram of the horizontal part of eq. 10."""
    pose: float = 0.7
    """The mean histogram, which self-similarity alone discards."""
    covariation: float = 1.0
    """Self-similarity between each pair of principal axes of the histograms: which change follows which."""
    order: float = 0.3
    """How the histograms drift from start to end, which tells an action from its reverse."""


PAPER: dict[str, Any] = {
    "frames": {"rate_hz": 25.0},
    "picture": {"side_px": 180, "actor_sizes": None, "change": False},
    "keypoints": {"scales_px": (1.0, 1.4, 2.0, 2.8), "min_strength": 2.0, "peak_share": 1.0, "margin_px": None},
    "grid": {
        "inner_radius": 0.25,
        "outer_radius": 2.0,
        "on_actor": False,
        "stretch": 1.0,
        "fuzzy_bins": False,
        "oriented": False,
        "weighted": False,
    },
    "slices": {"spacing_s": 4 / 25, "width_s": 2 / 25, "window": 7},
    "dissimilarity": "arg-max",
    "weights": {"self_similarity": 1, "velocity": 1, "rhythm": 0, "travel": 0, "pose": 0, "covariation": 0, "order": 0},
    "penalty": 3000.0,
}
