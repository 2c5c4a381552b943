"""Which classes may learn from mirrored copies of their clips."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Bools, Floats, Ints, squared_distances, unit_rows
from pipeline.recognition.labels import names_a_side

_SLACK = 0.15
"""A mirror image is another class if its cosine to that class is within this of the cosine inside a class."""


def mirrorable(
    labels: Sequence[str], classes: Ints, vectors: Floats, mirrored: Floats, *, twin_distance: float | None = None
) -> Bools:
    """Per class, whether its mirror image is still the same action.

    It is not if the label names a side, or if the mirror image looks like another class's clips as they are.
    Features whose vectors are not of unit length give `twin_distance`, the squared distance that means that.
    """
    is_named_for_a_side = np.array([names_a_side(label) for label in labels])
    if not vectors.size:
        return ~is_named_for_a_side
    if twin_distance is None:
        centre = (vectors.mean(axis=0) + mirrored.mean(axis=0)) / 2
        vectors, mirrored = unit_rows(vectors - centre), unit_rows(mirrored - centre)
    # For vectors of unit length, this is their cosine.
    straight, crossed = (_likeness(1 - squared_distances(rows, vectors) / 2, classes) for rows in (vectors, mirrored))
    own, has_pair = np.maximum(straight.diagonal(), crossed.diagonal()), np.bincount(classes) > 1
    if twin_distance is None:
        # Without two clips of any class, go by experience. Centring lowers cosines, the more the fewer the classes.
        usual = own[has_pair].mean() if has_pair.any() else 0.73 - 1 / len(labels)
        needed = np.where(has_pair, own, usual) - _SLACK
    else:
        needed = 1 - np.where(has_pair, 1.2 * (1 - own), 0).clip(twin_distance / 2, twin_distance)
    # A class that already goes both ways, or is symmetric, resembles its own mirror image more than any other does.
    twins = (crossed > needed[:, None]) & (crossed > crossed.diagonal()[:, None]) & (crossed > straight)
    one_sided: Bools = (twins & twins.T).any(axis=1) | is_named_for_a_side
    return ~one_sided


def _likeness(cosines: Floats, classes: Ints) -> Floats:
    """Mean cosine from each class's clips to their nearest *other* clip in each class; -9 where there is none."""
    np.fill_diagonal(cosines, -9)
    members = [classes == index for index in range(classes.max() + 1)]
    nearest = np.column_stack([cosines[:, member].max(axis=1) for member in members])
    return np.stack([nearest[member].mean(axis=0) for member in members])
