import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fcesqp_model as fc
from fcesqp_model.formulation.constraints import SideConstraints

GROUPS = [[0] * 6 + [1] * 3 + [2] * 3] * 2


def test_each_constraint_changes_the_answer_and_is_obeyed(noisy_matrix):
    matrix = noisy_matrix(9)
    plain = fc.solve_matrix(matrix, 3)
    assert plain.labels[0] == plain.labels[3] != plain.labels[1]
    linked = fc.solve_matrix(matrix, 3, must_link=[(0, 1)])
    assert np.allclose(linked.membership[0], linked.membership[1], atol=1e-6)
    apart = fc.solve_matrix(matrix, 3, cannot_link=[(0, 3)])
    assert apart.labels[0] != apart.labels[3]
    assert apart.membership[0] @ apart.membership[3] == pytest.approx(1 / 18, abs=1e-5)
    known = fc.solve_matrix(matrix, 3, known={0: 2, 1: [0.7, 0.2, 0.1]})
    assert np.allclose(known.membership[:2], [[0, 0, 1], [0.7, 0.2, 0.1]])
    assert list(known.labels) == [2, 0, 1] * 3


@pytest.mark.parametrize("limit", [{"min_size": 4}, {"max_size": 4}])
def test_sizes_bind_the_labels_of_identical_objects_too(limit):
    found = fc.consensus(GROUPS, 3, **limit)
    assert list(np.bincount(found.labels)) == [4, 4, 4] and found.violations == []
    assert np.allclose(found.membership.sum(axis=0), 4, atol=1e-4)


def test_merging_and_renumbering_break_nothing():
    found = fc.consensus(GROUPS, 3, known={0: 2, 11: 0}, cannot_link=[(1, 2)], must_link=[(6, 9)])
    assert (found.labels[0], found.labels[11]) == (2, 0) and found.solver == "ipopt"
    assert found.labels[1] != found.labels[2] and found.labels[6] == found.labels[9]


@settings(max_examples=12)
@given(st.integers(0, 999))
def test_the_labels_obey_whatever_some_labelling_obeys(noisy_matrix, seed):
    rng = np.random.default_rng(seed)
    hidden, pairs = rng.permutation(np.arange(9) % 3), [rng.permutation(9)[:2] for _ in range(5)]
    must = [(a, b) for a, b in pairs if hidden[a] == hidden[b]]
    cannot = [(a, b) for a, b in pairs if hidden[a] != hidden[b]]
    asked = {"must_link": must, "cannot_link": cannot, "known": {4: hidden[4]}, "max_size": 4}
    found = fc.solve_matrix(noisy_matrix(9, seed=seed), 3, **asked)
    labels = found.labels
    assert found.feasible and labels[4] == hidden[4] and np.bincount(labels).max() <= 4
    assert all((labels[a] == labels[b]) == (hidden[a] == hidden[b]) for a, b in pairs)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"must_link": [(0, 1), (1, 2)], "cannot_link": [(0, 2)]}, "infeasible.*0 and 2"),
        ({"must_link": [(0, 1)], "known": {0: 0, 1: 1}}, "infeasible.*known"),
        ({"cannot_link": [(0, 1)], "known": {0: 1, 1: 1}}, "infeasible.*overlap"),
        ({"cannot_link": [(0, 1, 2)]}, "infeasible"),
        ({"min_size": 4}, "infeasible.*cannot hold 6"),
        ({"max_size": 2}, "infeasible.*cannot hold 6"),
        ({"must_link": [(0, 1, 2, 3)], "max_size": 3}, "infeasible.*max_size"),
        ({"must_link": [(0, 9)]}, "must_link names '9'"),
        ({"must_link": (0, 1)}, "list of pairs"),
        ({"known": {0: 2}}, "from 0 to 1"),
        ({"known": [0, 1]}, "must map"),
        ({"min_size": 0.5}, "whole number"),
    ],
)
def test_contradictory_or_malformed_requests_name_their_cause(asked, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.solve_matrix(np.eye(6), 2, **asked)


def test_every_object_may_be_known():
    found = fc.solve_matrix(np.eye(2), 2, known={0: 1, 1: 0})
    assert (found.status, list(found.labels), found.objective) == ("globally_optimal", [1, 0], 0)


def test_a_solver_that_would_ignore_them_refuses():
    with pytest.raises(fc.SolverError, match="sqp cannot honour must_link"):
        fc.solve_matrix(np.eye(4), 2, solver="sqp", must_link=[(0, 1)])


def test_violations_name_the_objects():
    asked = {"must_link": [["a", "b"]], "cannot_link": [["b", "c"]], "known": {"d": 0}}
    constraints = SideConstraints.from_arguments(pd.Index(list("abcd")), 2, min_size=2, **asked)
    assert constraints.violations(np.array([1, 1, 0, 0])) == []
    found = " | ".join(constraints.violations(np.array([0, 1, 1, 1])))
    for words in ("a and b must", "b and c cannot", "d is known", "cluster 0 has 1"):
        assert words in found
