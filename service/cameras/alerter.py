"""Applying a camera's rules to what it sees, and collecting the frames of each alert's clip."""

import json
import math
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pipeline.results import LiveActor, ModelInfo
from pipeline.timeline.events import Event
from pipeline.timeline.recording import RecordedFrame
from service.cameras.config import CAMERA_DOWN
from service.cameras.messages import Plan, Raised
from service.cameras.records import AlertEvent
from service.cameras.rules import Match, RuleState, Sighting

_REMEMBERED_S = 5.0
"""An action is announced a little after it began, when its person may be out of sight."""
_EXAMPLE_BEFORE_S, _EXAMPLE_AFTER_S = 3.0, 2.0
"""An example covers the action, but at most this much on either side of the alert."""


@dataclass
class PendingClip:
    """A clip that is being recorded. Times are on the monotonic clock."""

    provisional_id: str
    frames: list[RecordedFrame]
    until_s: float
    sighting: Sighting
    sighted_s: float
    start_s: float
    end_s: float

    def annotation(self) -> str | None:
        zero_s, last_s = self.frames[0].time_s, self.frames[-1].time_s
        if not all(frame.jpeg for frame in self.frames):
            return None
        start_s, end_s, sighted_s = (
            round(min(max(each, zero_s), last_s) - zero_s, 3) for each in (self.start_s, self.end_s, self.sighted_s)
        )
        person = {"time_s": sighted_s, "x": round(self.sighting.x, 4), "y": round(self.sighting.y, 4)}
        return json.dumps({"start_s": max(min(start_s, round(end_s - 1, 3)), 0), "end_s": end_s, "person": person})


class Alerter:
    def __init__(self) -> None:
        self._rules: dict[str, RuleState] = {}
        self._clips: list[PendingClip] = []
        self._seen: dict[int, LiveActor] = {}
        self._began_s: dict[int, float] = {}

    def follow(self, plan: Plan, model: ModelInfo) -> None:
        """Call this first. A rule that has not changed keeps its state."""
        self._plan, self._model = plan, model
        earlier, self._rules = self._rules, {}
        for alert, rule in plan.rules.items():
            state = earlier.get(alert)
            if state and (state.rule, state.zones) == (rule, plan.config.zones):
                self._rules[alert] = state
            elif alert != CAMERA_DOWN:
                alerted_s = plan.alerted_s.get(alert, -math.inf) - unix_offset_s()
                self._rules[alert] = RuleState(rule, plan.config.zones, state.alerted_s if state else alerted_s)

    def record(self, frame: RecordedFrame) -> None:
        for clip in self._clips:
            clip.frames.append(frame)

    def finished_clips(self, now_s: float) -> list[PendingClip]:
        finished = [clip for clip in self._clips if clip.until_s <= now_s]
        self._clips = [clip for clip in self._clips if clip.until_s > now_s]
        return finished

    def judge(
        self, frames: Sequence[RecordedFrame], events: Sequence[Event], actors: Sequence[LiveActor]
    ) -> list[Raised]:
        """The alerts that are due at the last of the recent `frames`."""
        frame, present = frames[-1], {each.actor: each for each in actors}
        self._seen = {n: each for n, each in self._seen.items() if each.box.time_s > frame.time_s - _REMEMBERED_S}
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
        sightings = [_sighting(each, frame) for each in (*actors, *announced)]
        raised = [
            self._raise(alert, match, frames)
            for alert, state in self._rules.items()
            for match in state.push(frame.time_s, sightings)
        ]
        for clip in self._clips:
            for event in events:
                if (event.type, event.actor, event.label) == ("end", clip.sighting.actor, clip.sighting.label):
                    clip.end_s = min(clip.end_s, event.end_s or math.inf)
        return raised

    def _raise(self, alert: str, match: Match, frames: Sequence[RecordedFrame]) -> Raised:
        sighting, config, frame = match.sighting, self._plan.config, frames[-1]
        event = AlertEvent(
            id=uuid.uuid4().hex,
            alert=alert,
            camera=self._plan.name,
            actor=sighting.actor,
            label=sighting.label,
            confidence=sighting.confidence,
            time=datetime.fromtimestamp(round(frame.time_s + unix_offset_s(), 3), UTC),
            model=self._model,
            duration_s=round(match.duration_s, 1),
            repetitions=sighting.repetitions,
            zones=match.zones,
        )
        if config.keep == "nothing":
            return Raised(event, None)
        said = {"status": "recognized", "label": sighting.label, "confidence": sighting.confidence}
        actor = self._seen[sighting.actor].model_copy(update=said)
        start_s = max(self._began_s.get(sighting.actor, -math.inf), frame.time_s - _EXAMPLE_BEFORE_S)
        until_s, end_s = frame.time_s + config.after_s, frame.time_s + _EXAMPLE_AFTER_S
        self._clips.append(PendingClip(event.id, list(frames), until_s, sighting, actor.box.time_s, start_s, end_s))
        return Raised(event, frame._replace(actors=[actor]).snapshot(marked=True), config.after_s)


def unix_offset_s() -> float:
    return time.time() - time.monotonic()


def _sighting(actor: LiveActor, frame: RecordedFrame) -> Sighting:
    """The middle of the box is kept off the picture's edge, where a zone that reaches the edge would miss it."""
    (width, height), box = frame.displayed_size, actor.box
    x, y = (
        min(max(each, 0.001), 0.999) for each in ((box.x + box.width / 2) / width, (box.y + box.height / 2) / height)
    )
    size = max(box.width / width, box.height / height)
    return Sighting(actor.actor, actor.label, actor.confidence, actor.repetitions, x, y, size)
