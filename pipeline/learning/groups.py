"""Which clips must stay on the same side of a split."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from pipeline.learning.samples import Sample


def group_by_source(samples: Sequence[Sample]) -> dict[Sample, str]:
    return {sample: sample.source for sample in samples}


def group_by_subject(samples: Sequence[Sample], *, whole_files: bool = False) -> dict[Sample, str]:
    """By subject, else by source file.

    Two stretches of one file share a group unless they name different subjects and have no frame in common.
    With `whole_files`, they always do.
    """
    own = {sample: sample.clip.subject or f"file {sample.source[:16]}" for sample in samples}
    merged_into: dict[str, str] = {}

    def group(sample: Sample) -> str:
        name = own[sample]
        while name in merged_into:
            name = merged_into[name]
        return name

    by_source = defaultdict(list)
    for sample in samples:
        by_source[sample.source].append(sample)
    for stretches in by_source.values():
        for one, other in combinations(stretches, 2):
            if (whole_files or _may_show_one_person(one, other)) and group(one) != group(other):
                kept, merged = sorted((group(one), group(other)))
                merged_into[merged] = kept
    return {sample: group(sample) for sample in samples}


def _may_show_one_person(one: Sample, other: Sample) -> bool:
    overlap = max(one.span_s[0], other.span_s[0]) < min(one.span_s[1], other.span_s[1])
    return overlap or not (one.clip.subject and other.clip.subject)
