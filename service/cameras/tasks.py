"""What a worker does for its cameras. The server imports this only to name the functions."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from service.cameras.messages import Plan, Report
from service.monitoring import logs

if TYPE_CHECKING:
    from service.cameras.group import CameraGroup


@cache
def _group() -> "CameraGroup":
    from service.cameras.group import CameraGroup  # Not into the server's own process.

    return CameraGroup()


def start(log_format: logs.Format) -> None:
    logs.configure(log_format)
    _group()


def assign(plans: Sequence[Plan]) -> None:
    _group().assign(plans)


def watch() -> Report:
    return _group().watch()


def finish() -> Report:
    return _group().finish()


def snapshot(name: str, marked: bool) -> bytes | None:
    camera = _group().cameras.get(name)
    return camera.snapshot(marked=marked) if camera else None
