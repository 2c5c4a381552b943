"""BlazePose's 33 joints. Left and right are the person's own."""

from pipeline.arrays import Floats
from pipeline.results import Keypoint

NAMES = (
    "nose",
    *(f"{side}_{part}" for side in ("left", "right") for part in ("eye_inner", "eye", "eye_outer")),
    *(
        f"{side}_{part}"
        for part in (
            *("ear", "mouth", "shoulder", "elbow", "wrist", "pinky", "index", "thumb"),
            *("hip", "knee", "ankle", "heel", "foot_index"),
        )
        for side in ("left", "right")
    ),
)
NOSE, LEFT_EAR, RIGHT_EAR = 0, 7, 8
LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_ELBOW, RIGHT_ELBOW, LEFT_WRIST, RIGHT_WRIST = range(11, 17)
LEFT_HIP, RIGHT_HIP, LEFT_KNEE, RIGHT_KNEE, LEFT_ANKLE, RIGHT_ANKLE = range(23, 29)
LEFT_HEEL, RIGHT_HEEL, LEFT_FOOT_INDEX, RIGHT_FOOT_INDEX = range(29, 33)

EARS = [LEFT_EAR, RIGHT_EAR]
SHOULDERS = [LEFT_SHOULDER, RIGHT_SHOULDER]
HIPS = [LEFT_HIP, RIGHT_HIP]
KNEES = [LEFT_KNEE, RIGHT_KNEE]
ANKLES = [LEFT_ANKLE, RIGHT_ANKLE]
TRUNK = [*SHOULDERS, *HIPS]
MAIN = [NOSE, *SHOULDERS, LEFT_ELBOW, RIGHT_ELBOW, LEFT_WRIST, RIGHT_WRIST, *HIPS, *KNEES, *ANKLES]
"""The body without the details of face, hands and feet."""

PAIRS = tuple(
    (index, NAMES.index(name.replace("left", "right"))) for index, name in enumerate(NAMES) if name.startswith("left")
)
"""Each left joint with its right one."""
_OPPOSITE = dict(PAIRS) | {right: left for left, right in PAIRS}
MIRRORED = [_OPPOSITE.get(index, index) for index in range(len(NAMES))]
"""Indexing joints with this swaps left and right."""

_LEFT_BONES = (
    (NOSE, LEFT_EAR),
    (LEFT_SHOULDER, LEFT_ELBOW),
    (LEFT_ELBOW, LEFT_WRIST),
    (LEFT_SHOULDER, LEFT_HIP),
    (LEFT_HIP, LEFT_KNEE),
    (LEFT_KNEE, LEFT_ANKLE),
    (LEFT_ANKLE, LEFT_FOOT_INDEX),
)
BONES = (
    (LEFT_SHOULDER, RIGHT_SHOULDER),
    (LEFT_HIP, RIGHT_HIP),
    *_LEFT_BONES,
    *((MIRRORED[start], MIRRORED[end]) for start, end in _LEFT_BONES),
)
"""The lines of a stick figure."""


def named_joints(points: Floats, visibility: Floats) -> dict[str, Keypoint]:
    return {
        name: Keypoint(round(x, 1), round(y, 1), round(seen, 2))
        for name, (x, y), seen in zip(NAMES, points.tolist(), visibility.tolist(), strict=True)
    }
