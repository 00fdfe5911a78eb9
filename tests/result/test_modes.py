"""Runs that found distinct solutions are told apart, and runs that only vary are not."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score as ari

import fcesqp_model as fc

pytestmark = pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")


def runs(labels, count, rng, noise=0.03, soft=False):
    k, made = labels.max() + 1, []
    for _ in range(count):
        run = np.where(rng.random(len(labels)) < noise, rng.choice(labels, len(labels)), labels)
        run = rng.permutation(k)[run]
        made.append(0.7 * np.eye(k)[run] + 0.3 * rng.dirichlet([5] * k, len(run)) if soft else run)
    return made


def two_solutions(k, size=60):
    """K + 1 equal groups, of which either the first two or the last two are joined."""
    groups = np.repeat(np.arange(k + 1), size)
    return np.maximum(groups - 1, 0), np.minimum(groups, k - 1)


@given(st.integers(0, 999), st.integers(2, 6), st.integers(1, 6), st.booleans())
def test_two_solutions_are_two_modes_with_their_own_consensus(seed, k, n_minor, soft):
    rng, (major, minor) = np.random.default_rng(seed), two_solutions(k)
    members = runs(minor, n_minor, rng, soft=soft) + runs(major, 8, rng, soft=soft)
    result = fc.consensus(members, k, solver="native")
    names = result.ensemble.names
    assert [mode.members for mode in result.modes] == [names[n_minor:], names[:n_minor]]
    assert ari(major, result.modes[0].labels) > 0.97 and ari(minor, result.modes[1].labels) > 0.75
    assert f"2 modes, of 8 and {n_minor}" in result.summary()


@given(st.integers(0, 999), st.integers(2, 6), st.integers(2, 30), st.sampled_from([0, 0.05, 0.3]))
def test_noisy_runs_of_one_solution_are_one_mode(seed, k, count, noise):
    members = runs(np.arange(300) % k, count, np.random.default_rng(seed), noise)
    result = fc.consensus(members, k, solver="native")
    assert len(result.modes) == 1 and "modes" not in result.summary()
    assert result.modes[0].membership is result.membership


def test_modes_are_found_among_runs_at_other_k():
    major, minor = two_solutions(3)
    others = [np.minimum(major, 1), major + minor] * 6
    result = fc.consensus([major] * 4 + [minor] * 3 + others, 3, solver="native")
    assert [len(mode.members) for mode in result.modes] == [4, 3]


def test_runs_that_differ_in_one_object_are_one_mode():
    a, b = [0] * 10 + [1] * 10, [0] * 11 + [1] * 9
    assert len(fc.consensus([a] * 5 + [b] * 5, 2).modes) == 1


def test_runs_on_two_fixed_samples_are_one_mode():
    labels, position = (np.arange(300) % 3).astype(float), np.arange(300)
    samples = [np.where(position < 200, labels, np.nan), np.where(position > 99, labels, np.nan)]
    assert len(fc.consensus(samples * 5, 3).modes) == 1


def test_a_mode_keeps_the_numbers_and_the_constraints_of_the_whole():
    major, minor = np.repeat(range(3), [16, 4, 12]), np.repeat(range(3), [10, 6, 16])
    result = fc.consensus([major] * 5 + [2 - minor] * 3, 3, cannot_link=[(0, 1)])
    modes = pickle.loads(pickle.dumps(result)).modes
    assert all(mode.labels[0] != mode.labels[1] for mode in modes)
    assert all(mode.labels[-1] == result.labels[-1] for mode in modes)


def test_the_report_and_the_plot_show_the_modes(tmp_path):
    major, minor = two_solutions(3)
    result = fc.consensus([major] * 5 + [minor] * 3, 3, solver="native")
    assert [ax.get_ylabel() for ax in result.plot("modes").axes] == [
        "Mode 0\n5 of 8",
        "Mode 1\n3 of 8",
    ]
    result.save_report(tmp_path / "report.html")
    assert "<h2>Modes</h2>" in (tmp_path / "report.html").read_text("utf-8")
