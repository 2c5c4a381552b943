"""One-versus-all linear SVMs."""

import numpy as np

from pipeline.arrays import Floats, Ints, NamedArrays
from pipeline.methods.interface import Scores


def fit_linear(vectors: Floats, classes: Ints, *, penalty: float, prototypes: int = 4) -> NamedArrays:
    """One SVM per class on (example, value) vectors. A lone class is set against the origin."""
    # Importing scikit-learn takes longer than starting the service, and only training needs it.
    from sklearn.svm import SVC

    count = int(classes.max()) + 1
    directions = np.stack([_prototypes(vectors[classes == index], prototypes) for index in range(count)])
    if count == 1:
        vectors, classes = np.vstack([vectors, np.zeros_like(vectors[:1])]), np.append(classes, 1)
    gram = (vectors @ vectors.T).astype(np.float64)
    duals, biases = np.zeros((count, len(vectors)), np.float32), np.zeros(count, np.float32)
    for index in range(count):
        machine = SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(gram, classes == index)
        duals[index, machine.support_], biases[index] = machine.dual_coef_[0], machine.intercept_[0]
    return {"weights": duals @ vectors, "biases": biases, "prototypes": directions}


def score_linear(arrays: NamedArrays, vectors: Floats) -> Scores:
    """Margins, and the cosine to each class's nearest prototype. The vectors have about unit length."""
    similarities = (arrays["prototypes"] @ vectors.T).max(axis=1).T
    return Scores(vectors @ arrays["weights"].T + arrays["biases"], similarities)


def _prototypes(vectors: Floats, count: int) -> Floats:
    """Directions of a class's clusters, such as going left and going right. A small class repeats some.

    The whole class is one more, since someone who goes to and fro is like neither.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    clusters = fcluster(ward(vectors), count, "maxclust") if len(vectors) > 1 else np.ones(1)
    sums = np.stack([vectors.sum(axis=0), *(vectors[clusters == each].sum(axis=0) for each in np.unique(clusters))])
    directions = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
    return np.resize(directions, (count + 1, vectors.shape[1]))
