"""The plots show the result's own numbers, and the page is small, safe and self-contained."""

import re
from html import unescape

import numpy as np
import pytest
from matplotlib import rcParams

import fcesqp_model as fc
from fcesqp_model.report.plots import SHOWN_OBJECTS, shown_rows

pytestmark = pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning", "error:Glyph")


def solve(members, k):
    return fc.consensus(members, k, solver="native")


def noisy(truth, n_members, flipped=0.1):
    rng = np.random.default_rng(0)
    shape = (n_members, len(truth))
    return list(np.where(rng.random(shape) < flipped, rng.choice(truth, shape), truth))


def page(result, tmp_path):
    result.save_report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def result():
    return solve(noisy(np.arange(60) % 3, 6), "auto")


def test_the_matrices_are_ordered_by_cluster(paper_ensemble):
    result = fc.consensus(paper_ensemble, 3, solver="native", target="normalized")
    rows = shown_rows(result)
    left, right = (ax.images[0].get_array() for ax in result.plot("coassociation").axes[:2])
    target = fc.preprocessing.rfco(paper_ensemble) / fc.preprocessing.rdfci(paper_ensemble).mean()
    assert result.labels[rows].tolist() == sorted(result.labels)
    np.testing.assert_allclose(left, target[np.ix_(rows, rows)], atol=1e-6)
    np.testing.assert_allclose(right, result.membership[rows] @ result.membership[rows].T)


def test_the_stacked_memberships_add_up_to_each_cluster(result):
    steps = [patch.get_data() for patch in result.plot("membership").axes[0].patches]
    areas = np.reshape([np.sum(step.values - step.baseline) for step in steps], (-1, 2))
    np.testing.assert_allclose(areas.sum(axis=1), result.membership.sum(axis=0))


def test_each_member_has_its_own_bar(result):
    ax = result.plot("reliability").axes[0]
    names = [label.get_text() for label in ax.get_yticklabels()]
    drawn = dict(zip(names, (bar.get_width() for bar in ax.patches), strict=True))
    assert drawn == dict(zip(result.ensemble.names, result.reliability, strict=True))


def test_the_choice_of_k(result):
    bars = result.plot("k").axes[0].patches
    assert [bar.get_height() for bar in bars] == result.k_scores.tolist()
    with pytest.raises(fc.InputError, match="auto"):
        solve([[0, 0, 1, 1]], 2).plot("k")
    with pytest.raises(fc.InputError, match="choose from coassociation"):
        result.plot("pie")


def test_a_notebook_can_show_a_plot_and_no_setting_changes(result):
    before = rcParams.copy()
    figure = result.plot("membership")
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None
    assert dict.items(rcParams) == dict.items(before)


@pytest.mark.parametrize(
    ("members", "k"),
    [
        ([[0, 0, 1, 1]] * 2, 3),
        ([[0, 0, 0, 1]] * 2, 2),
        ([[0, 0, -1, 1, 1, -1]] * 2, 2),
        ([[0, 0, 1, 1]], 1),
        ([[0, 0, 1, 1], [None] * 4, [0] * 4], 2),
    ],
    ids=["empty cluster", "one-object cluster", "unplaced", "K = 1", "members set aside"],
)
def test_degenerate_results(members, k, tmp_path):
    result = solve(members, k)
    text = page(result, tmp_path)
    assert text.count("<img") == 3
    assert all(note in unescape(text) for note in result.notes)
    assert "<td>nan" not in text


def test_user_text_stays_text(tmp_path):
    names = ["<script>alert(1)</script>", r"$\nonsense{$", "聚类"]
    ids = ["<b>", "=1+1", "a&b", '"><img src=x>']
    members = dict.fromkeys(names, (0, 0, 1, 1)) | {"<u>": [0] * 4}
    text = page(solve(fc.Ensemble(members, index=ids), 2), tmp_path)
    assert not re.search("<script|<b>|<u>|<img src", text)
    assert set(names + ids) <= {unescape(cell) for cell in re.findall("<th>(.*?)</th>", text)}
    assert set(re.findall(r'(?:src|href)="(.{5})', text)) == {"data:"}


def test_a_large_result_keeps_its_small_cluster_and_a_small_page(tmp_path):
    truth = np.repeat([0, 1, 2], [120_000, 79_995, 5])
    result = solve([truth] * 3, 3)
    rows = shown_rows(result)
    assert len(rows) < 1.1 * SHOWN_OBJECTS
    assert np.bincount(truth[rows])[2] == 5
    assert len(page(result, tmp_path)) < 400_000


def test_a_thousand_members_give_a_small_page(tmp_path):
    text = page(solve(noisy(np.arange(40) % 2, 1000), 2), tmp_path)
    assert "of 1,000 members" in text
    assert len(text) < 400_000
