"""Rendered figures, which pass through the pose network and so carry its kind of noise."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.everyday.footage import Labelled
from rendering import Actor, Facing, Scene, Step, render_clip, write_video
from rendering.subject import Subject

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
_SUBJECTS, _BOXERS = range(500, 505), range(505, 565)
"""Seeds that no test or benchmark uses."""


def figures(folder: Path) -> list[Labelled]:
    clips = []
    for (action, (label, facings)), subject in product(_ACTIONS.items(), _SUBJECTS):
        for facing in facings:
            path = folder / "figures" / f"{action}-{facing}-{subject}.mp4"
            if not path.exists():
                write_video(path, render_clip(action, subject=subject, facing=facing, duration_s=2.4))
            clips.append(Labelled(path, label, f"figures/{subject}"))
    return clips + [_boxer(folder, subject) for subject in _BOXERS]


def _boxer(folder: Path, seed: int) -> Labelled:
    """No real video shows punches. So these vary the most, from slow swings to short, quick jabs."""
    path, random = folder / "figures" / f"boxer-{seed}.mp4", np.random.default_rng(seed)
    if not path.exists():
        subject = replace(
            Subject.from_seed(seed), tempo=2 ** random.uniform(-1, 0.7), amplitude=random.uniform(0.5, 1.1)
        )
        actor = Actor([Step("punch", 0, 4, "left" if seed % 2 else "right")], subject=subject, feet=0.92, height=0.75)
        write_video(path, Scene([actor], width=180, height=144, background=seed))
    return Labelled(path, "punch", f"figures/{seed}")
