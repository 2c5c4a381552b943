import pytest

from pipeline.errors import DatasetError
from pipeline.learning.words import check_labels


def test_labels_are_trimmed_and_keep_their_order():
    assert check_labels([" climbing stairs", "brushing hair ", ""]) == ["climbing stairs", "brushing hair"]


@pytest.mark.parametrize(("labels", "message"), [([" "], "Give 1 to"), (["brush_hair", "Brush hair"], "almost alike")])
def test_labels_that_cannot_be_told_apart_are_refused(labels, message):
    with pytest.raises(DatasetError, match=message):
        check_labels(labels)
