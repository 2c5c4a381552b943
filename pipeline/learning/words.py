"""A model from its labels' words alone."""

from collections.abc import Sequence

from pipeline.errors import DatasetError
from pipeline.learning.datasets.dataset import clean_text
from pipeline.store import CrossValidation, Provenance, TrainedModel, TrainingSummary

MAX_LABELS = 1000
_NO_ACCURACY = "There is no accuracy: the model has seen no clips. Measure it with `actrec evaluate DATASET --model`."


def check_labels(labels: Sequence[str]) -> list[str]:
    """Each label in its stored spelling. Blank ones, as after a trailing comma, are dropped."""
    cleaned = [label for label in map(clean_text, labels) if label]
    if not 1 <= len(cleaned) <= MAX_LABELS:
        raise DatasetError(f"Give 1 to {MAX_LABELS} labels that describe actions, such as 'brushing hair'.")
    spellings: dict[tuple[str, ...], str] = {}
    for label in cleaned:
        words = tuple(label.casefold().replace("_", " ").split())
        if words in spellings:
            raise DatasetError(f"The labels {spellings[words]!r} and {label!r} are the same words. Drop one.")
        spellings[words] = label
    return cleaned


def check_words_installed() -> None:
    # Deferred, here and below: the server checks labels, and must not load the image libraries for that.
    from pipeline.features.xclip.words import Words

    Words.check_installed()


def train_from_words(labels: Sequence[str]) -> TrainedModel:
    from pipeline.features.xclip.words import Words
    from pipeline.recognition.recognizer import Recognizer

    labels, method = check_labels(labels), Words().provisioned()
    return TrainedModel(
        Recognizer(method, labels, method.read(labels)),
        TrainingSummary(clips=0, clips_per_label=dict.fromkeys(labels, 0), subjects=0, skipped_clips=0),
        CrossValidation(
            accuracy=None,
            correct=0,
            total=0,
            folds=0,
            grouped_by="source file",
            optimistic=False,
            recall={},
            notes=[_NO_ACCURACY],
        ),
        Provenance(clip_hashes=[], subjects=[]),
    )
