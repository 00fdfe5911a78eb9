"""Two Dask workers on a Parquet data set that is larger than their memory limits together."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import fcesqp_model as fc
from fcesqp_model.cli.dataset import solve_dataset
from fcesqp_model.metrics import nmi

from .blobs import N_BLOBS, Blobs
from .common import markdown, peak_gigabytes, timed

N_PARTS, PART = 80, 40_000
WORKER_GB = 1.2


def main():
    blobs = Blobs(fuzzy=True, seed=100)
    with tempfile.TemporaryDirectory() as scratch:
        data, output = Path(scratch, "ensemble"), Path(scratch, "consensus")
        data.mkdir()
        classes, size = [], 0
        for part in range(N_PARTS):
            members, part_classes = blobs.ensemble(PART, seed=part)
            frame = fc.Ensemble(members).to_frame()
            frame.to_parquet(data / f"{part:03}.parquet", use_dictionary=False, compression=None)
            classes.append(part_classes)
            size += sum(member.nbytes for member in members) / 1e9

        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with LocalCluster(n_workers=2, memory_limit=WORKER_GB * 1e9, **options) as cluster:
            address = cluster.scheduler_address
            _, seconds = timed(lambda: solve_dataset([data], N_BLOBS, output, scheduler=address))
            with Client(cluster) as client:
                peak = max(client.run(peak_gigabytes).values())
        labels = pd.read_parquet(output, columns=["id", "label"]).sort_values("id")["label"]
        local = fc.consensus(pd.read_parquet(data), N_BLOBS).labels
    row = {"objects": len(labels), "data GB": size, "workers' limits GB": 2 * WORKER_GB}
    row |= {"largest worker's peak GB": peak, "seconds": seconds}
    row |= {"NMI": nmi(np.concatenate(classes), labels)}
    row["labels that differ from local"] = int(np.sum(labels.to_numpy() != local))
    print(markdown(pd.DataFrame([row])))


if __name__ == "__main__":
    main()
