"""One repeat on one set: make an ensemble, run the methods on it, and keep their scores."""

import json
import time
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from .. import metrics
from ..clusterers.generate import make_ensemble
from ..ensemble import Ensemble
from ..errors import FcesqpWarning
from ..files import atomic_output
from .datasets import LabelledSet
from .methods import run_method

ENSEMBLES = {"mixed": ["fcm", "kmeans"], "fcm": ["fcm"]}

Record = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """Everything that a record depends on, apart from its method and the code."""

    data: LabelledSet
    ensembles: str
    seed: int
    repeat: int

    def run(self, methods: Sequence[str], folder: Path | None) -> list[Record]:
        """A record per method. Those that ``folder`` holds are reused, unless they failed."""
        path = folder and folder / f"{self._fingerprint()}.json"
        records = json.loads(path.read_text("utf-8")) if path and path.exists() else {}
        missing = [m for m in methods if m not in records or records[m]["error"]]
        if missing:
            ensemble, seed = self._draw()
            records |= {method: self._record(method, ensemble, seed) for method in missing}
            if path:
                with atomic_output(path) as temporary:
                    temporary.write_text(json.dumps(records), "utf-8")
        where = {"set": self.data.name, "repeat": self.repeat}
        return [where | {"method": method} | records[method] for method in methods]

    def _fingerprint(self) -> str:
        return joblib.hash((self, _code_fingerprint()), coerce_mmap=True)

    def _draw(self) -> tuple[Ensemble, int]:
        """The ensemble and the methods' seed, which no choice of other sets or methods changes."""
        rng = np.random.default_rng([self.seed, self.repeat, zlib.crc32(self.data.name.encode())])
        ensemble = make_ensemble(
            self.data.features,
            protocol="paper",
            members=ENSEMBLES[self.ensembles],
            random_state=int(rng.integers(2**31)),
        )
        return ensemble, int(rng.integers(2**31))

    def _record(self, method: str, ensemble: Ensemble, seed: int) -> Record:
        features, classes = self.data.features, self.data.classes
        started = time.perf_counter()
        try:
            # The ablations are expected to warn. The result's notes say the same, and are kept.
            with warnings.catch_warnings(action="ignore", category=FcesqpWarning):
                result = run_method(method, ensemble, self.data.n_classes, seed)
        except Exception as error:
            return {"error": str(error) or type(error).__name__}
        seconds, labels = time.perf_counter() - started, result.labels
        # A single cluster separates nothing. Leaving it out of the mean would reward it.
        separates = labels.max() > 0
        return {
            "nmi": metrics.nmi(labels, classes),
            "adjusted_rand": metrics.adjusted_rand(labels, classes),
            "dunn": metrics.dunn(features, labels) if separates else 0.0,
            "dunn_centroid": metrics.dunn_centroid(features, labels) if separates else 0.0,
            "xie_beni": metrics.xie_beni(features, result.membership),
            "objective": getattr(result, "objective", None),
            "status": getattr(result, "status", None),
            "seconds": seconds,
            "notes": " ".join(result.notes),
            "error": "",
        }


@cache
def _code_fingerprint() -> str:
    """Changes with this project's source and with the libraries that compute the results."""
    packages = filter(None, map(find_spec, ("fcesqp_model", "fcesqp_solvers")))
    folders = [Path(str(package.origin)).parent for package in packages]
    source = [path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))]
    return joblib.hash((source, [version(name) for name in ("numpy", "scipy", "scikit-learn")]))
