"""The heavy steps that training and evaluation share, each spread over the workers."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from pipeline.errors import NoMotionError
from pipeline.features.interface import DataSize
from pipeline.learning import tasks
from pipeline.learning.datasets import SkippedClip
from pipeline.learning.dispatch import Dispatcher, WorkersArgument, cause_of
from pipeline.learning.events.scoring import WatchedVideo
from pipeline.learning.examples import WHOLE, Stretch
from pipeline.learning.feature_cache import FeatureCache
from pipeline.learning.progress import ProgressCallback
from pipeline.learning.protocols import Plan, Split
from pipeline.learning.report import Outcome
from pipeline.learning.samples import Sample, skip, untimed_notes
from pipeline.methods import Method, create_method
from pipeline.processes.workers import Call, Shipped
from pipeline.recognition.recognizer import Recognizer, without_actor
from pipeline.results import BACKGROUND, Verdict

_JUDGED_PER_TASK = 32
_MANY_SAMPLES = 500
"""Beyond this many, a fit needs more memory than a worker that extracts features."""


@contextmanager
def open_run(
    method: Method,
    workers: WorkersArgument,
    cache: Path | None,
    progress: ProgressCallback,
    base: Recognizer | None = None,
) -> Iterator["TrainingRun"]:
    """Without `workers` it uses every local core. Without `cache` it keeps the features until the block ends."""
    with ExitStack() as stack:
        cache = cache or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="actrec-features-")))
        yield TrainingRun(method, Dispatcher(workers, progress, stack), FeatureCache(cache), base)


@dataclass
class TrainingRun:
    method: Method
    dispatcher: Dispatcher
    cache: FeatureCache
    base: Recognizer | None = None
    notes: list[str] = field(default_factory=list)
    whole_videos: dict[str, Sample] = field(default_factory=dict)
    """By source: the videos of which only stretches have a label. The rest of their time shows no action."""
    _fitted: dict[frozenset[Sample], tasks.Learned] = field(default_factory=dict)
    """By training side. They are kept only if there are whole videos to watch with them."""

    def prepare(self, samples: Sequence[Sample], size: DataSize) -> tuple[list[Sample], list[SkippedClip]]:
        """Settle the method for a training side of this size, and extract all that learning needs."""
        self.method = first = self.method.resolve(size)
        readable, unreadable = self.extract(samples)
        if first.fallback and _lacks_actors(readable):
            self.method = create_method(first.fallback).resolve(size)
            instead, _ = self.extract(readable)
            if sum(not each.is_blank for each in instead) > sum(not each.is_blank for each in readable):
                readable = instead
                self.notes.append(f"{first.actors.nobody} in many of the clips, so the method is {self.method.name}.")
            else:
                self.method = first
        self.notes += untimed_notes(readable)
        whole = {each.source for each in readable if each.span_s == WHOLE or each.clip.person}
        videos = {
            each.source: Sample(replace(each.clip, label=BACKGROUND, start_s=None, end_s=None), each.source)
            for each in readable
            if each.source not in whole
        }
        self.whole_videos = {each.source: each for each in self.extract(list(videos.values()))[0] if each.features}
        return readable, unreadable

    def extract(self, samples: Sequence[Sample]) -> tuple[list[Sample], list[SkippedClip]]:
        """The readable samples, with their features unless they are motionless, and the unreadable ones."""
        self.method.fetch()
        missing = [sample for sample in samples if not self.cache.path(sample, self.method).exists()]
        calls = (tasks.extraction(each.clip, self.method, self.dispatcher.workers.ship) for each in missing)
        motionless, failures = set(), {}
        for position, result in self.dispatcher.per_clip("extracting", calls, len(missing)):
            sample = missing[position]
            if isinstance(result, NoMotionError):
                motionless.add(sample)
            elif isinstance(result, Exception):
                failures[sample] = skip(sample.clip, "unreadable", cause_of(result))
            else:
                self.cache.put(sample, self.method, result)
        readable = [
            replace(sample, features=None, replay=None, is_blank=True)
            if sample in motionless
            else self.cache.fill_in(sample, self.method)
            for sample in samples
            if sample not in failures
        ]
        return readable, list(failures.values())

    def cross_validate(self, plan: Plan, *, fit_all: bool = False) -> tuple[list[Outcome], Recognizer | None]:
        """Judge each split's test side. The fit on all samples, if wanted, runs beside the splits' own."""
        splits = [split for split in plan.splits if self.base or split.learned_labels()]
        is_watched = bool(self.whole_videos)
        calls: Iterable[Call[Any]] = chain(
            [(tasks.learn, (self._training_set(plan.samples, plan),))] if fit_all else [],
            (
                (tasks.learn_and_judge, (self._training_set(split.train, plan), self._test_set(split.test), is_watched))
                for split in splits
            ),
        )
        results = self._fit(calls, fit_all + len(splits), plan)
        recognizer = Recognizer(*results.pop(0)) if fit_all else None
        outcomes = []
        for split, (learned, verdicts) in zip(splits, results, strict=True):
            outcomes += self._outcomes(split.test, verdicts, split.name)
            if learned:
                self._fitted[frozenset(split.train)] = learned
        return outcomes, recognizer

    def fit_each(self, splits: Sequence[Split], plan: Plan) -> list[tasks.Learned]:
        """A model for each training side. Those of the cross-validation are not fitted again."""
        missing = [split for split in splits if frozenset(split.train) not in self._fitted]
        calls = ((tasks.learn, (self._training_set(split.train, plan),)) for split in missing)
        for split, learned in zip(missing, self._fit(calls, len(missing), plan), strict=True):
            self._fitted[frozenset(split.train)] = learned
        return [self._fitted[frozenset(split.train)] for split in splits]

    def watch(
        self, samples: Sequence[Sample], models: Mapping[str, Sequence[tasks.Learned]], thresholds: Sequence[float]
    ) -> tuple[list[WatchedVideo], list[SkippedClip]]:
        """Each video of `samples` from start to end, once, through the `models` that are listed for its source."""
        by_source = defaultdict(list)
        for sample in sorted(samples, key=lambda each: (each.clip.name, each.span_s)):
            by_source[sample.source].append(sample)
        videos = [rows for source, rows in by_source.items() if source in models]
        clips = [replace(rows[0].clip, start_s=None, end_s=None) for rows in videos]
        wholes = [
            self.whole_videos.get(rows[0].source)
            or next((row for row in rows if row.replay), Sample(clip, rows[0].source))
            for clip, rows in zip(clips, videos, strict=True)
        ]
        calls = ((tasks.detect, (self._footage(each), models[each.source], thresholds)) for each in wholes)
        watched, skipped = {}, []
        for position, result in self.dispatcher.per_clip("watching", calls, len(videos)):
            if isinstance(result, Exception):
                skipped.append(skip(clips[position], "unreadable", cause_of(result)))
            else:
                watched[position] = [WatchedVideo(videos[position], each) for each in result]
        return [video for position in sorted(watched) for video in watched[position]], skipped

    def judge(self, recognizer: Recognizer, samples: Sequence[Sample]) -> list[Outcome]:
        batches = [samples[first : first + _JUDGED_PER_TASK] for first in range(0, len(samples), _JUDGED_PER_TASK)]
        calls = ((tasks.judge, (tasks.learned_by(recognizer), self._test_set(batch))) for batch in batches)
        return self._outcomes(
            samples, chain.from_iterable(self.dispatcher.results("judging", calls, len(batches))), None
        )

    def _ship(self, samples: Sequence[Sample]) -> list[Shipped]:
        return [self.dispatcher.workers.ship(sample.features) for sample in samples if sample.features]

    def _footage(self, sample: Sample) -> tasks.Footage:
        if sample.replay and sample.replay.stat().st_size:
            return self.dispatcher.workers.ship(sample.replay)
        return tasks.source_of(sample.clip, self.dispatcher.workers.ship)

    def _test_set(self, samples: Sequence[Sample]) -> list[tasks.TestClip]:
        return [
            tasks.TestClip(
                self.dispatcher.workers.ship(sample.features), self._footage(sample) if sample.replay else None
            )
            for sample in samples
            if sample.features
        ]

    def _training_set(self, samples: Sequence[Sample], plan: Plan) -> tasks.TrainingSet:
        """A video's unannotated time is learned from only if all of its stretches are among `samples`."""
        seen = [each for each in samples if each.features]
        held_out = {each.source for each in set(plan.samples) - set(samples)}
        annotated: dict[str, list[Stretch]] = defaultdict(list)
        for each in samples:
            annotated[each.source].append(each.span_s)
        unannotated = [
            (self._ship([video])[0], annotated[source])
            for source, video in self.whole_videos.items()
            if source in annotated and source not in held_out
        ]
        labels, groups = [each.clip.label for each in seen], [plan.groups[each] for each in seen]
        return tasks.TrainingSet(
            self.method,
            self._ship(seen),
            labels,
            groups,
            unannotated,
            tasks.learned_by(self.base) if self.base else None,
        )

    def _outcomes(self, samples: Sequence[Sample], verdicts: Iterable[Verdict], split: str | None) -> list[Outcome]:
        """`verdicts` are those of the samples that have features, in order."""
        still = without_actor(self.method.classifier.score_type)
        remaining = iter(verdicts)
        return [Outcome(sample.clip, next(remaining) if sample.features else still, split) for sample in samples]

    def _fit(self, calls: Iterable[Call[Any]], total: int, plan: Plan) -> list[Any]:
        return self.dispatcher.results("fitting", calls, total, large=len(plan.samples) > _MANY_SAMPLES)


def _lacks_actors(samples: Sequence[Sample]) -> bool:
    """Whether most of the clips of some action show no actor."""
    blanks: dict[str, list[bool]] = defaultdict(list)
    for sample in samples:
        blanks[sample.clip.label].append(sample.is_blank)
    return any(2 * sum(each) > len(each) for label, each in blanks.items() if label != BACKGROUND)
