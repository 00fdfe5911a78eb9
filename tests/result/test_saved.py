"""A saved consensus comes back whole, and a file that cannot is refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fcesqp_model as fc

pytestmark = pytest.mark.filterwarnings("ignore::fcesqp_model.FcesqpWarning")

MEMBERS = {"a": [0, 0, 1, 1, None], "b": ["x", "x", "y", "y", None]}


@pytest.fixture
def path(tmp_path):
    fc.consensus(MEMBERS, 2, solver="native").save(tmp_path / "fit.npz")
    return tmp_path / "fit.npz"


@pytest.mark.parametrize("target", ["matched", "normalized", "paper"])
@pytest.mark.parametrize("size", [40, 800])
def test_a_loaded_result_is_the_saved_one(size, target, blob_ensemble, tmp_path):
    ensemble = fc.Ensemble(blob_ensemble([size] * 3)[0])
    old, new = ensemble.take(slice(20, None)), ensemble.take(slice(20))
    result = fc.consensus(old, 3, solver="native", target=target)
    result.save(tmp_path / "fit")
    loaded = fc.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    assert np.array_equal(loaded.predict_proba(new), result.predict_proba(new))
    assert (loaded.summary(), loaded.status) == (result.summary(), result.status)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["007", "=1+1", "Zoë", "NA", ""], name="sample"),
        pd.Index([5, 3, 2**60, 1, 0]),
        pd.date_range("2020-01-01", periods=5),
        pd.MultiIndex.from_arrays([list("aabbb"), range(5)], names=["site", "n"]),
    ],
)
def test_ids_are_kept(index, tmp_path):
    fc.consensus(fc.Ensemble(MEMBERS, index=index), 2).save(tmp_path / "fit.npz")
    loaded = fc.load(tmp_path / "fit.npz")
    assert loaded.index.tolist() == index.tolist() and loaded.index.names == index.names
    assert loaded.predict({"a": [1, 0, 9], "b": ["y", None, None]}).tolist() == [1, 0, -1]


def test_a_file_of_format_version_1_opens_and_predicts_as_it_did():
    """The file is never rewritten. It holds the first 26 objects of examples/ensemble.csv."""
    loaded = fc.load(Path(__file__).parent / "stored/consensus-1.npz")
    assert loaded.index.tolist() == [f"s{n:02}" for n in range(1, 27)]
    assert "".join(map(str, loaded.labels)) == "00001000000022222202221111"
    assert loaded.objective == pytest.approx(1.381658)
    new = {
        "kmeans": [2, 0],
        "ward": ["C", "B"],
        "dbscan": [2, None],
        "fcm3": [[0.02, 0.01, 0.96], [0.44, 0.24, 0.32]],
        "fcm4": [[0.01, 0, 0.99, 0], [0.67, 0.08, 0.1, 0.15]],
    }
    then = np.array([[0.002, 0.993, 0.005], [0.402, 0.214, 0.383]])
    assert loaded.predict_proba(new) == pytest.approx(then, abs=0.005)


def test_no_array_needs_pickle(path):
    with np.load(path, allow_pickle=False) as archive:
        assert all(archive[name].dtype.kind in "biuf" for name in archive)


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    change(arrays)
    np.savez(path, **arrays)


def test_a_newer_file_is_refused(path):
    def raise_version(arrays):
        header = json.loads(arrays["header"].tobytes()) | {"version": 99}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    rewrite(path, raise_version)
    with pytest.raises(fc.InputError, match=r"version 99.*upgrade"):
        fc.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda arrays: arrays.pop("array_1"), "checksum"),
        (lambda arrays: arrays.update(array_0=arrays["array_0"][:1]), "checksum"),
        (lambda arrays: arrays.update(array_0=np.array([print])), "damaged"),
        (lambda arrays: arrays.pop("header"), "not a saved consensus"),
    ],
)
def test_an_altered_file_is_refused(change, cause, path):
    rewrite(path, change)
    with pytest.raises(fc.InputError, match=cause):
        fc.load(path)


def test_a_cut_or_garbled_file_is_refused_or_still_right(path):
    content, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for position in rng.integers(len(content), size=150).tolist():
        garbled = content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]
        for damaged in (garbled, content[:position]):
            path.write_bytes(damaged)
            try:
                assert fc.load(path).predict(MEMBERS).tolist() == [0, 0, 1, 1, -1]
            except fc.InputError:
                refused += 1
    assert refused > 200
