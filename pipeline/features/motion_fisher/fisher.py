"""Fisher vectors (Perronnin et al. 2010): how a set of descriptors departs from a Gaussian mixture."""

import warnings

import numpy as np

from pipeline.arrays import Floats, NamedArrays
from pipeline.kernels import kernel


def fit_mixture(points: Floats, components: int, variance_floor: float) -> dict[str, Floats]:
    """A diagonal Gaussian mixture. Its variances are widened by `variance_floor` times the points' mean variance."""
    # Importing scikit-learn takes longer than starting the service, and only training needs it.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    floor = variance_floor * float(points.var(axis=0).mean()) + 1e-6
    mixture = GaussianMixture(components, covariance_type="diag", reg_covar=floor, max_iter=8, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(points)
    priors, means, variances = mixture.weights_, mixture.means_, mixture.covariances_
    constant = np.log(priors) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=-1)
    return {
        "priors": priors,
        "means": means,
        "variances": variances,
        "spreads": variances - floor,
        "log_densities": np.column_stack([means / variances, -0.5 / variances, constant]),
    }


@kernel
def _responsibilities(likelihoods: Floats, weights: Floats) -> None:
    """Softmax over the rows of (component, point) log-likelihoods in place, times each point's weight."""
    components, points = likelihoods.shape
    if not components or len(weights) != points:
        raise ValueError("The mixture does not fit these points.")
    best, total = likelihoods[0].copy(), np.zeros(points, np.float32)
    for component in range(components):
        row = likelihoods[component]
        for i in range(points):
            best[i] = max(best[i], row[i])
    for component in range(components):
        row = likelihoods[component]
        for i in range(points):
            # (1 + x/16)^16 stands in for exp(x): it vectorises, and its exact zeros keep denormals away.
            value = np.float32(1) + (row[i] - best[i]) / np.float32(16)
            value = value if value > np.float32(0.4) else np.float32(0)
            for _ in range(4):
                value *= value
            row[i] = value
            total[i] += value
    for component in range(components):
        row = likelihoods[component]
        for i in range(points):
            row[i] *= weights[i] / total[i]


def sufficient_statistics(arrays: NamedArrays, channel: int, terms: Floats, weights: Floats) -> Floats:
    """Sums over each step's points of responsibility times `terms`, shape (step, component, term).

    `terms` has shape (step, point, term), and holds a point's coordinates, their squares, and a one.
    """
    steps, points, count = terms.shape
    shares = arrays["log_densities"][channel] @ terms.reshape(-1, count).T
    _responsibilities(shares, weights.ravel())
    statistics: Floats = shares.reshape(-1, steps, points).transpose(1, 0, 2) @ terms
    return statistics


def fisher_gradients(arrays: NamedArrays, statistics: Floats) -> Floats:
    """Gradients by mean and by variance from (..., channel, component, term) statistics."""
    *leading, terms = statistics.shape
    tables = (arrays[name].reshape(-1, terms // 2) for name in ("means", "variances", "spreads"))
    return _gradients(statistics.reshape(-1, terms), arrays["priors"].ravel(), *tables).reshape(*leading, -1)


@kernel
def _gradients(statistics: Floats, priors: Floats, means: Floats, variances: Floats, spreads: Floats) -> Floats:
    """The rows of `statistics` go through the components in turn, any number of times."""
    count, size = means.shape
    if len(priors) != count or variances.shape != means.shape or spreads.shape != means.shape or not count:
        raise ValueError("The mixture's arrays do not fit each other.")
    if len(statistics) % count or statistics.shape[1] != 2 * size + 1:
        raise ValueError("The mixture does not fit these statistics.")
    gradients = np.empty((len(statistics), 2 * size), np.float32)
    for row in range(len(statistics)):
        first, second, mass, own = statistics[row], statistics[row, size:], statistics[row, -1], row % count
        by_mean, by_variance, scale = gradients[row], gradients[row, size:], np.float32(1 / np.sqrt(priors[own]))
        mean, variance, spread = means[own], variances[own], spreads[own]
        for i in range(size):
            by_mean[i] = scale * (first[i] - mass * mean[i]) / np.sqrt(variance[i])
            excess = second[i] - np.float32(2) * first[i] * mean[i] + mass * (mean[i] * mean[i] - spread[i])
            by_variance[i] = np.float32(0.5**0.5) * scale * excess / variance[i]
    return gradients
