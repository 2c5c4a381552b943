"""Ways to split samples into training and test sides, and what each split lets an accuracy claim."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pipeline.errors import DatasetError
from pipeline.learning.datasets.public_sets import KTH_SEQUENCES, KTH_TEST_SUBJECTS
from pipeline.learning.groups import group_by_source, group_by_subject
from pipeline.learning.samples import Sample
from pipeline.results import BACKGROUND

Protocol = Literal["leave-one-subject-out", "one-shot", "folds", "kth"]
Groups = Mapping[Sample, str]


@dataclass(frozen=True)
class Split:
    name: str
    train: Sequence[Sample]
    test: Sequence[Sample]

    def learned_labels(self) -> set[str]:
        return {sample.clip.label for sample in self.train if not sample.is_blank} - {BACKGROUND}

    def held_out_videos(self) -> set[str]:
        """The sources of which the training side has nothing."""
        return {sample.source for sample in self.test} - {sample.source for sample in self.train}


@dataclass(frozen=True)
class Plan:
    samples: Sequence[Sample]
    splits: Sequence[Split]
    groups: Groups
    grouped_by: str
    optimistic: bool
    measurable: bool
    """False when the splits cannot give an honest accuracy."""
    notes: Sequence[str]
    flaw: str | None = None
    """Why one person may be on both sides of a split."""


def default_protocol(samples: Sequence[Sample]) -> Protocol:
    by_subject = all(sample.clip.subject and not sample.clip.fold for sample in samples)
    return "leave-one-subject-out" if by_subject and _count(group_by_subject(samples)) > 1 else "folds"


def plan_protocol(protocol: Protocol, samples: Sequence[Sample]) -> Plan:
    if protocol == "folds":
        return _given_folds(samples) if any(sample.clip.fold for sample in samples) else plan_cross_validation(samples)
    groups = group_by_subject(samples)
    if protocol == "kth":
        return _assess([_kth_split(samples)], groups)
    if unnamed := [sample for sample in samples if not sample.clip.subject]:
        raise DatasetError(
            f"{protocol} needs every clip's subject, and {unnamed[0].clip.title} has none. "
            "List the clips in a CSV with a subject column, or use the protocol `folds`."
        )
    if _count(groups) < 2:
        raise DatasetError(
            f"{protocol} needs at least two subjects. Add another person's clips, or use the protocol `folds`."
        )
    splits = _hold_out_each(groups)
    if protocol == "one-shot":
        splits = [Split(split.name, train=split.test, test=split.train) for split in splits]
    return _assess(splits, groups)


def plan_cross_validation(samples: Sequence[Sample], *, max_folds: int = 10) -> Plan:
    """Folds of whole subjects where that can give an accuracy, else of whole source files."""
    by_subject = _dealt_folds(group_by_subject(samples), max_folds, by_source=False)
    if by_subject.measurable:
        return by_subject
    by_source = _dealt_folds(group_by_source(samples), max_folds, by_source=True)
    return by_source if by_source.measurable else by_subject


def plan_whole_videos(clip_plan: Plan, *, max_folds: int = 5) -> Plan:
    """For events, where whole videos are held out and one label is enough: `clip_plan`, or else folds that suit."""
    samples = clip_plan.samples
    cuts_no_video = all(split.held_out_videos() == {each.source for each in split.test} for split in clip_plan.splits)
    if cuts_no_video and can_find_events(clip_plan):
        return clip_plan
    by_subject = _dealt_folds(group_by_subject(samples, whole_files=True), max_folds, by_source=False)
    if can_find_events(by_subject):
        return by_subject
    return _dealt_folds(group_by_source(samples), max_folds, by_source=True)


def can_find_events(plan: Plan) -> bool:
    """Whether some split tests an action that it has learned from other videos."""
    for split in plan.splits:
        held_out = split.held_out_videos()
        if split.learned_labels() & {sample.clip.label for sample in split.test if sample.source in held_out}:
            return True
    return False


def _dealt_folds(groups: Groups, max_folds: int, *, by_source: bool) -> Plan:
    # Each fold costs a fit, and a large set loses little by training on two thirds of itself.
    fold_count = min(10 if len(groups) <= 200 else 5 if len(groups) <= 600 else 3, max_folds)
    labels = defaultdict(set)
    for sample, group in groups.items():
        labels[group].add(sample.clip.label)
    # Groups with the same labels are dealt one after another, which spreads every label over the folds.
    order = sorted(labels, key=lambda group: (sorted(labels[group]), group))
    fold_of = {group: str(position % fold_count + 1) for position, group in enumerate(order)}
    return _assess(
        _hold_out_each({sample: fold_of[group] for sample, group in groups.items()}), groups, by_source=by_source
    )


def _given_folds(samples: Sequence[Sample]) -> Plan:
    if unassigned := [sample for sample in samples if not sample.clip.fold]:
        raise DatasetError(f"{unassigned[0].clip.title} has no fold. Give every clip one, or remove the fold column.")
    folds = {sample: str(sample.clip.fold) for sample in samples}
    if _count(folds) < 2:
        raise DatasetError("Every clip is in the same fold. Use at least two, or remove the fold column.")
    return _assess(_hold_out_each(folds), group_by_subject(samples))


def _kth_split(samples: Sequence[Sample]) -> Split:
    for clip in (sample.clip for sample in samples):
        if not (clip.subject or "").startswith("person"):
            raise DatasetError(f"The kth protocol needs names like person01_boxing_d1_uncomp.avi, not {clip.name}.")
        if clip.end_s is None:
            raise DatasetError(f"The kth protocol needs {KTH_SEQUENCES} in the dataset's folder, listing {clip.name}.")
    split = _hold_out("test", samples, lambda sample: sample.clip.subject in KTH_TEST_SUBJECTS)
    if not (split.train and split.test):
        raise DatasetError(
            "The kth protocol tests on persons 2, 3, 5-10 and 22 and trains on the rest. Add both kinds."
        )
    return split


def _hold_out(name: str, samples: Sequence[Sample], held_out: Callable[[Sample], bool]) -> Split:
    return Split(name, [s for s in samples if not held_out(s)], [s for s in samples if held_out(s)])


def _hold_out_each(parts: Groups) -> list[Split]:
    members = defaultdict(set)
    for sample, part in parts.items():
        members[part].add(sample)
    return [_hold_out(part, list(parts), members[part].__contains__) for part in sorted(members)]


def _count(groups: Groups) -> int:
    return len(set(groups.values()))


def _assess(splits: list[Split], groups: Groups, *, by_source: bool = False) -> Plan:
    samples = list(groups)
    testable, untaught, is_useful = set(), set(), False
    for split in splits:
        tested, learned = {sample.clip.label for sample in split.test} - {BACKGROUND}, split.learned_labels()
        untaught |= tested - learned
        is_useful |= len(learned) == 1 and learned <= tested
        if len(learned) > 1:  # Else the best match is a foregone conclusion.
            testable |= tested & learned
    measurable = len(testable) > 1
    flaw = _flaw(splits, groups, by_source)
    optimistic = measurable and bool(flaw)
    notes = [f"The accuracy is optimistic: {flaw}"] if optimistic else []
    if len({sample.clip.label for sample in samples} - {BACKGROUND}) == 1:
        notes.append("There is no accuracy: with a single label, the best match is always right.")
    elif not measurable:
        notes.append(
            "There is no accuracy: at least two labels need clips on both sides of a split. "
            "Add clips of each action from other people or other recordings."
        )
    elif untaught:
        notes.append(
            f"Some clips of {', '.join(sorted(untaught))} count as wrong because holding them out left nothing to "
            "learn their label from. Add clips from other people or other recordings."
        )
    if measurable and (
        blank := {
            sample for split in splits for sample in split.test if sample.is_blank and sample.clip.label != BACKGROUND
        }
    ):
        notes.append(f"Clips in which no actor was found cannot be learned from, and count as wrong: {len(blank)}.")
    grouped_by = "subject" if not by_source and any(sample.clip.subject for sample in samples) else "source file"
    splits = splits if testable or is_useful or not untaught else []
    return Plan(samples, splits, groups, grouped_by, optimistic, measurable, notes, flaw)


def _flaw(splits: list[Split], groups: Groups, by_source: bool) -> str | None:
    if any({groups[s] for s in split.train} & {groups[s] for s in split.test} for split in splits):
        return "the folds put one subject or one source file on both sides of a split."
    if unnamed := sum(not sample.clip.subject for sample in groups):
        return (
            f"{unnamed} of {len(groups)} clips have no subject and are grouped by source file, so one person may be "
            "on both sides of a split. Name the subjects in a CSV to measure it on unseen people."
        )
    if by_source:
        return "too few subjects share actions to hold one out, so clips are grouped by source file. Add more people."
    return None
