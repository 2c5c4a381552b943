"""`actrec watch`."""

import signal
from collections.abc import Callable
from contextlib import closing
from typing import Annotated

import typer

from pipeline.store import DEFAULT_STORE
from pipeline.timeline.events import Event
from pipeline.timeline.exports.wording import repetitions_text
from service.cli.options import JsonOption, ModelOption, StoreOption, ThresholdOption, load_model
from service.cli.terminal import printable
from service.settings import read_settings

_MAX_TIMEOUT_S = 3600


def _check_timeout(value: float) -> float:
    if not 0 < value <= _MAX_TIMEOUT_S:
        raise typer.BadParameter(f"{value:g} is not above 0 and at most {_MAX_TIMEOUT_S} seconds.")
    return value


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="A webcam's number or device, an RTSP or HTTP URL, or a video file."),
    ],
    model: ModelOption = None,
    threshold: ThresholdOption = None,
    store: StoreOption = DEFAULT_STORE,
    timeout_s: Annotated[
        float,
        typer.Option(
            "--timeout", metavar="SECONDS", callback=_check_timeout, help="Reconnect after this long with no picture."
        ),
    ] = 10.0,
    as_json: JsonOption = False,
) -> None:
    """Watch cameras, and print each action as it starts and ends."""
    events = load_model(read_settings(store=store), model).watch(
        *sources, threshold=threshold, timeout_s=timeout_s, should_stop=_note_stop_signals()
    )
    failed = False
    with closing(events):
        for event in events:
            print(event.model_dump_json(ensure_ascii=True) if as_json else _line(event), flush=True)
            failed |= event.type == "failed"
    raise typer.Exit(int(failed))


def _note_stop_signals() -> Callable[[], bool]:
    """The first signal lets the open actions end. A second Ctrl-C has its usual effect."""
    noted = []

    def note(number: int, _: object) -> None:
        noted.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note)
    return lambda: bool(noted)


def _line(event: Event) -> str:
    parts = [event.model_dump()["time"], str(event.source), event.type]
    if event.label is not None:
        lasted = "" if event.duration_s is None else f" after {event.duration_s:.1f} s"
        parts[-1] = f"{event.type:5}  actor {event.actor}  {event.label} ({event.confidence:.0%}){lasted}"
        parts[-1] += repetitions_text(event.repetitions)
    if event.detail:
        parts.append(event.detail + ("" if event.retry_s is None else f" Trying again in {event.retry_s:g} s."))
    return printable("  ".join(parts))
