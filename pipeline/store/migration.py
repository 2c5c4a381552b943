"""Versions in format 1, read as format 2. Their files are never rewritten.

Format 1 had one flat set of parameters per method. What it left to the code is written out here as it was then, so
that today's defaults are free to change.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.arrays import Array, NamedArrays

Fields = dict[str, Any]


def migrate_parameters(method: str, feature_revision: int, old: Mapping[str, Any]) -> Fields:
    """Raises a `KeyError` or a `ValueError` for what no release wrote."""
    if feature_revision != (2 if method == "fusion" else 1):
        raise ValueError(f"no release computed revision {feature_revision} of its features")
    own = _features(old)
    new: Fields = {"frames": old["frames"], "actors": _part("motion", old["actors"]), "window_s": old["window_s"]}
    svm = _part("linear-svm", {name: old.get(name, 4) for name in ("penalty", "prototypes")}, similarity_power=1.0)
    match method:
        case "motion-fisher" | "video-embedding":
            features, classifier = [_part(method, own)], svm
        case "fuzzy-logpolar":
            classifier = svm | {"similarity_power": own.pop("affinity_power")}
            features = [_part(method, own)]
        case "silhouette-hausdorff":
            grid = {name: old["edges"][name] for name in ("cells", "span_heights")}
            classifier = _part("hausdorff", own.pop("matching"), **grid, half_similarity=own.pop("half_affinity"))
            features = [_part("silhouette-edges", own)]
        case "fusion":
            kinds = {"motion-fisher": old["motion"], "video-embedding": old["embedding"]}
            features = [_part(kind, _features(each), augmentations=old["variations"]) for kind, each in kinds.items()]
            classifier, new["shares"] = svm, [old["motion_share"], 1 - old["motion_share"]]
        case "words":
            names = ("unknown_below", "unknown_slope", "sharpness")
            classifier = _part("text-similarity", {name: own.pop(name) for name in names})
            features = [_part("text-embedding", own)]
        case _:
            raise ValueError(f"no release had the method {method!r}")
    usual = {"fuzzy-logpolar": 0.36, "silhouette-hausdorff": 0.68, "video-embedding": 0.3, "fusion": 0.4}
    return {**new, "features": features, "classifier": classifier, "usual_similarity": usual.get(method, 0.5)}


def migrate_arrays(method: str, old: NamedArrays) -> NamedArrays:
    """Only `fusion` differs: each array is now named for its kind of features, and their lengths are recorded."""
    if method != "fusion":
        return old
    channels, components, dimensions = old["means"].shape
    gaussians, embedding = channels * components, old["centre"].size
    kinds = dict.fromkeys(["projections", "priors", "means", "variances", "spreads", "log_densities"], "motion-fisher.")
    kinds |= dict.fromkeys(["centre", "scales"], "video-embedding.")
    new: dict[str, Array] = {kinds.get(name, "") + name: array for name, array in old.items()}
    return new | {
        "statistic_ends": np.cumsum([gaussians * (2 * dimensions + 1), embedding // 2]),
        "vector_ends": np.cumsum([gaussians * 3 * dimensions, embedding]),
    }


def _part(kind: str, settings: Mapping[str, Any], **more: Any) -> Fields:
    return {"kind": kind, "revision": 1, **settings, **more}


def _features(old: Mapping[str, Any]) -> Fields:
    others = ("frames", "actors", "window_s", "penalty", "prototypes", "variations")
    return {name: value for name, value in old.items() if name not in others} | {"augmentations": old["variations"]}
