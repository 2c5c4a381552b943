"""The timeline of a video that has no end, and may break off and resume."""

from dataclasses import replace

from pipeline.recognition.recognizer import Recognizer
from pipeline.results import LiveActor
from pipeline.timeline.builder import TimelineBuilder, Update
from pipeline.timeline.events import ActionEvent
from pipeline.video.frame import Frame


class LiveTimeline:
    """Tells recognized actions as events, on the caller's clock. No actor's number is used twice."""

    def __init__(self, recognizer: Recognizer, *, threshold: float | None = None) -> None:
        self._recognizer, self._threshold = recognizer, threshold
        self._builder = TimelineBuilder(recognizer, threshold=threshold)
        self._numbers_before = self._numbers_used = 0
        self.origin_s = 0.0
        """What the caller's clock showed at the frames' time zero."""

    def push(self, frame: Frame) -> list[ActionEvent]:
        return self._events(self._builder.push(frame))

    def cut(self) -> list[ActionEvent]:
        """End every open action. The frames that follow may have another size, and another time zero."""
        events = self._events(self._builder.flush())
        self._builder = TimelineBuilder(self._recognizer, threshold=self._threshold)
        self._numbers_before = self._numbers_used
        return events

    def actors(self) -> list[LiveActor]:
        return [
            each.model_copy(
                update={"actor": self._number(each.actor), "box": replace(each.box, time_s=self._time(each.box.time_s))}
            )
            for each in self._builder.actors()
        ]

    def _events(self, update: Update) -> list[ActionEvent]:
        return [
            ActionEvent(
                type="end" if has_ended else "start",
                actor=self._number(span.actor),
                status=span.status,
                label=span.label,
                confidence=span.confidence,
                start_s=self._time(span.start_s),
                end_s=self._time(span.end_s),
            )
            for span, has_ended in update.changes
            if span.label is not None
        ]

    def _number(self, actor: int) -> int:
        number = self._numbers_before + actor
        self._numbers_used = max(self._numbers_used, number)
        return number

    def _time(self, time_s: float) -> float:
        return round(self.origin_s + time_s, 3)
