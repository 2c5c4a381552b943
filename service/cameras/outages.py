"""Noticing that a camera is not being watched, since silence must not look like safety."""

import math
from dataclasses import dataclass

from service.cameras.config import Rule
from service.cameras.records import CameraStatus

_STEADY_S = 5.0
"""A camera that comes back for less than this is still in the same outage."""
_START_S = 60.0
"""Loading a model for the first time may take this long."""


@dataclass
class Outage:
    """One camera's present or latest one. It raises at most one alert."""

    created_s: float
    alerted_s: float = -math.inf
    started_s: float = math.inf
    troubled_s: float = -math.inf

    def is_due(self, status: CameraStatus, rule: Rule, now_s: float) -> bool:
        is_starting = status.state == "starting" and now_s < self.created_s + _START_S
        if (status.state == "connected" or is_starting) and not status.detail:
            if now_s > self.troubled_s + _STEADY_S and not is_starting:
                self.started_s = math.inf
            return False
        self.started_s, self.troubled_s = min(self.started_s, now_s), now_s
        is_new = self.alerted_s < self.started_s
        if is_new and now_s >= max(self.started_s + rule.for_s, self.alerted_s + rule.cooldown_s):
            self.alerted_s = now_s
            return True
        return False
