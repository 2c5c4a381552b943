"""`linear-svm`: one linear SVM for each class against all the others."""

import numpy as np
from pydantic import Field

from pipeline.arrays import Floats, Ints, NamedArrays, unit_rows
from pipeline.classifiers.interface import NO_CLASS, Scores, TrainableClassifier, ward_clusters
from pipeline.parameters import Positive


class LinearSvm(TrainableClassifier):
    kind = "linear-svm"
    score_type = "svm"

    penalty: float = Field(default=10.0, gt=0, le=1e6)
    """The SVM's C."""
    prototypes: int = Field(default=8, ge=1, le=64)
    """Clusters of each class, such as going left and going right. Similarity is the cosine to the nearest."""
    similarity_power: Positive = 1.0
    """For features whose cosine is high even between unrelated motions, a power above 1 takes that towards 0."""

    def fit(self, vectors: Floats, classes: Ints) -> NamedArrays:
        """A lone class is set against the origin."""
        # Importing scikit-learn takes longer than starting the service, and only training needs it.
        from sklearn.svm import SVC

        count = int(classes.max()) + 1
        directions = np.stack([self._prototypes(vectors[classes == index]) for index in range(count)])
        if count == 1:
            vectors, classes = np.vstack([vectors, np.zeros_like(vectors[:1])]), np.append(classes, 1)
        gram = (vectors @ vectors.T).astype(np.float64)
        duals, biases = np.zeros((count, len(vectors)), np.float32), np.zeros(count, np.float32)
        for index in range(count):
            machine = SVC(C=self.penalty, kernel="precomputed", class_weight="balanced").fit(gram, classes == index)
            duals[index, machine.support_], biases[index] = machine.dual_coef_[0], machine.intercept_[0]
        arrays: NamedArrays = {"weights": duals @ vectors, "biases": biases, "prototypes": directions}
        return {**arrays, "saw_negatives": np.ones(1)} if NO_CLASS in classes else arrays

    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores:
        cosines = (arrays["prototypes"] @ vectors.T).max(axis=1).T
        similarities = cosines if self.similarity_power == 1 else np.maximum(cosines, 0) ** self.similarity_power
        margins = vectors @ arrays["weights"].T + arrays["biases"]
        # Only an SVM that has seen negatives can tell from its margin that a vector is of no class.
        return Scores(margins, similarities * (margins + 1).clip(0, 2) if "saw_negatives" in arrays else similarities)

    def _prototypes(self, vectors: Floats) -> Floats:
        """The whole class is one more, since someone who goes to and fro is like no cluster."""
        sums = np.stack([group.sum(axis=0) for group in (vectors, *ward_clusters(vectors, self.prototypes))])
        return np.resize(unit_rows(sums), (self.prototypes + 1, vectors.shape[1]))
