"""The timeline of a video that has an end."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter
from time import perf_counter

from pipeline.recognition.recognizer import Model
from pipeline.recognition.segmenter import Change
from pipeline.results import Segment, Span, TimedBox, Timeline
from pipeline.timeline.builder import TimelineBuilder, Update
from pipeline.video.frame import Source

_BOX_INTERVAL_S = 0.19
_time_s = attrgetter("time_s")


def build_timeline(
    source: Source,
    model: Model,
    *,
    threshold: float | None = None,
    keypoints: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Timeline:
    """Who did what, when and where. `progress` is told how many seconds of video have been read."""
    started_s = perf_counter()
    builder = TimelineBuilder(model.recognizer, threshold=threshold, keypoints=keypoints)

    def updates() -> Iterator[Update]:
        for frame in source.frames(model.recognizer.method.frames):
            yield builder.push(frame)
            if progress:
                progress(frame.time_s)
        yield builder.flush()

    paths: dict[int, list[TimedBox]] = defaultdict(list)
    ended: list[Change] = []
    for update in updates():
        for actor, box in update.boxes:
            path = paths[actor]
            # The latest box always stays, so that a path ends where its actor did.
            if len(path) > 1 and path[-1].time_s - path[-2].time_s < _BOX_INTERVAL_S > box.time_s - path[-1].time_s:
                path.pop()
            path.append(box)
        ended += [change for change in update.changes if change.has_ended]

    ended.sort(key=attrgetter("span.start_s", "span.actor"))
    numbers = {actor: number for number, actor in enumerate(dict.fromkeys(each.span.actor for each in ended), 1)}
    segments = [
        Segment(
            **{**dict(span), "actor": numbers[span.actor]},
            boxes=_boxes_during(span, paths[span.actor]),
            repetition_times_s=list(times_s),
        )
        for span, _, _, times_s in ended
    ]
    elapsed_ms = round(1000 * (perf_counter() - started_s), 2)
    return Timeline(
        model=model.info, video=source.info, segments=segments, elapsed_ms=elapsed_ms, crowded=builder.is_crowded
    )


def _boxes_during(span: Span, path: list[TimedBox]) -> list[TimedBox]:
    first, last = bisect_left(path, span.start_s, key=_time_s), bisect_right(path, span.end_s, key=_time_s)
    return path[first:last] or [replace(path[min(first, len(path) - 1)], time_s=span.start_s)]
