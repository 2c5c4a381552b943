"""A model from its labels' words alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pipeline.classifiers.text import TextSimilarity
from pipeline.errors import DatasetError
from pipeline.features.interface import DataSize
from pipeline.learning.datasets.dataset import check_spelling, clean_text
from pipeline.methods import assemble
from pipeline.methods.recipes import WORDS_METHOD
from pipeline.recognition.recognizer import Recognizer
from pipeline.store import CrossValidation, Provenance, TrainedModel, TrainingSummary

MAX_LABELS = 1000
_NO_ACCURACY = "There is no accuracy: the model has seen no clips. Evaluate it on labelled clips to measure one."


def check_labels(labels: Sequence[str]) -> list[str]:
    """Each label in its stored spelling. Repeated ones are dropped, and so are blank ones, as after a comma."""
    cleaned = [label for label in map(clean_text, labels) if label]
    if not 1 <= len(cleaned) <= MAX_LABELS:
        raise DatasetError(f"Give 1 to {MAX_LABELS} labels that describe actions, such as 'brushing hair'.")
    check_spelling((label, "") for label in cleaned)
    return list(dict.fromkeys(cleaned))


def check_words_installed() -> None:
    assemble(WORDS_METHOD)


def train_from_words(labels: Sequence[str]) -> TrainedModel:
    labels = check_labels(labels)
    method = assemble(WORDS_METHOD).resolve(DataSize(clips=0, classes=len(labels)))
    features: Any = method.features[0]  # Naming its class would load OpenCV into a server that only checks labels.
    assert isinstance(method.classifier, TextSimilarity)
    arrays = {**method.classifier.read(labels, features.embed_text), "usual_steps": np.array([features.span_views])}
    return TrainedModel(
        Recognizer(method, labels, arrays),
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
