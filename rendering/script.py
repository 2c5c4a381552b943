"""What one figure does when, and so its pose and place at any time."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from rendering.actions import ACTIONS
from rendering.skeleton import Pose, blend, ease
from rendering.subject import Subject

Facing = Literal["left", "right", "front"]

# Not quite in profile, so that the far limbs show.
_YAW_DEGREES: dict[Facing, float] = {"left": -80.0, "front": 0.0, "right": 80.0}
_TRANSITION_S = 0.35


class Step(NamedTuple):
    """Without `facing`, the action is seen from its best side, and travel goes to the right."""

    action: str
    start_s: float
    end_s: float
    facing: Facing | None = None
    phases: tuple[float, float] | None = None
    """The cycles done by its start and by its end, for an action on the spot. This overrides the subject's tempo."""


class Stance(NamedTuple):
    pose: Pose
    yaw_degrees: float
    """Zero faces the camera, and 90 the right of the picture."""
    travelled: float
    """To the right, in body heights."""


class Actor:
    """A figure that exists from its first step's start to its last one's end, and rests between steps.

    It begins at `x`, a share of the picture's width; start outside 0 to 1 to walk in. The row of its `feet` and its
    `height` are shares of the picture's height. A number as `subject` is the seed of one.
    """

    def __init__(
        self,
        script: Sequence[Step | tuple[str, float, float]],
        *,
        subject: Subject | int = 0,
        x: float = 0.5,
        feet: float = 0.88,
        height: float = 0.55,
    ) -> None:
        self.subject = Subject.from_seed(subject) if isinstance(subject, int) else subject
        self.x, self.feet, self.height = x, feet, height
        self.script = [Step(*step) for step in script]
        self._steps = _with_rests(self.script)
        self._starts_s = [step.start_s for step in self._steps]
        self._travelled = [0.0]
        for index, step in enumerate(self._steps):
            self._travelled.append(self._travelled[-1] + self._covered(index, step.end_s - step.start_s))

    def stance(self, time_s: float) -> Stance | None:
        if not self.script[0].start_s <= time_s <= self.script[-1].end_s:
            return None
        index = bisect_right(self._starts_s, time_s) - 1
        step = self._steps[index]
        elapsed_s = time_s - step.start_s
        pose, yaw = self._pose(step, time_s), _YAW_DEGREES[_facing(step)]
        if index and elapsed_s < _transition_s(step) and not _continues(self._steps[index - 1], step):
            before, share = self._steps[index - 1], ease(elapsed_s / _transition_s(step))
            pose = blend(self._pose(before, time_s), pose, share)
            yaw += (1 - share) * (_YAW_DEGREES[_facing(before)] - yaw)
        return Stance(pose, yaw, self._travelled[index] + self._covered(index, elapsed_s))

    def _pose(self, step: Step, time_s: float) -> Pose:
        action, subject = ACTIONS[step.action], self.subject
        elapsed_s = time_s - step.start_s
        if step.phases:
            first, last = step.phases
            phase = (first + (last - first) * min(elapsed_s / (step.end_s - step.start_s), 1)) % 1
        elif action.cycle_s is None:
            # Tempo stretches time about the middle, which keeps a reversed action an exact reverse.
            phase = 0.5 + (elapsed_s / (step.end_s - step.start_s) - 0.5) * subject.tempo
        else:
            phase = (elapsed_s * subject.tempo / action.cycle_s + (subject.phase if action.stride else 0)) % 1
        return blend(Pose(), action.pose(phase), subject.amplitude)

    def _speed(self, step: Step) -> float:
        action = ACTIONS[step.action]
        direction = {"left": -1, "front": 0, "right": 1}[_facing(step)]
        return direction * action.stride * self.subject.amplitude * self.subject.tempo / (action.cycle_s or 1)

    def _covered(self, index: int, elapsed_s: float) -> float:
        """Ground covered since the step began, its speed changing evenly from the last step's during the transition."""
        step = self._steps[index]
        speed, before = self._speed(step), self._speed(self._steps[max(index - 1, 0)])
        changing_s = min(elapsed_s, _transition_s(step))
        return speed * elapsed_s + (before - speed) * changing_s * (1 - changing_s / _transition_s(step) / 2)


def _facing(step: Step) -> Facing:
    return step.facing or ("front" if ACTIONS[step.action].frontal else "right")


def _continues(before: Step, step: Step) -> bool:
    return bool(before.action == step.action and before.phases and step.phases and before.phases[1] == step.phases[0])


def _transition_s(step: Step) -> float:
    return min(_TRANSITION_S, step.end_s - step.start_s)


def _with_rests(script: Sequence[Step]) -> list[Step]:
    for step in script:
        if step.action not in ACTIONS:
            raise ValueError(f"No action named {step.action!r}. Available: {', '.join(ACTIONS)}")
        if step.end_s <= step.start_s:
            raise ValueError(f"{step} must end after it starts.")
    steps = [script[0]]
    for before, step in pairwise(script):
        if step.start_s < before.end_s - 1e-9:
            raise ValueError(f"{step} starts before {before} ends.")
        # Someone who sat down stays seated: past its end, that step holds its last pose.
        if step.start_s > before.end_s + 1e-9 and before.action != "sit-down":
            steps.append(Step("stand", before.end_s, step.start_s, _facing(before)))
        steps.append(step)
    return steps
