"""The lower bound as a share of the best objective found, on the paper's data sets."""

import time

import pandas as pd

import fcesqp_model as fc

from .common import data_folder, labelled_sets, markdown

EXACT = 1e-9  # a loss per pair below this is rounding, and the ratio 0/0 is left blank


def measure(name, features, classes):
    varying = features[:, features.std(axis=0) > 0]
    ensemble = fc.make_ensemble(varying, protocol="paper", random_state=0)
    row = {"set": name, "M": len(classes), "K": int(classes.max()) + 1}
    for loss in ("absolute", "squared"):
        found = fc.consensus(ensemble, row["K"], solver="native", loss=loss, n_init=5).solution
        began = time.process_time()
        bound, is_exact = found.bound, found.objective < EXACT * len(classes) ** 2
        row[loss] = float("nan") if is_exact else round(bound / found.objective, 3)
        row[f"{loss}: CPU ms"] = round(1000 * (time.process_time() - began))
    return row


def main():
    sets = list(labelled_sets(data_folder() / "paper"))
    measure(*sets[0])  # imports and compilation
    table = pd.DataFrame([measure(*one) for one in sets])
    print(f"Bound over the best objective of five starts:\n\n{markdown(table)}\n")
    for loss in ("absolute", "squared"):
        print(f"- {loss} loss: median {table[loss].median():.3f}")


if __name__ == "__main__":
    main()
