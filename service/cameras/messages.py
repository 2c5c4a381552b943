"""What the server and a camera's worker process tell each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.video.limits import Limits
from pipeline.video.live.address import Address
from service.cameras.config import CameraConfig, Rule
from service.cameras.records import AlertEvent, CameraStatus, State
from service.workers.tasks import StoredModel


@dataclass(frozen=True)
class Plan:
    """All that is needed to watch one camera."""

    name: str
    address: Address
    config: CameraConfig
    rules: dict[str, Rule]
    model: StoredModel | None
    """None until its name has been resolved."""
    limits: Limits
    alerted_s: Mapping[str, float] = field(compare=False)
    """The Unix time of each rule's last alert, so that a cooldown outlasts a restart."""

    def status(self, state: State, detail: str | None = None) -> CameraStatus:
        return CameraStatus(
            name=self.name,
            source=self.address.name,
            state=state,
            detail=detail,
            keep=self.config.keep,
            zones={name: list(corners) for name, corners in self.config.zones.items()},
            alerts=list(self.rules),
        )


class Raised(NamedTuple):
    """The event's id is provisional: the server gives the lasting one."""

    event: AlertEvent
    snapshot: bytes | None
    recording_s: float | None = None
    """How much longer its clip records, if it has one."""


class Recorded(NamedTuple):
    provisional_id: str
    clip: bytes | None
    annotation: str | None
    """As in `service.cameras.store.Recording`."""


class Report(NamedTuple):
    """What has happened in a worker since the last report."""

    statuses: list[CameraStatus]
    raised: list[Raised]
    recorded: list[Recorded]
