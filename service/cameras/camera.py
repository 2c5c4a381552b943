"""One camera inside a worker process: pictures in, alerts and their clips out."""

import math
import threading
import time
from collections import deque
from dataclasses import replace

from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Model
from pipeline.results import LiveActor
from pipeline.timeline.live import LiveTimeline
from pipeline.timeline.recording import Recorder
from pipeline.video.live.feed import Feed, StateChange
from pipeline.video.live.playback import LiveFrame, Playback
from service.cameras.alerter import Alerter, PendingClip, unix_offset_s
from service.cameras.messages import Plan, Raised
from service.cameras.records import CameraStatus

_RATE_WINDOW_S = 5.0
_REOPEN_S = 1.0


class Camera:
    """A change of plan disturbs only what it concerns: a new rule or model keeps the connection."""

    def __init__(self, plan: Plan, model: Model, changed: threading.Condition) -> None:
        self.plan, self.model, self._changed = plan, model, changed
        self._alerter = Alerter()
        self._analysed_s: deque[float] = deque()
        self._lag_s, self._reopen_s = 0.0, math.inf
        self._recorder = Recorder(plan.config.before_s, with_pictures=plan.config.keep == "pictures")
        self._timeline = LiveTimeline(model.recognizer, threshold=_threshold(plan), keypoints=True)
        self._open()
        self.follow(plan, model)

    def follow(self, plan: Plan, model: Model) -> None:
        before = self.plan, self.model, self._playback()
        self.plan, self.model = plan, model
        if (plan.address, self._playback()) != (before[0].address, before[2]):
            self.feed.stop()
            self._open()
        if (model.info, _threshold(plan)) != (before[1].info, _threshold(before[0])):
            self._timeline.change_model(model.recognizer, threshold=_threshold(plan))
        if plan.config.keep != before[0].config.keep:
            self._recorder = Recorder(plan.config.before_s, with_pictures=plan.config.keep == "pictures")
        self._recorder.length_s = plan.config.before_s
        self._alerter.follow(plan, model.info)

    def advance(self) -> list[Raised]:
        """Deal with one picture or change of state, if any waits."""
        if time.monotonic() >= self._reopen_s:
            self._open(self._state)
        try:
            match self.feed.take():
                case LiveFrame() as live:
                    return self._analyse(live)
                case StateChange() as state:
                    self._note(state)
                    # Someone may have fallen in the last pictures, which the look-ahead still holds.
                    frames = self._recorder.frames
                    return self._alerter.judge(frames, self._timeline.cut(), []) if frames else []
        except Exception as error:
            self.feed.fail(error)
            self._timeline.reset()
        return []

    def finished_clips(self, *, all_of_them: bool = False) -> list[PendingClip]:
        return self._alerter.finished_clips(math.inf if all_of_them else time.monotonic() - self._lag_s)

    def snapshot(self, *, marked: bool) -> bytes | None:
        return self._recorder.frames[-1].snapshot(marked=marked) if self._recorder.frames else None

    def status(self) -> CameraStatus:
        now_s, config, frames = time.monotonic(), self.plan.config, self._recorder.frames
        while self._analysed_s and self._analysed_s[0] < now_s - _RATE_WINDOW_S:
            self._analysed_s.popleft()
        if self._state is None:
            status = self.plan.status("starting")
        elif self._state.type != "connected":
            status = self.plan.status(self._state.type, self._state.detail or "The recording has ended.")
        elif now_s - self._heard_s > config.timeout_s:
            status = self.plan.status("frozen", f"It froze: no picture for {config.timeout_s:g} s.")
        elif frames and 0 < config.frozen_s < frames[-1].time_s - self._recorder.changed_s:
            status = self.plan.status("frozen", f"It froze: the same picture for {config.frozen_s:g} s.")
        else:
            status = self.plan.status("connected")
        seen: dict[str, object] = {"model": self.model.info}
        if frames:
            seen["width"], seen["height"] = frames[-1].displayed_size
        if frames and status.state == "connected":
            span_s = now_s - self._analysed_s[0] if self._analysed_s else 0
            seen["fps"] = round((len(self._analysed_s) - 0.5) / span_s, 1) if span_s > 1 else 0.0
            seen |= {"lag_s": round(self._lag_s, 3), "actors": [*map(_in_unix_time, frames[-1].actors)]}
        return status.model_copy(update=seen)

    def _playback(self) -> Playback:
        frames, config = self.model.recognizer.method.frames, self.plan.config
        frames = frames.model_copy(update={"colour": frames.colour or config.keep == "pictures"})
        return Playback(frames, replace(self.plan.limits, max_duration_s=math.inf), config.timeout_s)

    def _open(self, state: StateChange | None = None) -> None:
        self._state, self._reopen_s, self._heard_s = state, math.inf, time.monotonic()
        self._timeline.reset()
        self.feed = Feed(self.plan.address, self._playback(), self._changed)
        self.feed.thread.start()

    def _note(self, state: StateChange) -> None:
        self._state, self._heard_s = state, time.monotonic()
        if state.type in ("finished", "failed") and self.plan.address.kind != "file":
            self._reopen_s = time.monotonic() + _REOPEN_S

    def _analyse(self, live: LiveFrame) -> list[Raised]:
        time_s = live.origin_s + live.frame.time_s
        self._timeline.origin_s = live.origin_s
        events, actors = self._timeline.push(live.frame), self._timeline.actors()
        self._alerter.record(self._recorder.push(time_s, live.frame, actors))
        self._heard_s = time.monotonic()
        self._analysed_s.append(self._heard_s)
        self._lag_s = max(self._heard_s - time_s, 0)
        return self._alerter.judge(self._recorder.frames, events, actors)


def _threshold(plan: Plan) -> float:
    return min([DEFAULT_THRESHOLD, *(rule.threshold for rule in plan.rules.values())])


def _in_unix_time(actor: LiveActor) -> LiveActor:
    return actor.model_copy(update={"box": replace(actor.box, time_s=round(actor.box.time_s + unix_offset_s(), 3))})
