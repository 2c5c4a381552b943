"""Detections against annotations."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from pipeline.learning.events.detection import Detection, Detections
from pipeline.learning.events.report import EventFigures, EventMistake, OperatingPoint
from pipeline.learning.examples import WHOLE, Stretch
from pipeline.learning.samples import Sample
from pipeline.recognition.labels import is_backdrop

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)

_EARLY_S, _LATE_S = 2.0, 1.0
"""A segment reports an event if it starts at most this long before the event's start, or after its end."""
_OVERLAP = 0.3
"""So does one with this temporal intersection over union, wherever it starts."""
_GAP_S = 0.5
"""Stretches of one label that are closer than this are one event, as they would be one segment."""


class WatchedVideo(NamedTuple):
    rows: Sequence[Sample]
    """All that the dataset says of one file."""
    detections: Detections


@dataclass
class Matching:
    """How one label fared in one video."""

    events: int = 0
    missed: list[EventMistake] = field(default_factory=list)
    false: list[EventMistake] = field(default_factory=list)
    delays_s: list[float] = field(default_factory=list)
    judged_s: float = 0.0
    """The time in which a false alarm would have been noticed."""


def labels_to_score(known: Collection[str], rows: Sequence[Sample]) -> list[str]:
    """Those that the dataset annotates: it says nothing of when the others happen. If it has none, all of them.

    A label such as `no-fall` or `normal` that never has times describes a video, and is no event.
    """
    timed = {row.clip.label for row in rows if row.span_s != WHOLE}
    annotated = {row.clip.label for row in rows}
    actions = set(known) - {label for label in annotated - timed if is_backdrop(label)}
    return sorted(actions & annotated or actions or known)


def match(video: WatchedVideo, label: str, threshold: float) -> Matching:
    name, duration_s = video.rows[0].clip.name, video.detections.video.duration_s
    detections = [each for each in video.detections.by_threshold[threshold] if each.label == label]
    stretches = [row.span_s for row in video.rows if row.clip.label == label]
    if stretches == [WHOLE]:
        # It happens at some time, so no segment can be called false, or late.
        return Matching(1, [] if detections else [EventMistake(file=name, label=label, start_s=0, end_s=duration_s)])
    events = _merged((each[0], min(each[1], duration_s)) for each in stretches if each != WHOLE)
    waiting = sorted(detections, key=lambda each: each.reported_s)
    result, stray = Matching(len(events), judged_s=duration_s), set(detections)
    for start_s, end_s in events:
        reports = [each for each in waiting if _reports(each, start_s, end_s)]
        stray -= set(reports)  # An event that is reported in pieces is found once, and none of the pieces is false.
        if reports:
            # One that only comes near may be the next event's.
            first = min(reports, key=lambda each: each.start_s > end_s or each.end_s < start_s)
            waiting.remove(first)
            result.delays_s.append(first.reported_s - start_s)
        else:
            result.missed.append(EventMistake(file=name, label=label, start_s=start_s, end_s=end_s))
    result.false = [
        EventMistake(file=name, label=label, start_s=each.start_s, end_s=each.end_s, confidence=each.confidence)
        for each in sorted(stray)
    ]
    return result


def operating_point(videos: Sequence[WatchedVideo], labels: Sequence[str], threshold: float) -> OperatingPoint:
    by_video = [[match(video, label, threshold) for label in labels] for video in videos]
    by_label = {label: _figures([[each[index]] for each in by_video]) for index, label in enumerate(labels)}
    return OperatingPoint(**dict(_figures(by_video)), threshold=threshold, labels=by_label)


def unscored(videos: Sequence[WatchedVideo], labels: Sequence[str], threshold: float) -> Counter[str]:
    """The number of segments of each other label."""
    detections = (each for video in videos for each in video.detections.by_threshold[threshold])
    return Counter(each.label for each in detections if each.label not in labels)


def _figures(by_video: Sequence[Sequence[Matching]]) -> EventFigures:
    """`by_video` has shape (video, label)."""
    matchings = [each for video in by_video for each in video]
    events, false = sum(each.events for each in matchings), sum(len(each.false) for each in matchings)
    found = events - sum(len(each.missed) for each in matchings)
    delays_s = [delay_s for each in matchings for delay_s in each.delays_s]
    rates = [
        3600 * sum(len(each.false) for each in own) / judged_s
        for own in zip(*by_video, strict=True)
        if (judged_s := sum(each.judged_s for each in own))
    ]
    event_free = [video for video in by_video if not any(each.events for each in video)]
    return EventFigures(
        precision=found / (found + false) if found + false else None,
        recall=found / events if events else None,
        false_alarms_per_hour=round(sum(rates), 3) if rates else None,
        delay_s=round(median(delays_s), 2) if delays_s else None,
        events=events,
        found=found,
        false_alarms=false,
        event_free_videos=len(event_free),
        event_free_videos_with_alarm=sum(any(each.false for each in video) for video in event_free),
    )


def _reports(detection: Detection, start_s: float, end_s: float) -> bool:
    """An alarm that was already ringing long before the event has not found it."""
    shared_s = min(detection.end_s, end_s) - max(detection.start_s, start_s)
    spanned_s = max(detection.end_s, end_s) - min(detection.start_s, start_s)
    is_timely = start_s - _EARLY_S <= detection.start_s <= end_s + _LATE_S and detection.end_s >= start_s
    return is_timely or shared_s >= _OVERLAP * spanned_s


def _merged(stretches: Iterable[Stretch]) -> list[Stretch]:
    events: list[Stretch] = []
    for start_s, end_s in sorted(stretches):
        if events and start_s - events[-1][1] < _GAP_S:
            events[-1] = events[-1][0], max(events[-1][1], end_s)
        else:
            events.append((start_s, end_s))
    return events
