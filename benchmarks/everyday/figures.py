"""Rendered figures, which pass through the pose network and so carry its kind of noise."""

from itertools import product
from pathlib import Path

from benchmarks.everyday.footage import Labelled
from rendering import Facing, render_clip, write_video

_SIDES: tuple[Facing, ...] = ("left", "front")
_ACTIONS: dict[str, tuple[str, tuple[Facing, ...]]] = {
    "punch": ("punch", ("left", "right", "front")),
    "jump-in-place": ("jump-in-place", _SIDES),
    "stand": ("standing", _SIDES),
    "squat": ("squat", _SIDES),
    "wave-left-hand": ("wave-one-hand", ("front",)),
    "wave-two-hands": ("wave-two-hands", ("front",)),
    "jumping-jack": ("jumping-jack", ("front",)),
    "walk": ("walk", ("left",)),
    "run": ("run", ("left",)),
    "bend": ("bend", ("left",)),
    "sit-down": ("sit-down", ("left",)),
    "stand-up": ("stand-up", ("left",)),
    "kick": ("kick", ("left",)),
}
_SUBJECTS = range(500, 505)
"""Seeds that no test or benchmark uses."""


def figures(folder: Path) -> list[Labelled]:
    clips = []
    for (action, (label, facings)), subject in product(_ACTIONS.items(), _SUBJECTS):
        for facing in facings:
            path = folder / "figures" / f"{action}-{facing}-{subject}.mp4"
            if not path.exists():
                write_video(path, render_clip(action, subject=subject, facing=facing, duration_s=2.4))
            clips.append(Labelled(path, label, f"figures/{subject}"))
    return clips
