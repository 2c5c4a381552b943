"""What the benchmarks share on the command line: the data folder, and figures beside their targets."""

from pathlib import Path
from typing import Annotated

import typer

DataOption = Annotated[Path, typer.Option(envvar="ACTREC_TEST_DATA", exists=True, help="The folder of real video.")]


class Scorecard:
    def __init__(self, *, has_targets: bool = True) -> None:
        self._has_targets = has_targets
        self._missed = False

    def row(self, name: str, figure: str, target: str = "", met: bool = True) -> None:
        target = target if self._has_targets else ""
        self._missed |= bool(target) and not met
        verdict = f"{'ok' if met else 'MISS':5}{target}" if target else ""
        print(f"{name:68}{figure:26}{verdict}", flush=True)

    def share(
        self, name: str, count: int, total: int, at_least: float | None = None, *, at_most: float | None = None
    ) -> None:
        figure = f"{count} of {total} ({count / total:.1%})"
        if at_most is not None:
            self.row(name, figure, f"at most {at_most:.1%}", count / total <= at_most)
        elif at_least is None:
            self.row(name, figure)
        else:
            self.row(name, figure, f"at least {at_least:.1%}", count / total >= at_least)

    def finish(self) -> None:
        """Exit with a failure if any target was missed."""
        raise typer.Exit(int(self._missed))
