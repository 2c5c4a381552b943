"""The timeline of a video that has no end, and may break off and resume."""

from dataclasses import replace
from functools import partial

from pipeline.recognition.recognizer import Recognizer
from pipeline.results import LiveActor, Span
from pipeline.timeline.builder import TimelineBuilder, Update
from pipeline.timeline.events import Event
from pipeline.video.frame import Frame


class LiveTimeline:
    """Reports recognized actions as events, on the caller's clock. No actor's number is used twice."""

    def __init__(self, recognizer: Recognizer, *, threshold: float | None = None, keypoints: bool = False) -> None:
        self._new_builder = partial(TimelineBuilder, recognizer, threshold=threshold, keypoints=keypoints)
        self._builder, self._with_keypoints = self._new_builder(), keypoints
        self._numbers_before = self._numbers_used = 0
        self._open: dict[int, Span] = {}
        self._latest_s = 0.0
        self.origin_s = 0.0
        """What the caller's clock showed at the frames' time zero."""

    def push(self, frame: Frame) -> list[Event]:
        self._latest_s = frame.time_s
        return self._events(self._builder.push(frame))

    def cut(self) -> list[Event]:
        """End every open action. The frames that follow may have another size, and another time zero."""
        return self._events(self._builder.flush()) + self.reset()

    def reset(self) -> list[Event]:
        """Like `cut`, but safe after an error: it ends the open actions at the latest frame, with no analysis."""
        spans = [span.model_copy(update={"end_s": self._latest_s}) for span in self._open.values()]
        self._open.clear()
        self._builder = self._new_builder()
        self._numbers_before = self._numbers_used
        return [self._event(span, has_ended=True) for span in spans]

    def change_model(self, recognizer: Recognizer, *, threshold: float | None) -> list[Event]:
        """Start afresh, as after `reset`."""
        self._new_builder = partial(TimelineBuilder, recognizer, threshold=threshold, keypoints=self._with_keypoints)
        return self.reset()

    def actors(self) -> list[LiveActor]:
        return [
            each.model_copy(
                update={"actor": self._number(each.actor), "box": replace(each.box, time_s=self._time(each.box.time_s))}
            )
            for each in self._builder.actors()
        ]

    def _events(self, update: Update) -> list[Event]:
        spans = [
            (span.model_copy(update={"actor": self._number(span.actor)}), has_ended)
            for span, has_ended, *_ in update.changes
            if span.label is not None
        ]
        for span, has_ended in spans:
            if has_ended:
                self._open.pop(span.actor, None)
            else:
                self._open[span.actor] = span
        return [self._event(span, has_ended=has_ended) for span, has_ended in spans]

    def _event(self, span: Span, *, has_ended: bool) -> Event:
        return Event(
            type="end" if has_ended else "start",
            actor=span.actor,
            status="recognized",
            label=span.label,
            confidence=span.confidence,
            repetitions=span.repetitions,
            start_s=self._time(span.start_s),
            end_s=self._time(span.end_s),
            duration_s=round(span.end_s - span.start_s, 3) if has_ended else None,
        )

    def _number(self, actor: int) -> int:
        number = self._numbers_before + actor
        self._numbers_used = max(self._numbers_used, number)
        return number

    def _time(self, time_s: float) -> float:
        return round(self.origin_s + time_s, 3)
