"""The parts that each method's name stands for, and their settings where those are not the parts' own defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Settings = Mapping[str, Any]
"""Keyed by a part's kind, or by one of `Method`'s own fields."""

WORDS_METHOD = "words"


@dataclass(frozen=True)
class Recipe:
    features: tuple[str, ...]
    actors: str = "motion"
    classifier: str = "linear-svm"
    settings: Settings = field(default_factory=dict)
    presets: Mapping[str, Settings] = field(default_factory=dict)


_SADEK_2011: Settings = {
    "frames": {"rate_hz": 25.0},
    "fuzzy-logpolar": {
        "picture": {"side_px": 180, "actor_sizes": None, "change": False},
        "keypoints": {"scales_px": (1.0, 1.4, 2.0, 2.8), "min_strength": 2.0, "peak_share": 1.0, "margin_px": None},
        "grid": {"inner_radius": 0.25, "outer_radius": 2.0, "stretch": 1.0}
        | dict.fromkeys(["on_actor", "fuzzy_bins", "oriented", "weighted"], False),
        "slices": {"spacing_s": 4 / 25, "width_s": 2 / 25, "window": 7},
        "dissimilarity": "arg-max",
        "weights": {"self_similarity": 1, "velocity": 1}
        | dict.fromkeys(["rhythm", "travel", "pose", "covariation", "order"], 0),
    },
    "linear-svm": {"penalty": 3000.0},
}
_ODOYO_2013: Settings = {
    "frames": {"rate_hz": 25.0},
    "silhouette-edges": {
        "window": {"length_s": 3.0, "first_batch_s": 3.0},
        "segmentation": {"still_body": False, "peak_share": 0.0},
        "key_frames": {"block_cells": 8, "range_share": 0.1, "max_per_window": 20, "max_gap_s": None},
        "edges": {"cells": 64, "double": True, "orientations": 1, "moving_rate": None},
    },
    "hausdorff": {"cells": 64, "templates_per_class": 2, "modified": False, "limit": 10.0, "half_similarity": 2.0}
    | dict.fromkeys(["blur_cells", "min_frequency", "travel_weight"], 0.0),
}

RECIPES = {
    "pose-motion": Recipe(
        ("pose", "flow-grid"),
        actors="person",
        classifier="rbf-svm",
        settings={"shares": (0.85, 0.15), "ordinary_activity": {}, "twin_distance": 0.14, "usual_similarity": 0.7},
    ),
    "motion-fisher": Recipe(("motion-fisher",)),
    "fuzzy-logpolar": Recipe(
        ("fuzzy-logpolar",),
        # All histograms overlap, so even unrelated motion has a cosine of about 0.5.
        settings={"linear-svm": {"prototypes": 4, "similarity_power": 2.5}, "usual_similarity": 0.36},
        presets={"paper": _SADEK_2011},
    ),
    "silhouette-hausdorff": Recipe(
        ("silhouette-edges",),
        classifier="hausdorff",
        settings={"frames": {"rate_hz": 10.0, "max_short_side_px": 540}, "usual_similarity": 0.68},
        presets={"paper": _ODOYO_2013},
    ),
    "video-embedding": Recipe(("video-embedding",), settings={"usual_similarity": 0.3}),
    "fusion": Recipe(
        ("motion-fisher", "video-embedding"), settings={"motion-fisher": {"augmentations": ()}, "usual_similarity": 0.4}
    ),
    WORDS_METHOD: Recipe(("text-embedding",), classifier="text-similarity"),
}
