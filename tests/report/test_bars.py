"""The bar plot shows every object, within its group."""

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc
from fcesqp_model.report.bars import MAX_BARS, bar_plot


def drawn(ax):
    """The bars' memberships and widths."""
    steps = [patch.get_data() for patch in ax.patches]
    return np.transpose([s.values - s.baseline for s in steps]), np.diff(steps[0].edges)


def test_few_objects_are_named_and_groups_are_joined_on_the_ids():
    ids, q = list("abcde"), np.random.default_rng(0).dirichlet([1, 1], 5)
    result = fc.consensus(fc.Ensemble([q] * 2, index=ids), 2, solver="native")
    groups = pd.Series({"e": "$x", "d": "north", "b": "$x", "a": "north"})
    ax = result.plot("membership", groups=groups).axes[0]
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert [set(names[:2]), set(names[2:4]), names[4]] == [{"a", "d"}, {"b", "e"}, "c"]
    np.testing.assert_allclose(drawn(ax)[0], result.membership[[ids.index(n) for n in names]])
    top = ax.child_axes[0].get_xticklabels()
    assert [label.get_text() for label in top] == ["north", "$x", "no group"]
    with pytest.raises(fc.InputError, match="each of the 5 objects"):
        result.plot("membership", groups=[1, 2])


@pytest.mark.parametrize("n", [2000, 50_000])
def test_every_object_counts_within_its_own_group(n):
    rng = np.random.default_rng(0)
    q, groups = rng.dirichlet([0.3] * 4, n), pd.Categorical(rng.choice(list("xy"), n), list("yx"))
    heights, widths = drawn(bar_plot({"": q}, pd.RangeIndex(n), groups).axes[0])
    assert len(widths) == n or MAX_BARS <= len(widths) < n
    first = widths.cumsum() <= np.sum(groups == "y")
    np.testing.assert_allclose(widths[first] @ heights[first], q[groups == "y"].sum(axis=0))
    np.testing.assert_allclose(widths @ heights, q.sum(axis=0))
