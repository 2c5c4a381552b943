"""One-versus-all linear SVMs."""

import numpy as np

from pipeline.arrays import Floats, Ints, NamedArrays
from pipeline.methods.interface import Scores


def fit_linear(vectors: Floats, classes: Ints, *, penalty: float) -> NamedArrays:
    """One SVM per class on (example, value) vectors. A lone class is set against the origin."""
    # Importing scikit-learn takes longer than starting the service, and only training needs it.
    from sklearn.svm import SVC

    count = int(classes.max()) + 1
    centres = np.stack([vectors[classes == index].mean(axis=0) for index in range(count)])
    if count == 1:
        vectors, classes = np.vstack([vectors, np.zeros_like(vectors[:1])]), np.append(classes, 1)
    gram = (vectors @ vectors.T).astype(np.float64)
    duals, biases = np.zeros((count, len(vectors)), np.float32), np.zeros(count, np.float32)
    for index in range(count):
        machine = SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(gram, classes == index)
        duals[index, machine.support_], biases[index] = machine.dual_coef_[0], machine.intercept_[0]
    centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-12
    return {"weights": duals @ vectors, "biases": biases, "centres": centres}


def score_linear(arrays: NamedArrays, vectors: Floats) -> Scores:
    return Scores(vectors @ arrays["weights"].T + arrays["biases"], vectors @ arrays["centres"].T)
