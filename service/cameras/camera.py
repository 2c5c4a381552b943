"""One camera inside a worker process: pictures in, alerts and their clips out."""

import json
import math
import threading
import time
import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pipeline.recognition.recognizer import Model
from pipeline.results import LiveActor
from pipeline.timeline.events import Event
from pipeline.timeline.live import LiveTimeline
from pipeline.timeline.recording import Recorder, Shot
from pipeline.video.live.feed import Feed, StateChange
from pipeline.video.live.playback import LiveFrame, Playback
from service.cameras.config import CAMERA_DOWN, DEFAULT_THRESHOLD
from service.cameras.messages import Plan, Raised
from service.cameras.records import AlertEvent, CameraStatus
from service.cameras.rules import Match, RuleState, Sighting

_RATE_WINDOW_S = 5.0
_REMEMBERED_S = 5.0
"""An action is announced a little after it began, when its person may be out of sight."""
_REOPEN_S = 1.0
_LESSON_BEFORE_S, _LESSON_AFTER_S = 3.0, 2.0
"""An example covers the action, but at most this much on either side of the alert."""


@dataclass
class Take:
    """A clip that is being recorded. Times are on the monotonic clock."""

    provisional_id: str
    shots: list[Shot]
    until_s: float
    sighting: Sighting
    sighted_s: float
    start_s: float
    end_s: float

    def lesson(self) -> str | None:
        zero_s, last_s = self.shots[0].time_s, self.shots[-1].time_s
        if not all(shot.jpeg for shot in self.shots):
            return None
        start_s, end_s, sighted_s = (
            round(min(max(each, zero_s), last_s) - zero_s, 3) for each in (self.start_s, self.end_s, self.sighted_s)
        )
        person = {"time_s": sighted_s, "x": round(self.sighting.x, 4), "y": round(self.sighting.y, 4)}
        return json.dumps({"start_s": max(min(start_s, round(end_s - 1, 3)), 0), "end_s": end_s, "person": person})


class Camera:
    """A change of plan disturbs only what it concerns: a new rule or model keeps the connection."""

    def __init__(self, plan: Plan, model: Model, changed: threading.Condition) -> None:
        self.plan, self.model, self._changed = plan, model, changed
        self._rules: dict[str, RuleState] = {}
        self._takes: list[Take] = []
        self._seen: dict[int, LiveActor] = {}
        self._began_s: dict[int, float] = {}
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
        earlier, self._rules = self._rules, {}
        for alert, rule in plan.rules.items():
            state = earlier.get(alert)
            if state and (state.rule, state.zones) == (rule, plan.config.zones):
                self._rules[alert] = state
            elif alert != CAMERA_DOWN:
                alerted_s = plan.alerted_s.get(alert, -math.inf) - _unix_offset_s()
                self._rules[alert] = RuleState(rule, plan.config.zones, state.alerted_s if state else alerted_s)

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
                    return self._judge(self._timeline.cut(), []) if self._recorder.shots else []
        except Exception as error:
            self.feed.fail(error)
            self._timeline.reset()
        return []

    def finished_takes(self, *, all_of_them: bool = False) -> list[Take]:
        now_s = math.inf if all_of_them else time.monotonic() - self._lag_s
        finished = [take for take in self._takes if take.until_s <= now_s]
        self._takes = [take for take in self._takes if take.until_s > now_s]
        return finished

    def snapshot(self, *, marked: bool) -> bytes | None:
        return self._recorder.shots[-1].snapshot(marked=marked) if self._recorder.shots else None

    def status(self) -> CameraStatus:
        now_s, config, shots = time.monotonic(), self.plan.config, self._recorder.shots
        while self._analysed_s and self._analysed_s[0] < now_s - _RATE_WINDOW_S:
            self._analysed_s.popleft()
        if self._state is None:
            status = self.plan.status("starting")
        elif self._state.type != "connected":
            status = self.plan.status(self._state.type, self._state.detail or "The recording has ended.")
        elif now_s - self._heard_s > config.timeout_s:
            status = self.plan.status("frozen", f"It froze: no picture for {config.timeout_s:g} s.")
        elif shots and 0 < config.frozen_s < shots[-1].time_s - self._recorder.changed_s:
            status = self.plan.status("frozen", f"It froze: the same picture for {config.frozen_s:g} s.")
        else:
            status = self.plan.status("connected")
        seen: dict[str, object] = {"model": self.model.info}
        if shots:
            seen["width"], seen["height"] = _displayed_size(shots[-1])
        if shots and status.state == "connected":
            span_s = now_s - self._analysed_s[0] if self._analysed_s else 0
            seen["fps"] = round((len(self._analysed_s) - 0.5) / span_s, 1) if span_s > 1 else 0.0
            seen |= {"lag_s": round(self._lag_s, 3), "actors": [*map(_in_unix_time, shots[-1].actors)]}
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
        shot = self._recorder.push(time_s, live.frame, actors)
        for take in self._takes:
            take.shots.append(shot)
        self._heard_s = time.monotonic()
        self._analysed_s.append(self._heard_s)
        self._lag_s = max(self._heard_s - time_s, 0)
        return self._judge(events, actors)

    def _judge(self, events: Sequence[Event], actors: Sequence[LiveActor]) -> list[Raised]:
        shot = self._recorder.shots[-1]
        present = {each.actor: each for each in actors}
        self._seen = {n: each for n, each in self._seen.items() if each.box.time_s > shot.time_s - _REMEMBERED_S}
        self._seen |= present
        self._began_s = {actor: began_s for actor, began_s in self._began_s.items() if actor in self._seen}
        # A brief action may start and end between two pictures, so it is known only from its events. The late end of
        # someone who has gone would pass for a new action.
        announced = []
        for event in events:
            known = self._seen if event.type == "start" else present
            if event.actor in known and event.start_s is not None:
                self._began_s[event.actor] = event.start_s
                said = {name: getattr(event, name) for name in ("status", "label", "confidence", "repetitions")}
                announced.append(self._seen[event.actor].model_copy(update=said))
        sightings = [_sighting(each, shot) for each in (*actors, *announced)]
        raised = [
            self._raise(alert, match, shot)
            for alert, state in self._rules.items()
            for match in state.push(shot.time_s, sightings)
        ]
        for take in self._takes:
            for event in events:
                if (event.type, event.actor, event.label) == ("end", take.sighting.actor, take.sighting.label):
                    take.end_s = min(take.end_s, event.end_s or math.inf)
        return raised

    def _raise(self, alert: str, match: Match, shot: Shot) -> Raised:
        sighting, config = match.sighting, self.plan.config
        event = AlertEvent(
            id=uuid.uuid4().hex,
            alert=alert,
            camera=self.plan.name,
            actor=sighting.actor,
            label=sighting.label,
            confidence=sighting.confidence,
            time=datetime.fromtimestamp(round(shot.time_s + _unix_offset_s(), 3), UTC),
            model=self.model.info,
            duration_s=round(match.duration_s, 1),
            repetitions=sighting.repetitions,
            zones=match.zones,
        )
        if config.keep == "nothing":
            return Raised(event, None)
        said = {"status": "recognized", "label": sighting.label, "confidence": sighting.confidence}
        actor = self._seen[sighting.actor].model_copy(update=said)
        start_s = max(self._began_s.get(sighting.actor, -math.inf), shot.time_s - _LESSON_BEFORE_S)
        shots, until_s, end_s = list(self._recorder.shots), shot.time_s + config.after_s, shot.time_s + _LESSON_AFTER_S
        self._takes.append(Take(event.id, shots, until_s, sighting, actor.box.time_s, start_s, end_s))
        return Raised(event, shot._replace(actors=[actor]).snapshot(marked=True), config.after_s)


def _threshold(plan: Plan) -> float:
    return min([DEFAULT_THRESHOLD, *(rule.threshold for rule in plan.rules.values())])


def _unix_offset_s() -> float:
    return time.time() - time.monotonic()


def _in_unix_time(actor: LiveActor) -> LiveActor:
    return actor.model_copy(update={"box": replace(actor.box, time_s=round(actor.box.time_s + _unix_offset_s(), 3))})


def _displayed_size(shot: Shot) -> tuple[int, int]:
    return round(shot.shape[1] * shot.displayed_per_px), round(shot.shape[0] * shot.displayed_per_px)


def _sighting(actor: LiveActor, shot: Shot) -> Sighting:
    """The middle of the box is kept off the picture's edge, where a zone that reaches the edge would miss it."""
    (width, height), box = _displayed_size(shot), actor.box
    x, y = (
        min(max(each, 0.001), 0.999) for each in ((box.x + box.width / 2) / width, (box.y + box.height / 2) / height)
    )
    size = max(box.width / width, box.height / height)
    return Sighting(actor.actor, actor.label, actor.confidence, actor.repetitions, x, y, size)
