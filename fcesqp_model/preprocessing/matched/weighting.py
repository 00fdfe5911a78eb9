"""Each member's share in the matched target."""

import numpy as np

from ...ensemble.blocks import Members
from ..coassociation import stack
from ..contingency import measure_agreement
from ..reliability import fnmi_of, rdfci_of
from ..similarity import similarity_tables
from ..summary import EnsembleSummary
from .majority import CLEAR_LEAD, winner_and_lead

_MOST_TERMS = 2e9  # of Eq. 7, whose time grows with the square of the number of clusters


def level_weights(
    summary: EnsembleSummary, restated: np.ndarray, has_k: np.ndarray, k: int
) -> np.ndarray:
    """The user's weights, or else RDFCI (Eq. 14) of the ``restated`` labels. They sum to 1.

    A member that leans on the guides borrows their agreement, so it is scaled by its trust, and by
    k/K if it has fewer clusters. A sharp member would drown soft ones in Eq. 17, so one that is
    sharper than the median is scaled down to the median's contrast.
    """
    panel, weights = summary.panel, summary.trust
    if summary.weights is None:
        rdfci = measure_agreement(restated, np.where(has_k, panel.sizes, k), panel.counts).rdfci
        sharpness = np.where(has_k, panel.sharpness, 1)
        weights = np.where(has_k, 1, weights * np.minimum(panel.sizes / k, 1))
        weights *= np.minimum(np.quantile(sharpness, 0.5, method="higher") / sharpness, 1)
        weights *= rdfci + 1e-12 if rdfci.max() > 1e-9 else 1
    return weights / weights.sum()


def prefer_printed(views: Members, counts: np.ndarray, level: np.ndarray) -> np.ndarray:
    """The paper's own weights for members with K clusters, unless they cost a vote its winner.

    Eq. 14 favours sharp members, which can overturn what the ``level`` weights find clear.
    """
    k = views[0].n_clusters
    if (len(views) * k) ** 2 * len(counts) > _MOST_TERMS:
        return level
    printed = rdfci_of(fnmi_of(similarity_tables(views, counts)))
    if printed.max() < 1e-9:
        return level
    printed = (printed + 1e-12) / (printed + 1e-12).sum()
    side_by_side = stack(views, np.ones(len(views)))
    (winner, lead), (new_winner, new_lead) = (
        winner_and_lead(side_by_side @ np.kron(weights[:, None], np.eye(k)))
        for weights in (level, printed)
    )
    stays_clear = (new_winner == winner) & (new_lead >= CLEAR_LEAD * new_lead.max())
    return printed if stays_clear[lead >= CLEAR_LEAD * lead.max()].all() else level
