import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

pytest_plugins = ["solver_fixtures"]

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("FCESQP_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set FCESQP_DATA to the folder of public data sets")
    return Path(folder)


@pytest.fixture
def paper_ensemble():
    """Table 1 of the paper, with its cut-off third columns restored."""
    first_two_columns = [
        [[0.1, 0.7], [0.0, 0.8], [0.1, 0.4], [0.0, 0.2], [0.8, 0.1], [0.7, 0.1]],
        [[0.6, 0.3], [0.8, 0.2], [0.5, 0.5], [0.2, 0.7], [0.0, 0.5], [0.1, 0.2]],
        [[0.7, 0.2], [0.9, 0.1], [0.9, 0.0], [0.2, 0.6], [0.1, 0.9], [0.0, 0.2]],
    ]
    return [np.column_stack([u, (1 - np.sum(u, axis=1)).round(1)]) for u in first_two_columns]


@pytest.fixture(scope="session")
def blob_ensemble():
    """A function that clusters Gaussian blobs ten times, and returns the members and the blobs.

    Members are k-means, or FCM where ``fuzzy`` says so, fitted on at most 1,000 of the objects.
    """
    from sklearn.cluster import KMeans

    from fcesqp_model.clusterers import FuzzyCMeans

    def make(sizes, fuzzy=lambda b: b % 2, seed=0, spread=4.0, dimensions=4, most=12):
        rng = np.random.default_rng(seed)
        classes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        points = rng.normal(0, spread, (len(sizes), dimensions))[classes]
        points += rng.standard_normal(points.shape)
        members = []
        for b, k in enumerate(rng.integers(2, most + 1, 10).tolist()):
            if fuzzy(b):
                fitted = FuzzyCMeans(k, random_state=b).fit(points[:1000])
                members.append(fitted.predict_proba(points))
            else:
                members.append(
                    KMeans(k, n_init=1, random_state=b).fit(points[:1000]).predict(points)
                )
        return members, classes

    return make


@pytest.fixture(autouse=True)
def ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored, and child processes inherit that."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)
