"""Each method through the same evaluation that `actrec evaluate` runs, and the stock model on the same folds."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.svm import LinearSVC

from benchmarks.deep.stock import StockXClip
from benchmarks.scorecard import Scorecard
from pipeline.learning.datasets import Dataset, LabelledClip, open_dataset
from pipeline.learning.evaluation import evaluate_method, evaluate_model
from pipeline.learning.report import Report
from pipeline.learning.words import train_from_words
from pipeline.methods import create_method
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo

_STOCK_PENALTIES = (0.1, 1.0, 10.0, 100.0)


def measure_weizmann(card: Scorecard, folder: Path, cache: Path) -> None:
    with open_dataset(folder) as weizmann:
        for name, target in (("fusion", 88 / 90), ("video-embedding", None)):
            report = evaluate_method(weizmann, create_method(name), "leave-one-subject-out", cache=cache).report
            card.share(f"Weizmann, leave-one-subject-out: {name}", report.correct, report.total, target)


def measure_jhmdb(card: Scorecard, table: Path, cache: Path) -> None:
    with open_dataset(table) as jhmdb:
        total = len(jhmdb.clips)
        stock_svm, stock_words = _stock_correct(jhmdb.clips, cache / "stock")
        card.share("JHMDB: stock X-CLIP and a linear SVM", stock_svm, total)
        card.share("JHMDB: stock X-CLIP from words", stock_words, total)
        targets = {
            "fusion": max(0.84, stock_svm / total + 0.05),
            "video-embedding": stock_svm / total - 0.01,
            "motion-fisher": 0.63,
        }
        for name, target in targets.items():
            report = evaluate_method(jhmdb, create_method(name), "folds", cache=cache).report
            card.share(f"JHMDB: {name}", report.correct, total, target)
        card.share("JHMDB: from words", from_words(jhmdb, cache).correct, total, max(0.52, stock_words / total))


def from_words(dataset: Dataset, cache: Path) -> Report:
    """The labels are the dataset's folder names, as they are."""
    trained = train_from_words(sorted({clip.label for clip in dataset.clips}))
    model = Model(ModelInfo(name="words", version=1, method=trained.recognizer.method.name), trained.recognizer)
    return evaluate_model(dataset, model, trained.provenance, cache=cache).report


def _stock_correct(clips: Sequence[LabelledClip], cache: Path) -> tuple[int, int]:
    """With a linear SVM, whose C is whichever does best on the test folds, and from words."""
    labels, classes = np.unique([clip.label for clip in clips], return_inverse=True)
    phrases, stock = [label.replace("_", " ") for label in labels.tolist()], StockXClip()
    cache.mkdir(parents=True, exist_ok=True)
    embeddings, matches = [], []
    for clip in clips:
        key = hashlib.sha256(clip.path.read_bytes() + "\n".join(phrases).encode()).hexdigest()
        if not (kept := cache / f"{key}.npz").exists():
            embedding, scores = stock.embed_and_match(clip.path, phrases)
            np.savez(kept, embedding=embedding, matches=scores)
        with np.load(kept) as arrays:
            embeddings.append(arrays["embedding"])
            matches.append(arrays["matches"].argmax())
    folds = [clip.fold for clip in clips]
    predictions = (
        cross_val_predict(LinearSVC(C=penalty), np.stack(embeddings), classes, groups=folds, cv=LeaveOneGroupOut())
        for penalty in _STOCK_PENALTIES
    )
    return max(int((each == classes).sum()) for each in predictions), int((np.array(matches) == classes).sum())
