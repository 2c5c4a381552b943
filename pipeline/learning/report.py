"""Verdicts on labelled clips, and the figures that follow from them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import Field

from pipeline.learning.datasets import LabelledClip, SkippedClip
from pipeline.results import BACKGROUND, Confusion, ModelInfo, Result, Status, Verdict


@dataclass(frozen=True)
class Outcome:
    clip: LabelledClip
    verdict: Verdict
    split: str | None
    """The held-out subject or fold; under `one-shot`, the subject trained on."""

    @property
    def correct(self) -> bool:
        return self.verdict.best_match == self.clip.label


class Misread(Result):
    clip: str
    label: str
    best_match: str | None
    status: Status
    times: int = Field(description="Above 1 only under `one-shot`, which judges each clip once per other subject.")


class Distances(Result):
    """The table of distances between actions of Odoyo et al. 2013, from clips that the model had not seen."""

    labels: list[str]
    means: list[list[float | None]] = Field(
        description="Row: the true label. Column: the class measured against. Null where no clip was measured."
    )


class OtherActions(Result):
    """Clips of `_background`, or whose label the model does not have. They are outside every other figure."""

    labels: list[str]
    total: int
    rejected: int = Field(description="Rightly answered `unknown` or `no_motion`.")


class Tally(Result):
    accuracy: float | None = Field(description="By best match, from 0 to 1; null when there is no honest figure.")
    correct: int
    total: int
    recognized_correct: int = Field(description="Recognized, with the right label.")
    recognized_wrong: int
    unknown: int
    no_motion: int
    recall: dict[str, float]
    confusion: Confusion
    distances: Distances | None = Field(default=None, description="Null unless the scores are distances.")
    misread: list[Misread]
    other_actions: OtherActions | None = None


class Candidate(Result):
    """A method that `auto` compared."""

    method: str
    accuracy: float = Field(description="Cross-validated, from 0 to 1.")
    correct: int
    total: int
    cpu_ms_per_clip: float = Field(description="Processor time to decode and recognise a typical training clip.")
    chosen: bool = False


class Report(Tally):
    """What `actrec evaluate --json` prints."""

    method: str
    protocol: str | None = Field(description="Null for a stored model.")
    model: ModelInfo | None = None
    splits: int = 0
    grouped_by: str | None = None
    optimistic: bool
    skipped: list[SkippedClip]
    notes: list[str]


def tally(outcomes: Sequence[Outcome], *, measurable: bool, labels: Collection[str] | None = None) -> Tally:
    """`labels` are the model's, if it may lack some."""
    known = set(labels or (outcome.clip.label for outcome in outcomes)) - {BACKGROUND}
    others = [outcome for outcome in outcomes if outcome.clip.label not in known]
    outcomes = [outcome for outcome in outcomes if outcome.clip.label in known]
    pairs = Counter((outcome.clip.label, outcome.verdict.best_match) for outcome in outcomes)
    totals = Counter(outcome.clip.label for outcome in outcomes)
    statuses = Counter(outcome.verdict.status for outcome in outcomes)
    labels = sorted({label for pair in pairs for label in pair if label is not None})
    correct = sum(outcome.correct for outcome in outcomes)
    recognized_correct = sum(outcome.verdict.label == outcome.clip.label for outcome in outcomes)
    misread = Counter(
        (each.clip.title, each.clip.label, each.verdict.best_match, each.verdict.status)
        for each in outcomes
        if not each.correct
    )
    return Tally(
        accuracy=correct / len(outcomes) if measurable and outcomes else None,
        correct=correct,
        total=len(outcomes),
        recognized_correct=recognized_correct,
        recognized_wrong=statuses["recognized"] - recognized_correct,
        unknown=statuses["unknown"],
        no_motion=statuses["no_motion"],
        recall={label: pairs[label, label] / totals[label] for label in sorted(totals)} if measurable else {},
        confusion=Confusion(
            labels=labels,
            counts=[[pairs[true, matched] for matched in labels] for true in labels],
            no_motion=[pairs[true, None] for true in labels],
        ),
        distances=_distances(outcomes),
        other_actions=OtherActions(
            labels=sorted({outcome.clip.label for outcome in others}),
            total=len(others),
            rejected=sum(outcome.verdict.status != "recognized" for outcome in others),
        )
        if others
        else None,
        misread=[
            Misread(clip=clip, label=label, best_match=best_match, status=status, times=times)
            for (clip, label, best_match, status), times in sorted(misread.items(), key=lambda item: item[0][0])
        ],
    )


def _distances(outcomes: Sequence[Outcome]) -> Distances | None:
    measured: dict[tuple[str, str], list[float]] = {}
    for outcome in outcomes:
        if outcome.verdict.score_type == "hausdorff":
            for label, distance in outcome.verdict.scores.items():
                measured.setdefault((outcome.clip.label, label), []).append(distance)
    labels = sorted({label for pair in measured for label in pair})
    means = {pair: round(fmean(distances), 4) for pair, distances in measured.items()}
    rows = [[means.get((true, other)) for other in labels] for true in labels]
    return Distances(labels=labels, means=rows) if measured else None


def by_name(*skipped: Iterable[SkippedClip]) -> list[SkippedClip]:
    """Merge lists that were gathered in whatever order the workers finished."""
    return sorted((clip for clips in skipped for clip in clips), key=lambda each: (each.clip, each.cause))
