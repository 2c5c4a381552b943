"""python -m benchmarks.reliability [TRIAL]..."""

import os
from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

import typer

from benchmarks.reliability import full_disk, fuzzing, kills, mixed, overload, promotions
from benchmarks.reliability.material import Material, make_material
from benchmarks.reliability.site import Alerts
from benchmarks.scorecard import Scorecard
from benchmarks.small_disk import can_mount

_FLAT_MEMORY = 1.05


class Trial(StrEnum):
    MIXED = "mixed"
    OVERLOAD = "overload"
    KILLS = "kills"
    FULL_DISK = "full-disk"
    PROMOTIONS = "promotions"
    SCHEMATHESIS = "schemathesis"
    DAMAGED = "damaged"


def _mixed(card: Scorecard, material: Material) -> None:
    result = mixed.send_mixed(material, 10_000)
    warm, final = result.warm, result.final
    _counts(card, "Mixed requests (0: abandoned)", result.statuses, "no 500", 500 not in result.statuses)
    memory = f"{warm.memory_mib:.0f} to {final.memory_mib:.0f} MiB"
    card.row("  memory, once warm and at the end", memory, "flat", final.memory_mib < _FLAT_MEMORY * warm.memory_mib)
    card.row("  file handles", f"{warm.handles} to {final.handles}", "flat", final.handles <= warm.handles)
    card.row("  temporary files left", str(final.temporary_files), "none", not final.temporary_files)
    _alerts(card, result.alerts)


def _overload(card: Scorecard, _: Material) -> None:
    result = overload.overload(20)
    _counts(card, "Overload", result.statuses, "only 200 and 503", result.statuses.keys() == {200, 503})
    load = f"{result.offered_per_s:.0f} against {result.capacity_per_s:.1f}"
    enough = result.offered_per_s >= overload.FACTOR * result.capacity_per_s
    card.row("  requests a second, offered against capacity", load, f"{overload.FACTOR} times", enough)
    card.row("  /health/live at p99", f"{result.live_p99_ms:.1f} ms", "under 50 ms", result.live_p99_ms < 50)
    _alerts(card, result.alerts)


def _kills(card: Scorecard, material: Material) -> None:
    result = kills.kill_repeatedly(material, 50)
    _counts(card, "Writes around 50 kills", result.writer.statuses, "no 500", 500 not in result.writer.statuses)
    _counts(card, "  trainings", result.writer.job_endings, "none failed", "failed" not in result.writer.job_endings)
    _faults(card, "  acknowledged writes lost", result.losses)
    card.row("  files left after a restart", str(result.left_behind), "none", not result.left_behind)
    _alerts(card, result.alerts)


def _full_disk(card: Scorecard, material: Material) -> None:
    if not can_mount():
        card.row("A full disk", "not run", "needs `unshare -rm`, on Linux", met=False)
        return
    result = full_disk.fill_disk(material, 14)
    statuses = result.writer.statuses
    _counts(card, "Writes to a full disk", statuses, "done, or 507", {each for each in statuses if each > 299} == {507})
    _counts(card, "  trainings", result.writer.job_endings)
    _faults(card, "  acknowledged writes lost", result.losses)
    card.row("  writes work once there is room", str(result.recovered), "True", result.recovered)
    _alerts(card, result.alerts)


def _promotions(card: Scorecard, material: Material) -> None:
    result = promotions.promote_under_load(material, 100)
    card.row("Requests to two replicas during 100 promotions", str(result.requests))
    for name, count in [
        ("failed", result.failed),
        ("naming another version than made them", result.misattributed),
        ("by the old version after a promotion", result.stale),
    ]:
        card.row(f"  {name}", str(count), "none", not count)
    _alerts(card, result.alerts)


def _fuzzed(card: Scorecard, title: str, result: fuzzing.Fuzzing) -> None:
    _counts(card, title, result.statuses)
    _faults(card, "  server errors, hangs and undocumented responses", result.faults)
    _alerts(card, result.alerts)


def _alerts(card: Scorecard, alerts: Alerts) -> None:
    _faults(card, f"  cameras down or silent, and alerts lost of {alerts.count}", alerts.faults)


def _counts(card: Scorecard, title: str, counts: Counter[Any], target: str = "", met: bool = True) -> None:
    card.row(title, str(counts.total()), target, met)
    print("   ", ", ".join(f"{kind}: {count}" for kind, count in sorted(counts.items())))


def _faults(card: Scorecard, title: str, faults: list[str]) -> None:
    card.row(title, str(len(faults)), "none", not faults)
    for fault in faults:
        print("   ", fault)


_RUN: dict[Trial, Callable[[Scorecard, Material], None]] = {
    Trial.MIXED: _mixed,
    Trial.OVERLOAD: _overload,
    Trial.KILLS: _kills,
    Trial.FULL_DISK: _full_disk,
    Trial.PROMOTIONS: _promotions,
    Trial.SCHEMATHESIS: lambda card, material: _fuzzed(card, "Schemathesis", fuzzing.run_schemathesis(material, 50)),
    Trial.DAMAGED: lambda card, material: _fuzzed(card, "Damaged files", fuzzing.send_damaged(material, 2000)),
}


def main(trials: Annotated[list[Trial] | None, typer.Argument(help="Without any, all of them.")] = None) -> None:
    """Put servers of its own, with cameras running, through each trial, and print the counts beside their targets."""
    os.environ["no_proxy"] = "*"
    card, material = Scorecard(), make_material()
    for trial in trials or Trial:
        _RUN[trial](card, material)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
