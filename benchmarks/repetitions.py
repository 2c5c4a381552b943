"""Repetitions in filmed workouts and in rendered sets, and their absence from falls and postures."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Annotated, NamedTuple

import typer

from benchmarks.everyday import footage
from benchmarks.recordings import DEFAULT_CACHE, CacheOption, Recorder
from benchmarks.scorecard import DataOption, Scorecard
from pipeline.features.interface import DataSize
from pipeline.learning.fitting import fit
from pipeline.methods import create_method
from pipeline.recognition.recognizer import Recognizer
from rendering import render_set, write_video

_RENDERED = ("squat", "jumping-jack", "wave-two-hands", "bend", "jump-in-place", "kick", "wave-left-hand")
_LONG = 10
"""A video with more repetitions than this is one of the long ones."""
_NOT_REPEATED = ("fall", "sit-down", "stand-up", "standing", "sitting", "lying")


class Counted(NamedTuple):
    video: Path
    truth: int
    verdict: int
    """Null counts as 0."""
    segments: int
    """The sum over the timeline."""


def main(
    data: DataOption,
    cache: CacheOption = DEFAULT_CACHE,
    sets: Annotated[int, typer.Option(help="Rendered sets. Their counts go round from 1 to 30.")] = 60,
    first_seed: Annotated[int, typer.Option(help="Seeds below 2000 guided the counter's design.")] = 2000,
    falls: Annotated[bool, typer.Option(help="Also look for repetitions in Le2i's falls and postures.")] = False,
) -> None:
    card = Scorecard()
    rendered = {_render(cache, seed): 1 + seed % 30 for seed in range(first_seed, first_seed + sets)}
    for method in ("pose-motion", "motion-fisher"):
        recorder, has_targets = Recorder(create_method(method), cache), method == "pose-motion"
        recorder.record([*(each.video for each in footage.workouts(data)), *rendered])
        recognizers = _few_shot_models(data / "workouts", recorder)
        filmed = [
            _count(recorder, recognizer, video, int(row["count"]))
            for recognizer, learned in recognizers
            for row in footage.read_rows(data / "workouts/labels.csv")
            if row["count"] and (video := data / "workouts" / row["path"]) not in learned
        ]
        drawn = [_count(recorder, recognizers[0][0], video, truth) for video, truth in rendered.items()]
        for answer in ("verdict", "segments"):
            _report(card, method, answer, filmed, drawn, has_targets=has_targets and answer == "verdict")
        if falls and has_targets:
            _report_unrepeated(card, data, recorder, recognizers[0][0])
    card.finish()


def _render(cache: Path, seed: int) -> Path:
    action, count = _RENDERED[seed % len(_RENDERED)], 1 + seed % 30
    if not (video := cache / "sets" / f"{action}_{count}_{seed}.mp4").exists():
        scene = render_set(action, count, seed=seed)
        write_video(draft := video.with_stem("draft"), scene, fps=scene.fps)
        draft.rename(video)
    return video


def _few_shot_models(folder: Path, recorder: Recorder) -> list[tuple[Recognizer, list[Path]]]:
    """A model for each draw of three clips per action, and those clips."""
    rows, models = footage.read_rows(folder / "few-shot.csv"), []
    for draw in sorted({row["subject"] for row in rows}):
        labels = {folder / row["path"]: row["label"] for row in rows if row["subject"] == draw}
        method = recorder.method.resolve(DataSize(len(labels), len(set(labels.values()))))
        examples = [recorder[video].example() for video in labels]
        models.append((fit(method, examples, list(labels.values()), [draw] * len(labels)), list(labels)))
    return models


def _count(recorder: Recorder, recognizer: Recognizer, video: Path, truth: int) -> Counted:
    recording = recorder[video]
    in_segments = sum(span.repetitions or 0 for span in recording.spans(recognizer))
    return Counted(video, truth, recording.verdict(recognizer).repetitions or 0, in_segments)


def _report(
    card: Scorecard, method: str, answer: str, filmed: Sequence[Counted], drawn: Sequence[Counted], *, has_targets: bool
) -> None:
    def error(each: Counted) -> int:
        return abs(int(getattr(each, answer)) - each.truth)

    name = f"{method}, {answer}:"
    within_one, exact = sum(error(each) <= 1 for each in filmed), sum(not error(each) for each in drawn)
    card.share(f"{name} workouts within one", within_one, len(filmed), 0.9 if has_targets else None)
    for video in sorted({each.video for each in filmed if each.truth > _LONG}):
        share = mean(error(each) / each.truth for each in filmed if each.video == video)
        target = "at most 7%" if has_targets else ""
        card.row(f"{name} error on {video.parent.name}/{video.name}", f"{share:.1%}", target, share <= 0.07)
    card.share(f"{name} rendered sets exact", exact, len(drawn), 0.95 if has_targets else None)
    card.share(f"{name} rendered sets within one", sum(error(each) <= 1 for each in drawn), len(drawn))


def _report_unrepeated(card: Scorecard, data: Path, recorder: Recorder, recognizer: Recognizer) -> None:
    """The model knows none of these labels, so only the movement can tell that it does not repeat."""
    stretches = [each for each in footage.le2i(data) if each.label in _NOT_REPEATED]
    recorder.record([each.video for each in stretches])
    for label in _NOT_REPEATED:
        verdicts = [recorder[each.video].verdict(recognizer, each.stretch) for each in stretches if each.label == label]
        nulls = sum(verdict.repetitions is None for verdict in verdicts)
        card.share(f"{recorder.method.name}: Le2i's untaught `{label}` is null", nulls, len(verdicts))


if __name__ == "__main__":
    typer.run(main)
