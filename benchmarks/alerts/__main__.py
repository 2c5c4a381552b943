"""The figures of docs/cameras.md. They need Mosquitto and MediaMTX."""

import os
from enum import StrEnum
from typing import Annotated

import typer

from benchmarks.alerts import correcting, faults, speed
from benchmarks.recordings import DEFAULT_CACHE, CacheOption
from benchmarks.scorecard import DataOption, Scorecard


class Row(StrEnum):
    LATENCY = "latency"
    CAPACITY = "capacity"
    KILLS = "kills"
    FAULTS = "faults"
    CORRECTING = "correcting"
    SOAK = "soak"


def main(
    data: DataOption,
    rows: Annotated[list[Row] | None, typer.Argument(help="Without any, all of them.")] = None,
    model: Annotated[str, typer.Option(help="For latency, capacity and soak.")] = "everyday",
    moving: Annotated[int, typer.Option(help="Cameras with a person, for capacity.")] = 6,
    empty: Annotated[int, typer.Option(help="Cameras on an empty room, for capacity.")] = 25,
    kills: Annotated[int, typer.Option(min=1, help="How often the server is killed.")] = 20,
    minutes: Annotated[float, typer.Option(help="The length of the soak.")] = 60,
    room: Annotated[str, typer.Option(help="To correct: upfall, or le2i/ and a scene.")] = "le2i/office",
    cache: CacheOption = DEFAULT_CACHE,
) -> None:
    """Run servers of its own against cameras and receivers on loopback, and print each figure beside its target."""
    os.environ["no_proxy"] = "*"
    card = Scorecard()
    run = {
        Row.LATENCY: lambda: speed.latency(card, data, model),
        Row.CAPACITY: lambda: speed.cameras_per_core(card, data, model, moving, empty),
        Row.KILLS: lambda: faults.outage_and_kills(card, kills),
        Row.FAULTS: lambda: faults.bad_cameras_and_full_disk(card),
        Row.CORRECTING: lambda: correcting.correct_room(card, data, room, cache),
        Row.SOAK: lambda: faults.soak(card, minutes, model),
    }
    for row in rows or Row:
        run[row]()
    card.finish()


if __name__ == "__main__":
    typer.run(main)
