"""Accuracy on JHMDB and Weizmann and time per clip of the deep methods, with stock X-CLIP in the same run.

ACTREC_TEST_DATA=... python -m benchmarks.deep [--only speed] [--cache DIR]
"""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.deep.accuracy import measure_jhmdb, measure_weizmann
from benchmarks.deep.speed import measure_speed
from benchmarks.scorecard import DataOption, Scorecard


def main(
    data: DataOption,
    only: Annotated[Literal["speed", "weizmann", "jhmdb"] | None, typer.Option(help="One part alone.")] = None,
    cache: Annotated[Path | None, typer.Option(help="Keep features here, for later runs.")] = None,
) -> None:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as scratch:
        if only in (None, "weizmann"):
            measure_weizmann(card, data / "weizmann", cache or Path(scratch))
        if only in (None, "jhmdb"):
            measure_jhmdb(card, data / "jhmdb/labels.csv", cache or Path(scratch))
    if only in (None, "speed"):
        measure_speed(card, data / "jhmdb/labels.csv")
    card.finish()


if __name__ == "__main__":
    typer.run(main)
