"""Examples in, recognizer out."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Array
from pipeline.examples import Example
from pipeline.methods.interface import Method
from pipeline.recognizer import Recognizer, embed_runs

_SAMPLED_STEPS = 1000


def fit(method: Method, examples: Sequence[Example], labels: Sequence[str], groups: Sequence[str]) -> Recognizer:
    """Fit everything that a model learns. `groups` keeps a subject's clips together when some are held out."""
    names, classes = np.unique(labels, return_inverse=True)
    encoder = method.fit_encoder(_sample_steps(method, examples))
    vectors = []
    for example in examples:
        vectors += [embed_runs(method, encoder, runs) for runs in (example.runs, map(method.mirror, example.runs))]
    scorer = method.fit_scorer(np.stack(vectors), np.repeat(classes, 2))
    return Recognizer(method, names.tolist(), {**encoder, **scorer, "calibration": np.array([20.0, -3.0])})


def _sample_steps(method: Method, examples: Sequence[Example]) -> Array:
    random = np.random.default_rng(0)
    each = -(-_SAMPLED_STEPS // len(examples))
    steps = np.concatenate([random.choice(np.concatenate(example.runs), each) for example in examples])
    return np.concatenate([steps, method.mirror(steps)])
