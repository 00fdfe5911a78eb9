"""Side constraints with an automatic K, or a range of K."""

import numpy as np
import pytest

import fcesqp_model as fc

THIRDS = [np.repeat([0, 1, 2], 20)] * 3


@pytest.mark.parametrize(
    ("asked", "k"),
    [
        ({"max_size": 20}, 3),
        ({"max_size": 14}, 5),
        ({"min_size": 25}, 2),
        ({"max_size": [30] * 4}, 4),
        ({"known": {0: 3}}, 4),
        ({"cannot_link": [(0, 1, 20, 40)]}, 4),
    ],
)
def test_an_automatic_k_leaves_room_for_the_constraints(asked, k):
    result = fc.consensus(THIRDS, "auto", solver="native", **asked)
    assert result.n_clusters == k and result.feasible
    assert any("to suit the constraints" in note for note in result.notes) == (k != 3)


def test_a_refusal_says_which_k_it_is_about():
    with pytest.raises(fc.InputError, match=r"no K suits.*at K = 3"):
        fc.consensus(THIRDS, "auto", min_size=61)
    with pytest.raises(fc.InputError, match=r"automatic K = 3.*another K may do"):
        fc.consensus(THIRDS, "auto", cannot_link=[(0, 1, 2), (1, 2, 3), (0, 3)])
    with pytest.raises(fc.InputError, match=r"no K suits.*at K = 2"):
        fc.consensus_range(THIRDS, [2, 3], max_size=10)


def test_a_range_leaves_out_an_infeasible_k_and_holds_the_links_at_every_other():
    links = zip([0, 20], [1, 21], strict=True)
    sweep = fc.consensus_range(THIRDS, [2, 3, 4], max_size=25, cannot_link=links, solver="native")
    assert list(sweep.results) == [3, 4] and "K = 2 is left out" in sweep.summary()
    for result in sweep.results.values():
        assert (result.labels[[0, 20]] != result.labels[[1, 21]]).all()
