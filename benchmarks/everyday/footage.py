"""The labelled video that `everyday` and the sample of ordinary activity learn from, under one set of labels."""

import csv
from pathlib import Path
from typing import NamedTuple

from pipeline.learning.examples import WHOLE, Stretch

JHMDB_LABELS = {
    "stand": "stand-up",
    "sit": "sit-down",
    "pullup": "pull-up",
    "pick": "bend",
    "wave": "wave-one-hand",
    "climb_stairs": "walk",
}
_REPEATS = {"home/home_21.mp4", "home/home_50.mp4"}
"""Byte for byte the video before them."""


class Labelled(NamedTuple):
    video: Path
    label: str
    source: str
    """The dataset, and the room, fold or person: what a benchmark leaves out."""
    stretch: Stretch = WHOLE


def read_rows(table: Path) -> list[dict[str, str]]:
    with table.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def le2i_room(subject: str) -> str:
    """The two office scenes are one room."""
    return f"le2i/{subject.removesuffix('2')}"


def le2i(data: Path) -> list[Labelled]:
    """The authors' falls, and the model-labelled stretches in the tables beside this file."""
    rows = [row for row in read_rows(data / "le2i/labels.csv") if row["start_s"]]
    rows += [row for table in sorted(Path(__file__).parent.glob("le2i-*.csv")) for row in read_rows(table)]
    return [
        Labelled(
            data / "le2i" / row["path"],
            row["label"],
            le2i_room(row["path"].partition("/")[0]),
            (float(row["start_s"]), float(row["end_s"])),
        )
        for row in rows
        if row["path"] not in _REPEATS
    ]


def jhmdb(data: Path) -> list[Labelled]:
    return [
        Labelled(data / "jhmdb" / row["path"], JHMDB_LABELS.get(row["label"], row["label"]), f"jhmdb/{row['fold']}")
        for row in read_rows(data / "jhmdb/labels.csv")
    ]


def weizmann(data: Path) -> list[Labelled]:
    rows = read_rows(data / "weizmann/labels.csv")
    return [Labelled(data / "weizmann" / row["path"], row["label"], f"weizmann/{row['subject']}") for row in rows]


def workouts(data: Path) -> list[Labelled]:
    """Neighbouring numbers often show one person, so each action's clips are cut into three runs of numbers."""
    rows = sorted(
        read_rows(data / "workouts/labels.csv"), key=lambda row: (row["label"], len(row["path"]), row["path"])
    )
    labels = [row["label"] for row in rows]
    return [
        Labelled(
            data / "workouts" / row["path"],
            label,
            f"workouts/{3 * (place - labels.index(label)) // labels.count(label)}",
        )
        for place, (row, label) in enumerate(zip(rows, labels, strict=True))
    ]
