"""Frames in, each actor's actions out as they start and end. Timelines and live streams both run on this."""

from typing import NamedTuple

from pipeline.actors.person.joints import named_joints
from pipeline.actors.view import Box, Pose
from pipeline.features.stream import Observation
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Recognizer
from pipeline.recognition.segmenter import Change
from pipeline.recognition.window import ActorWindows
from pipeline.results import LiveActor, TimedBox
from pipeline.video.frame import Frame


class Update(NamedTuple):
    """What one frame settled. It concerns earlier times, because the pipeline looks ahead."""

    boxes: list[tuple[int, TimedBox]]
    """Each with its actor's number."""
    changes: list[Change]


class TimelineBuilder:
    """Memory depends on how many people move at once, not on how long they are followed."""

    def __init__(self, recognizer: Recognizer, *, threshold: float | None = None, keypoints: bool = False) -> None:
        self._with_keypoints = keypoints
        self._features = recognizer.method.stream()
        self._windows = ActorWindows(recognizer, DEFAULT_THRESHOLD if threshold is None else threshold)
        self._latest: Frame | None = None

    @property
    def is_crowded(self) -> bool:
        return self._features.actors.is_crowded

    def push(self, frame: Frame) -> Update:
        self._latest = frame
        return self._digest(self._features.push(frame))

    def flush(self) -> Update:
        """End every open span."""
        return self._digest(self._features.flush())

    def actors(self) -> list[LiveActor]:
        """Those in view: what each has been doing, and where they are in the very latest frame."""
        if (frame := self._latest) is None:
            return []
        poses = self._features.actors.latest_poses()
        return [
            LiveActor(
                **self._windows.span(actor, frame.time_s).model_dump(exclude={"start_s", "end_s"}),
                box=self._displayed(box, poses.get(actor), frame),
            )
            for actor, box in self._features.actors.latest_boxes().items()
            if actor in self._windows.open
        ]

    def _digest(self, observations: list[Observation]) -> Update:
        boxes = [
            (view.actor, self._displayed(view.box, view.pose, view.pair.frame))
            for view, _, is_last in observations
            if not is_last
        ]
        return Update(boxes, [change for each in observations for change in self._windows.push(each)])

    def _displayed(self, box: Box, pose: Pose | None, frame: Frame) -> TimedBox:
        left, top, right, bottom = (int(side * frame.displayed_per_px) for side in box)
        keypoints = None
        if self._with_keypoints:
            keypoints = named_joints(pose.points * frame.displayed_per_px, pose.visibility) if pose else {}
        return TimedBox(round(frame.time_s, 3), left, top, max(right - left, 1), max(bottom - top, 1), keypoints)
