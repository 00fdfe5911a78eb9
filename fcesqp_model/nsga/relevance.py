"""Which features could show clusters, judged without labels.

Clusters make features depend on each other, or give a feature several modes. A feature that does
neither is noise, whatever its distribution. So is a block of correlated features that form one
cloud.
"""

import numpy as np
from scipy import stats

from .._numerics.kmeans import kmeans
from .._numerics.valleys import MAX_CODES, has_modes
from .clouds import in_clouds

_LEVEL = 0.01  # for each of the five tests, about the chance that it admits noise
_LIKELY = 0.1  # the level of a test that other evidence supports
_SHORT, _SHORT_LEVEL = 35, 0.2  # on fewer rows, _LEVEL would lose most features of plain clusters
_DEGREE = 3
_PAIRS_AT_ONCE = 10**6
_COUNTS, _FOLDS = (2, 4, 8, 16), 5


def relevant_features(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each column of an M × D table, whether it passes any of five tests and is in no cloud.

    Dependence is tested on ranks, with ties broken at random. Every feature of noise is then a
    random permutation, so one threshold serves uniform, skewed and discrete noise alike.
    """
    originals, original_of = np.unique(_originals(features), return_inverse=True)
    return _relevant(features[:, originals], rng)[original_of]


def _originals(features: np.ndarray) -> list[int]:
    """For each column, the first that has the same ranks or their reverse, as in another unit.

    That a feature depends on its own copy says nothing. Codes may well agree without being copies.
    """
    first: dict[bytes, int] = {}
    originals = []
    for f, ranks in enumerate(stats.rankdata(features, "dense", axis=0, nan_policy="omit").T):
        ranks = np.nan_to_num(ranks).astype(np.intp)
        reverse = np.where(ranks > 0, ranks.max() + 1 - ranks, 0)
        key = min(ranks.tobytes(), reverse.tobytes())
        originals.append(first.setdefault(key, f) if ranks.max() > MAX_CODES else f)
    return originals


def _relevant(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    level = _SHORT_LEVEL if len(features) < _SHORT else _LEVEL
    filled = np.column_stack([_filled(column, rng) for column in features.T])
    ranks = np.lexsort((rng.random(features.shape), filled), axis=0).argsort(axis=0)
    powers = np.vander(np.linspace(-1, 1, len(ranks)), _DEGREE + 1, increasing=True)
    polynomials = np.linalg.qr(powers)[0].T[1:] * np.sqrt(len(ranks))
    scores = polynomials[:, ranks]  # degree × object × feature, with mean 0 and variance 1
    linear, quadratic = scores[0], scores[:2]  # the scores up to that degree
    points = _standardised(filled)
    found = (
        _depends_on_one(scores, level)
        | _follows_components(linear)
        | _follows_regression(points, quadratic, np.ones(points.shape[1], bool), level)
        | _follows_clusters(points, quadratic, level, rng)
        | has_modes(features, rng)
    )
    # Without the noise among its predictors, the regression can tell fainter features.
    while (more := _follows_regression(points, quadratic, found, level) & ~found).any():
        found |= more
    found[found] = ~in_clouds(points[:, found])
    return found


def _filled(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gaps take random values of the column, so that features with the same gaps stay apart."""
    gaps = np.isnan(column)
    if gaps.all() or not gaps.any():
        return np.nan_to_num(column)
    return np.where(gaps, rng.choice(column[~gaps], len(column)), column)


def _standardised(features: np.ndarray) -> np.ndarray:
    """Z-scores, which are 0 for a feature that is constant in these rows."""
    centred = features - features.mean(axis=0)
    centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(float).tiny)
    return centred / np.maximum(centred.std(axis=0), 1e-9)


def _depends_on_one(scores: np.ndarray, level: float) -> np.ndarray:
    """Whether a feature depends on some other feature, even if they are uncorrelated.

    With r_ab the correlation of two features' orthogonal polynomials of degrees a and b, each
    (M − 1) r_ab², and their sum, is χ² for independent features. r_11 is Spearman's correlation,
    and r_22 is that of the features' spreads.
    """
    _, n_objects, n_features = scores.shape
    level /= 1.5 * n_features**2  # three statistics for each pair
    single, summed = stats.chi2.isf(level, [1, _DEGREE**2]) / (n_objects - 1)
    depends = np.zeros(n_features, bool)
    step = max(1, _PAIRS_AT_ONCE // n_features)
    for start in range(0, n_features, step):
        squares = (scores[:, None, :, start : start + step].mT @ scores / n_objects) ** 2
        pairs = (squares.diagonal()[..., :2] > single).any(axis=2)
        pairs |= squares.sum(axis=(0, 1)) > summed
        np.fill_diagonal(pairs[:, start:], False)
        depends[start : start + step] = pairs.any(axis=1)
    return depends


def _follows_components(scores: np.ndarray) -> np.ndarray:
    """Whether a feature follows the others' principal components, though no one pair shows it.

    Only components above the Marchenko-Pastur edge, where those of noise end, are used.
    """
    n_objects, n_features = scores.shape
    _, lengths, axes = np.linalg.svd(scores / np.sqrt(n_objects), full_matrices=False)
    edge = 1 + np.sqrt(n_features / (n_objects - 1))
    # The Tracy-Widom law of the largest eigenvalue exceeds this margin once in 100 draws.
    margin = (n_objects**-0.5 + n_features**-0.5) ** (1 / 3) * edge ** (-1 / 3) * n_objects**-0.5
    strong = lengths > edge + margin
    if not strong.any():
        return np.zeros(n_features, bool)
    variances, loadings = lengths[strong, None] ** 2, axes[strong] ** 2
    # Each feature's squared correlation with each component, less its own part in that component.
    squares = loadings * (variances - 1) ** 2 / (variances - loadings * (2 * variances - 1))
    shared = squares.sum(axis=0)
    doubt = stats.false_discovery_control(stats.chi2.sf((n_objects - 1) * shared, strong.sum()))
    sure = doubt < _LEVEL
    if not sure.any():
        return sure
    # Where even the sure features are faint, the clusters need the likely ones too.
    return sure | ((doubt < _LIKELY) & (shared > np.median(shared[sure]) / 3))


def _follows_regression(
    points: np.ndarray, scores: np.ndarray, used: np.ndarray, level: float
) -> np.ndarray:
    """Whether a linear regression on the other ``used`` features predicts a feature's scores.

    This finds features that each mark one cluster: one is high when all the others are low.
    """
    (n_objects, n_features), n_used = points.shape, used.sum()
    if not 1 < n_used < n_objects / 2:
        return np.zeros(n_features, bool)
    predictors = points[:, used]
    inverse = np.linalg.inv(predictors.T @ predictors + 1e-6 * np.eye(n_used))
    products = predictors.T @ scores
    slopes = inverse @ products
    explained = (products * slopes).sum(axis=1)
    # Take away the part that a predictor explains of itself.
    explained[:, used] -= slopes[:, :, used].diagonal(axis1=1, axis2=2) ** 2 / inverse.diagonal()
    n_others = n_used - used
    chance = stats.beta.sf(explained / n_objects, n_others / 2, (n_objects - 1 - n_others) / 2)
    return stats.combine_pvalues(chance + 1e-300, axis=0).pvalue < level / n_features


def _follows_clusters(
    points: np.ndarray, scores: np.ndarray, level: float, rng: np.random.Generator
) -> np.ndarray:
    """Whether the cluster that the other features put an object in predicts this feature.

    The clusters are those of k-means on other objects, in cross-validation. They may predict the
    feature's rank, or how extreme it is.
    """
    _, n_objects, n_features = scores.shape
    folds = rng.permutation(n_objects) % _FOLDS
    # An object is tested in one fold and fitted in the others, which can double the variance.
    limit = np.sqrt(2 * _FOLDS) * stats.norm.isf(level / n_features)
    follows = np.zeros(n_features, bool)
    for k in _COUNTS:
        if n_objects >= _FOLDS * k:
            each = [_agreement(points, scores, folds == fold, k, rng) for fold in range(_FOLDS)]
            follows |= np.sum(each, axis=0).max(axis=0) > limit
    return follows


def _agreement(
    points: np.ndarray, scores: np.ndarray, held_out: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    """How well each score of the ``held_out`` objects is predicted; standard normal for noise."""
    fitted, tested = points[~held_out], points[held_out]
    labels = kmeans(fitted, np.ones(len(fitted)), k, rng, n_init=5)
    nearest, predicted = np.full(tested.shape, np.inf), np.zeros((len(scores), *tested.shape))
    for label in np.unique(labels):
        inside = np.flatnonzero(~held_out)[labels == label]
        squares = (tested - points[inside].mean(axis=0)) ** 2
        without_each = squares.sum(axis=1, keepdims=True) - squares
        means = scores[:, inside].mean(axis=1, keepdims=True)
        np.copyto(predicted, means, where=without_each < nearest)
        nearest = np.minimum(nearest, without_each)
    predicted -= predicted.mean(axis=1, keepdims=True)
    products = (predicted * scores[:, held_out]).sum(axis=1)
    return products / (np.linalg.norm(predicted, axis=1) + 1e-9)
