"""The score of each K: the walk's eigenvalues, and the agreement between guides."""

import numpy as np
import pytest

import fcesqp_model as fc
from fcesqp_model.preprocessing import choose_k, cluster_count_scores


def test_a_unanimous_ensemble_has_the_score_of_a_perfect_gap():
    # The walk has three eigenvalues of 1 and the rest 0, so the gaps are 0.01/0.01 and 1.01/0.01.
    # All guides agree at K = 3, which multiplies its score by 1.1/0.1.
    scores = cluster_count_scores([np.repeat([0, 1, 2], [30, 20, 10])] * 4)
    assert scores.to_dict() == pytest.approx({2: 1, 3: 1111})


def test_the_agreement_between_guides_is_fleiss_kappa(monkeypatch):
    class Cells:
        counts = np.array([1.0, 1.0, 2.0])

    # Two guides differ on a quarter of the objects: observed 7/8, and by chance (3/8)² + (5/8)².
    monkeypatch.setattr(choose_k, "find_guides", lambda *_: np.array([[0, 0, 1], [0, 1, 1]]))
    assert choose_k.guide_agreement(Cells, 2) == pytest.approx((7 / 8 - 17 / 32) / (1 - 17 / 32))


@pytest.mark.parametrize("seed", range(6))
def test_noisy_refinements_of_a_partition_give_its_k(seed):
    rng = np.random.default_rng(seed)
    k = int(rng.integers(2, 9))
    truth = np.repeat(np.arange(k), rng.integers(25, 90, k))
    members = []
    for _ in range(12):
        labels = np.where(rng.random(len(truth)) < 0.03, rng.integers(k, size=len(truth)), truth)
        members.append(3 * labels + rng.integers(rng.integers(1, 4), size=len(truth)))
    assert fc.consensus(members, "auto", solver="native").n_clusters == k
