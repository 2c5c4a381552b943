import pytest

from pipeline.recognition.labels import can_repeat, is_backdrop, precedence


@pytest.mark.parametrize(
    ("labels", "backdrop", "rank", "repeats"),
    [
        (["fall", "Falling", "fall-down", "falling down"], False, 1, False),
        (["sit-down", "Sitting down", "stand_up", "get up", "lie-down"], False, -1, False),
        (["standing", "sit", "lying", "idle"], True, 0, False),
        (["walk", "no-fall", "normal"], True, 0, True),
        (["sit-up", "situp", "push-up", "waterfall", "nod"], False, 0, True),
    ],
)
def test_each_spelling_of_a_kind_of_action_means_the_same(labels, backdrop, rank, repeats):
    for label in labels:
        assert (is_backdrop(label), precedence(label), can_repeat(label)) == (backdrop, rank, repeats), label
