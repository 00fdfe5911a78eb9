"""CPU seconds to write and to read a consensus of 100,000 objects as xlsx.

The reference is openpyxl in its streaming modes, doing nothing but pass the cells on.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd

from fcesqp_model import read_ensemble
from fcesqp_model.files import write_table

from .common import cpu_timed, markdown

N_OBJECTS, N_CLUSTERS, REPEATS = 100_000, 8, 3


def cpu_seconds(function):
    return cpu_timed(function, REPEATS)[1]


def write_with_openpyxl(table, path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [(table.index.name, *table.columns), *table.itertuples()]:
        sheet.append(row)
    book.save(path)


def read_with_openpyxl(path):
    with path.open("rb") as file:
        return list(openpyxl.load_workbook(file, read_only=True).active.values)


def main():
    membership = np.random.default_rng(0).dirichlet([0.3] * N_CLUSTERS, N_OBJECTS)
    ids = pd.Index([f"s{i}" for i in range(N_OBJECTS)], name="id")
    table = pd.DataFrame(membership, ids).add_prefix("membership_")
    table.insert(0, "label", membership.argmax(axis=1))
    with TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "fcesqp.xlsx"), Path(folder, "openpyxl.xlsx")
        steps = {
            "Write": (lambda: write_table(table, ours), lambda: write_with_openpyxl(table, theirs)),
            "Read": (lambda: read_ensemble(ours), lambda: read_with_openpyxl(ours)),
        }
        rows = [(step, *map(cpu_seconds, functions)) for step, functions in steps.items()]
        np.testing.assert_allclose(read_ensemble(ours).members[0].values, membership, atol=1e-15)
    result = pd.DataFrame(rows, columns=["Step", "fcesqp (s)", "openpyxl (s)"])
    result["Times as fast"] = result["openpyxl (s)"] / result["fcesqp (s)"]
    print(markdown(result.round(2)))


if __name__ == "__main__":
    main()
