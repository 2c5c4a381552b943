"""Clips of one figure doing one action, alone or as a dataset."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rendering.encoding import write_video
from rendering.scene import Scene
from rendering.script import Actor, Facing, Step
from rendering.subject import Subject


def render_clip(
    action: str,
    *,
    subject: int = 0,
    facing: Facing | None = None,
    width: int = 180,
    height: int = 144,
    fps: float = 25.0,
    duration_s: float = 2.0,
    actor_height: float = 0.55,
) -> Scene:
    """Iterate the result for BGR frames. `actor_height` is a share of the picture's, for a subject of mean stature.

    The seed `subject` also picks the backdrop and the place. A travelling figure passes that place at half time.
    """
    person = Subject.from_seed(subject)
    # Ending on the last frame, not one interval later, makes a reversed action the same frames in reverse.
    last_s = max(round(duration_s * fps) - 1, 1) / fps
    tall = actor_height * person.stature
    actor = Actor([Step(action, 0.0, last_s, facing)], subject=person, feet=min(0.68 + 0.4 * tall, 0.99), height=tall)
    halfway = actor.stance(last_s / 2)
    assert halfway is not None
    actor.x += person.place - halfway.travelled * tall * height / width
    return Scene([actor], width=width, height=height, fps=fps, duration_s=duration_s, background=subject)


def write_dataset(folder: Path, actions: Sequence[str], *, subjects: Iterable[int] = range(4), **options: Any) -> Path:
    """One clip per subject and action, in a subfolder per label. Returns the path of the `labels.csv` beside them.

    `options` go to `render_clip`.
    """
    rows = [("path", "label", "subject")]
    for subject in subjects:
        for action in actions:
            path = f"{action}/subject{subject}_{action}.mp4"
            clip = render_clip(action, subject=subject, **options)
            write_video(folder / path, clip, fps=clip.fps)
            rows.append((path, action, f"subject{subject}"))
    labels = folder / "labels.csv"
    with labels.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return labels
