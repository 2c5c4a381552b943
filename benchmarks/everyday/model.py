"""What `everyday` learns from, and how."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.everyday import footage
from benchmarks.everyday.figures import figures
from benchmarks.everyday.gestures import gestures
from benchmarks.everyday.skeletons import STEP_S, FlowLender, skeletons
from benchmarks.recordings import Recorder
from pipeline.classifiers.interface import Calibration
from pipeline.features.pose import SHOULDERS, VELOCITY, WORLD_VELOCITY
from pipeline.learning.examples import Example, Track
from pipeline.learning.fitting import fit
from pipeline.methods import create_method
from pipeline.recognition.recognizer import Recognizer
from pipeline.results import BACKGROUND

_CYCLES = ("bend", "squat", "push-up", "pull-up")
_OTHERS = (
    *("walk", "run", "skip", "gallop-sideways", "jump-forward", "jump-in-place", "jumping-jack"),
    *("wave-one-hand", "wave-two-hands", "clap", "punch"),
    *("sit-down", "stand-up", "fall", "standing", "sitting", "lying"),
)
LABELS = sorted(_CYCLES + _OTHERS)
_AMBIGUOUS = {"other", "jump", "march", "jog", "horizontal_arm_wave", "kick_ball"}
"""Too like one of the actions to be a negative, and too unlike it to be an example."""
_RISES = {"stand-up": 1, "sit-down": -1}
_AUGMENTATIONS = [
    {"turn_deg": 50, "pace": 1.2},
    {"turn_deg": -50, "pace": 0.85},
    {"hides_legs": True},
    {"turn_deg": 90, "tilt_deg": 15},
    {"turn_deg": 180, "tilt_deg": 10},
]
METHOD = create_method(
    "pose-motion",
    settings={
        "pose": {"augmentations": _AUGMENTATIONS},
        "class_windows_s": dict.fromkeys(_CYCLES, 2.8) | dict.fromkeys(_OTHERS, 1.6),
        "rbf-svm": {"gamma": 1.6, "penalty": 3.0, "dimensions": 192, "rounds": 6},
        "windows_per_class": 500,
        "ordinary_activity": None,  # Its recordings are among the examples, at full length.
    },
)
CALIBRATION = Calibration(midpoint=0.3, slope=10.0, sharpness=5.0)


class Taught(NamedTuple):
    example: Example
    label: str
    source: str


def labelled_video(data: Path) -> list[footage.Labelled]:
    return [*footage.le2i(data), *footage.jhmdb(data), *footage.weizmann(data), *footage.workouts(data)]


def gather(data: Path, recorder: Recorder, without: tuple[str, ...] = ()) -> list[Taught]:
    """All the examples, but those whose source begins with one of `without`."""
    video = [each for each in (*labelled_video(data), *figures(recorder.folder)) if not each.source.startswith(without)]
    recorder.record([each.video for each in video])
    taught = [Taught(recorder[each.video].example(each.stretch), each.label, each.source) for each in video]
    taught = [each for each in taught if sum(map(len, each.example.runs)) > 3]
    falls = [each for each in taught if each.label == "fall"]
    strolls = [each for each in taught if each.label == "walk" and not each.source.startswith("le2i")]
    # Slowed down, a fall is lying down on purpose. Backwards, it is getting up. Real ones are few, and in one room.
    taught += [made for each in falls for pace in (0.4, -0.6) for made in _replayed(each, pace, BACKGROUND)]
    # Most of the walking is indoors, and slower than in a street.
    taught += [made for each in strolls for pace in (1.15, 1.3) for made in _replayed(each, pace, "walk")]
    lender = FlowLender(np.concatenate([run for each in taught for run in each.example.runs]))
    made_up = [
        *gestures(taught, lender, 200),
        *(() if "skeletons".startswith(without) else skeletons(data, lender, 80)),
    ]
    taught += [Taught(Example((track,)), label, source) for label, source, track in made_up]
    taught = [kept for each in taught for kept in (_while_rising(each) if each.label in _RISES else [each])]
    return [
        each if each.label in LABELS else each._replace(label=BACKGROUND)
        for each in taught
        if each.label not in _AMBIGUOUS
    ]


def _while_rising(taught: Taught) -> Iterator[Taught]:
    """The part in which the shoulders rise or sink, if they do. A labelled stretch also holds sitting and walking."""
    track = taught.example.tracks[0]
    times_s, steps = track.during(taught.example.stretch)
    heights_m = np.cumsum(-_RISES[taught.label] * STEP_S * steps["pose"][:, SHOULDERS, VELOCITY][..., 1].mean(axis=1))
    gains_m = heights_m - np.minimum.accumulate(heights_m)
    if gains_m.max(initial=0) >= 0.15:
        end = int((gains_m >= 0.9 * gains_m.max()).argmax())
        start = np.flatnonzero(gains_m[:end] <= 0.1 * gains_m.max())[-1]
        yield taught._replace(example=Example((track,), (times_s[start] - 0.2, times_s[end] + 0.2)))


def _replayed(taught: Taught, pace: float, label: str) -> Iterator[Taught]:
    """At another speed. Below zero, backwards."""
    times_s, steps = taught.example.tracks[0]
    start_s, end_s = taught.example.stretch
    played_s = np.arange(times_s[0], times_s[-1], STEP_S * abs(pace))[:: int(np.sign(pace))]
    played = steps[np.searchsorted(times_s[:-1], played_s)]
    played["pose"][..., VELOCITY] *= pace
    played["pose"][..., WORLD_VELOCITY] *= pace
    if pace < 0:
        played["flow-grid"] = np.roll(played["flow-grid"], 4, axis=-1)
    new_s = STEP_S * np.arange(len(played))
    if len(during_s := new_s[(played_s >= start_s) & (played_s <= end_s)]):
        yield Taught(Example((Track(new_s, played),), (during_s[0], during_s[-1])), label, taught.source)


def train(taught: Sequence[Taught]) -> Recognizer:
    examples, labels, sources = zip(*taught, strict=True)
    return fit(METHOD, examples, labels, sources, calibration=CALIBRATION)
