"""Large synthetic ensembles: ten Gaussian blobs in eight dimensions, clustered ten times."""

import numpy as np
from sklearn.cluster import KMeans

from fcesqp_model.clusterers import FuzzyCMeans

N_BLOBS = 10


class Blobs:
    """Unit-variance blobs, and members of 2 to 30 clusters fitted on 5,000 of their points."""

    def __init__(self, fuzzy, seed=0, centre_spread=2.0):
        rng = np.random.default_rng(seed)
        self.centres = rng.normal(0, centre_spread, (N_BLOBS, 8))
        points, _ = self.points(5000, rng)
        self.members = []
        for b, k in enumerate(rng.integers(2, 31, 10).tolist()):
            if fuzzy:
                self.members.append(FuzzyCMeans(k, random_state=b).fit(points).predict_proba)
            else:
                self.members.append(KMeans(k, n_init=1, random_state=b).fit(points).predict)

    def points(self, n_objects, rng):
        classes = rng.integers(N_BLOBS, size=n_objects)
        return self.centres[classes] + rng.standard_normal((n_objects, 8)), classes

    def ensemble(self, n_objects, seed=1):
        """What the members say of new points, and the blob of each point."""
        points, classes = self.points(n_objects, np.random.default_rng(seed))
        return [member(points) for member in self.members], classes
