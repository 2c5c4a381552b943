"""A set of repetitions as a person does it: at a changing pace, with rests and holds."""

import numpy as np

from rendering.actions import ACTIONS
from rendering.scene import Scene
from rendering.script import Actor, Facing, Step

_PACES = 0.7, 1.6
"""The least and most time that a repetition takes, as a share of the action's usual time."""
_PAUSE_CHANCE, _HOLD_CHANCE = 0.15, 0.06


def render_set(action: str, count: int, *, seed: int = 0, fps: float = 25.0) -> Scene:
    """The figure stands before and after. It rests between some repetitions, and holds still halfway through some."""
    random, cycle_s = np.random.default_rng([seed, 1]), ACTIONS[action].cycle_s
    if cycle_s is None or ACTIONS[action].stride:
        raise ValueError(f"{action!r} is not repeated on the spot.")
    facing: Facing = "front" if ACTIONS[action].frontal else "right"
    steps, pace = [Step("stand", 0, random.uniform(0.5, 1.5), facing)], random.uniform(*_PACES)

    def add(name: str, duration_s: float, phases: tuple[float, float] | None = None) -> None:
        steps.append(Step(name, steps[-1].end_s, steps[-1].end_s + duration_s, facing, phases))

    for done in range(count):
        if done and random.random() < _PAUSE_CHANCE:
            add("stand", random.uniform(0.7, 4))
        pace = float(np.clip(pace * random.lognormal(0, 0.18), *_PACES))
        add(action, pace * cycle_s / 2, (done, done + 0.5))
        if random.random() < _HOLD_CHANCE:
            add(action, random.uniform(0.5, 2), (done + 0.5, done + 0.5))
        add(action, pace * cycle_s / 2, (done + 0.5, done + 1))
    add("stand", random.uniform(0.8, 1.5))
    actor = Actor(steps, subject=seed, x=random.uniform(0.35, 0.65), height=random.uniform(0.45, 0.62))
    return Scene([actor], width=240, height=180, fps=fps, background=seed)
