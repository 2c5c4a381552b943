from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.recognition.segmenter import Segmenter

A, B, NONE = (0.95, 0.0), (0.0, 0.95), (0.02, 0.02)


def changes_for(windows, threshold=0.5):
    segmenter, changes = Segmenter(1, "abcdefghij"[: len(windows[0])], threshold, 0.0), []
    for index, probabilities in enumerate(windows):
        changes += segmenter.push(np.array(probabilities), centre_s=0.2 * index, weight_s=0.2, now_s=0.2 * index + 0.2)
    return changes + segmenter.close(0.2 * len(windows))


def spans_for(windows, threshold=0.5):
    return [(span.label, span.start_s, span.end_s) for span, ended, *_ in changes_for(windows, threshold) if ended]


def test_a_change_is_dated_from_when_it_began():
    assert spans_for([A] * 10 + [B] * 10 + [NONE] * 10) == [("a", 0, 1.6), ("b", 1.6, 4), (None, 4, 6)]


def test_a_brief_doubt_does_not_split_a_span():
    assert spans_for([A] * 5 + [(0.25, 0.7)] + [A] * 5 + [NONE] * 2 + [A] * 7) == [("a", 0, 4)]


def test_a_steady_action_gets_the_benefit_of_the_doubt_and_a_brief_one_does_not():
    doubtful = [(0.28, 0.0)] * 10
    assert spans_for([A] * 10 + doubtful) == [("a", 0, 4)]
    assert spans_for([A] * 5 + doubtful) == [("a", 0, 1), (None, 1, 3)]


def test_the_benefit_of_the_doubt_is_brief_and_counts_against_the_confidence():
    def ten_classes(best):
        return np.pad([best], (0, 9))

    sure, doubtful = [ten_classes(0.95)] * 9, [ten_classes(0.12)]
    assert spans_for(sure + doubtful * 300) == [("a", 0, 1.8), (None, 1.8, 61.8)]
    ((span, *_),) = [change for change in changes_for(sure + doubtful * 3 + sure) if change.has_ended]
    assert span.confidence == round((18 * 0.95 + 3 * 0.12) / 21, 4)


def test_an_action_that_is_overturned_at_once_still_has_a_length():
    assert spans_for([A] + [B] * 5) == [("a", 0, 0.1), ("b", 0.1, 1.2)]


def test_a_lone_class_gets_no_such_benefit():
    assert spans_for([(0.95,)] * 10 + [(0.28,)] * 10) == [("a", 0, 2), (None, 2, 4)]


def test_a_twitch_has_no_span():
    assert spans_for([NONE] * 2) == []


def test_the_threshold_decides():
    assert spans_for([(0.6, 0.1)] * 10, threshold=0.9) == [(None, 0, 2)]
    assert spans_for([NONE] * 10, threshold=0) == [("a", 0, 2)]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([A, B, NONE, (0.55, 0.4), (0.3, 0.5), (0.28, 0.0)]), min_size=1, max_size=40),
    st.floats(0, 1),
)
def test_spans_abut_and_every_action_that_starts_ends(windows, threshold):
    changes = changes_for(windows, threshold)
    ended = [span for span, has_ended, *_ in changes if has_ended]
    started = [(span.label, span.start_s) for span, has_ended, *_ in changes if not has_ended]
    assert all(before.end_s <= after.start_s for before, after in pairwise(ended))
    assert started == [(span.label, span.start_s) for span in ended if span.label]
    assert all(span.confidence >= round(threshold, 4) for span in ended if span.label)
    assert all(span.end_s > span.start_s for span in ended)
