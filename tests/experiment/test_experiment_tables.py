import numpy as np
import pandas as pd
import pytest

from fcesqp_model import InputError
from fcesqp_model.experiment import Results, friedman
from fcesqp_model.experiment.published import published
from fcesqp_model.experiment.report import write_report
from fcesqp_model.experiment.results import COLUMNS, SCORES


def results_of(scores):
    """From {(set, method): a score per repeat}, with None for a run that failed."""
    rows = [
        {"set": name, "repeat": repeat, "method": method, "error": "broke" if x is None else ""}
        | dict.fromkeys([*SCORES, "objective"], x)
        for (name, method), values in scores.items()
        for repeat, x in enumerate(values)
    ]
    return Results(pd.DataFrame(rows, columns=COLUMNS), "mixed", 0)


@pytest.fixture
def results():
    return results_of(
        {
            ("iris", "fcesqp"): [0.8, 0.6],
            ("iris", "svc"): [0.7, 0.5],
            ("iris", "fcesqp-ipopt"): [0.4],
            ("halfring", "fcesqp"): [0.4, 0.2],
            ("halfring", "svc"): [0.1, 0.1],
        }
    )


def test_the_published_figures_average_to_the_papers_last_rows():
    nmi = [0.2577, 0.2581, 0.0973, 0.2455, 0.2880, 0.0533, 0.3291, 0.3753]
    dunn = [1.25, 0.76, 0.88, 0.65, 0.99, 0.06, 1.43, 1.78]
    np.testing.assert_allclose(published("nmi").mean(), nmi, atol=1e-4)
    np.testing.assert_allclose(published("dunn_centroid").mean(), dunn, atol=1e-2)


def test_friedman_reproduces_the_papers_figure_3():
    test = friedman(published("dunn_centroid"))
    # The paper gives the best of its eight methods rank 8.
    ranks = [4.77, 3.95, 4.55, 3.50, 4.59, 1.18, 5.82, 7.64]
    np.testing.assert_allclose(9 - test.mean_ranks, ranks, atol=0.005)
    assert test.n_sets == 11
    assert test.statistic == pytest.approx(44.035, abs=5e-4)
    assert test.p_value == pytest.approx(2.104e-7, rel=1e-3)


def test_friedman_without_enough_to_compare():
    assert friedman(pd.DataFrame(np.ones((3, 3)))).p_value == 1
    with pytest.raises(InputError, match="three or more methods"):
        friedman(pd.DataFrame(np.eye(2)))


def test_a_lower_xie_beni_ranks_first():
    results = results_of({(s, m): [x] for s in "ab" for x, m in enumerate(["eac", "svc", "isc"])})
    assert results.friedman("xie_beni").mean_ranks.tolist() == [1, 2, 3]
    assert results.friedman("nmi").mean_ranks.tolist() == [3, 2, 1]


def test_each_sets_mean_stands_beside_the_published_figure(results):
    table = results.table("nmi")
    assert table.loc["iris", "svc"].tolist() == pytest.approx([2, 0.6, 0.1, 0.5923])
    assert results.table("dunn_centroid").loc[("iris", "svc"), "published"] == 2.15
    assert results.table("dunn")["published"].isna().all()
    assert list(table.index.unique("method")) == ["fcesqp", "svc"]


def test_means_by_hand(results):
    expected = {
        "mean": 0.35,
        "mean_error": 0.1 / 2,
        "published_mean": (0.5923 + 0.2838) / 2,
        "difference": -0.15,
        "difference_error": 0.1 / 2,  # on iris the paired difference does not vary
        "mean_without_halfring": 0.6,
        "mean_without_halfring_error": 0.1,
        "published_mean_without_halfring": 0.5923,
    }
    assert results.means().loc["svc"].to_dict() == pytest.approx(expected)
    assert results.means().loc["fcesqp", "mean_error"] == pytest.approx(np.sqrt(0.02) / 2)


def test_solvers_are_compared_on_the_same_repeats(results):
    table = results.solvers()
    assert list(table.index) == ["iris"]
    shown = table.loc["iris", ["repeats", "nmi_native", "nmi_ipopt", "objective_ratio"]]
    assert shown.tolist() == pytest.approx([1, 0.8, 0.4, 2])


def test_a_method_that_lacks_a_set_has_no_mean(tmp_path):
    name = "<b>|x"
    results = results_of({("a", "eac"): [1.0, 0.5], (name, "eac"): [None, None]})
    assert np.isnan(results.means().loc["eac", "mean"])
    write_report(results, tmp_path)
    page = (tmp_path / "nmi.md").read_text("utf-8")
    assert "| eac | 0.750 ± 0.250 |  |" in page
    assert r"| \<b\>\|x | eac | broke | 2 |" in page
