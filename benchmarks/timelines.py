"""Timelines: untrimmed video, a rare short action, several people at once, and memory over an hour.

ACTREC_TEST_DATA=... python -m benchmarks.timelines
"""

import io
import os
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import typer

from benchmarks.cameras import read_pictures
from benchmarks.held_out import HeldOut
from benchmarks.robustness import KTH_LABELS, built_in_model, kth_sequences
from benchmarks.scorecard import DataOption, Scorecard
from pipeline.features.interface import DataSize
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.methods import FALLBACK_METHOD, create_method
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo, Segment, Span
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.clip import Clip
from rendering import Actor, Facing, Scene, Step, encode_video, render_clip

RARE_ACTIONS = [
    ("kick", 20),
    ("jumping-jack", 21),
    ("punch", 22),
    ("kick", 30),
    ("wave-left-hand", 31),
    ("jump-in-place", 32),
]
"""The first three guided the design, and the rest did not."""


def labelled(clip: Clip, model: Model) -> list[Segment]:
    return [segment for segment in build_timeline(clip, model).segments if segment.label]


def overlap(segment: Span, start_s: float, end_s: float) -> float:
    """Intersection over union, in time."""
    shared_s = min(segment.end_s, end_s) - max(segment.start_s, start_s)
    return shared_s / (max(segment.end_s, end_s) - min(segment.start_s, start_s))


def untrimmed_kth(card: Scorecard, data: Path) -> None:
    model, sequences = built_in_model(), kth_sequences(data, "walking", "running")
    hits = reported = 0
    for path, own in groupby(sequences, key=lambda clip: clip.path):
        segments = labelled(Clip(path), model)
        reported += len(segments)
        for clip in own:
            right = [segment for segment in segments if segment.label == KTH_LABELS[clip.label]]
            hits += any(overlap(segment, clip.start_s or 0, clip.end_s or 0) >= 0.5 for segment in right)
    score = 2 * hits / (reported + len(sequences))
    card.row("Untrimmed KTH walking and running: segment F1", f"{score:.3f}", "at least 0.9", score >= 0.9)


def busy_script(action: str, seed: int) -> list[Step]:
    """Ten minutes of other things, with `action` for one second in each half minute."""
    random, script = np.random.default_rng(seed), []
    others = sorted({"kick", "punch", "wave-two-hands", "jumping-jack", "jump-in-place", "squat", "bend"} - {action})
    directions: tuple[Facing, Facing] = "right", "left"
    for start_s in range(0, 600, 30):
        parts: list[list[tuple[str, float, Facing | None]]] = [
            [(action, 1.0, None)],
            [("walk", 1.5, facing) for facing in directions],
            [("stand", 2.0, None)],
        ]
        parts += [[(str(other), 4.0, None)] for other in random.choice(others, 6)]
        time_s = float(start_s)
        for index in random.permutation(len(parts)):
            for name, duration_s, facing in parts[index]:
                script.append(Step(name, time_s, time_s + duration_s, facing))
                time_s += duration_s
    return script


def rare_action(card: Scorecard, action: str, seed: int) -> None:
    """The model knows this action alone, from five other figures."""
    method = create_method(FALLBACK_METHOD).resolve(DataSize(clips=5, classes=1))
    clips = [Clip(encode_video(render_clip(action, subject=subject, duration_s=1))) for subject in range(5)]
    recognizer = fit(method, [extract_example(clip, method) for clip in clips], [action] * 5, list("abcde"))
    script = busy_script(action, seed)
    video = encode_video(Scene([Actor(script, subject=seed, x=0.25)], width=240, height=144, background=seed))
    segments = labelled(Clip(video), Model(ModelInfo(name=action, version=1, method=method.name), recognizer))
    truths = [step for step in script if step.action == action]
    found = sum(any(overlap(segment, step.start_s, step.end_s) > 0 for segment in segments) for step in truths)
    card.share(f"A taught one-second {action} in ten minutes: found", found, len(truths), 0.9)
    false = sum(not any(overlap(segment, step.start_s, step.end_s) > 0 for step in truths) for segment in segments)
    card.row("    false events", str(false), "at most 1", false <= 1)


def tiled_actors(card: Scorecard, data: Path) -> None:
    """Each clip appears once. An actor is found if the label that their tile shows for longest is the right one."""
    weizmann, random = HeldOut(data, create_method(FALLBACK_METHOD)), np.random.default_rng(0)
    found = 0
    for subjects in np.reshape(weizmann.subjects, (3, 3)).tolist():
        waiting = [clip for clip in weizmann.clips if clip.subject in subjects]
        waiting = [waiting[index] for index in random.permutation(len(waiting))]
        for count in (2, 3, 4, 2, 3, 4, 2, 3, 4, 3):
            clips, waiting = waiting[:count], waiting[count:]
            tiles = [read_pictures(clip.path) for clip in clips]
            across = 2 if count == 4 else count
            pictures = []
            for index in range(max(map(len, tiles))):
                shown = [tile[min(index, len(tile) - 1)] for tile in tiles]
                pictures.append(np.vstack([np.hstack(shown[row : row + across]) for row in range(0, count, across)]))
            seconds: Counter[tuple[int, str | None]] = Counter()
            for segment in labelled(Clip(encode_video(pictures)), weizmann.without(*subjects)):
                box = segment.boxes[len(segment.boxes) // 2]
                place = (box.y + box.height // 2) // 144 * across + (box.x + box.width // 2) // 180
                seconds[place, segment.label] += round(1000 * (segment.end_s - segment.start_s))
            longest = {place: label for (place, label), _ in reversed(seconds.most_common())}
            found += sum(longest.get(place) == clip.label for place, clip in enumerate(clips))
    card.share("Two to four unseen Weizmann actors, tiled: found, right label", found, 90, 0.9)


def repeat(video: bytes, times: int, path: Path) -> None:
    """The same packets over and over, with timestamps that run on."""
    with av.open(str(path), "w") as target:
        for turn in range(times):
            with av.open(io.BytesIO(video), "r") as source:
                track = source.streams.video[0]
                stream = target.streams[0] if turn else target.add_stream_from_template(track)
                for packet in source.demux():
                    if packet.pts is not None and packet.dts is not None:
                        offset = turn * (track.duration or 0)
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                        target.mux(packet)


def memory(card: Scorecard) -> None:
    minute = encode_video(Scene([Actor(busy_script("kick", 0), x=0.25)], duration_s=60))
    with tempfile.TemporaryDirectory() as folder:
        paths = {minutes: Path(folder) / f"{minutes}.mp4" for minutes in (1, 60)}
        for minutes, path in paths.items():
            repeat(minute, minutes, path)
        for command in ("recognize", "timeline"):
            short, long = (peak_kilobytes(command, path) for path in paths.values())
            figure = f"{long / short:.2f}x of {short / 1024:.0f} MB"
            card.row(
                f"Peak memory of `actrec {command}`, an hour to a minute", figure, "at most 1.2x", long <= 1.2 * short
            )


def peak_kilobytes(command: str, path: Path) -> int:
    # A child's peak includes its parent's at the fork, so a small process stands between it and this large one.
    with tempfile.NamedTemporaryFile("r") as report:
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[2:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], 'w'))"
        )
        actrec = [sys.executable, "-m", "service", command, os.fspath(path), "--json"]
        subprocess.run([sys.executable, "-c", measure, report.name, *actrec], check=True, capture_output=True)
        return int(report.read())


def main(data: DataOption) -> None:
    card = Scorecard()
    untrimmed_kth(card, data)
    tiled_actors(card, data)
    for action, seed in RARE_ACTIONS:
        rare_action(card, action, seed)
    memory(card)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
