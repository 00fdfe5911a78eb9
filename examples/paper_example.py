"""The worked example of the FCESQP paper: three fuzzy clusterings of six objects (its Table 1)."""

import numpy as np

import fcesqp_model as fc

ensemble = {
    "first": [
        [0.1, 0.7, 0.2],
        [0.0, 0.8, 0.2],
        [0.1, 0.4, 0.5],
        [0.0, 0.2, 0.8],
        [0.8, 0.1, 0.1],
        [0.7, 0.1, 0.2],
    ],
    "second": [
        [0.6, 0.3, 0.1],
        [0.8, 0.2, 0.0],
        [0.5, 0.5, 0.0],
        [0.2, 0.7, 0.1],
        [0.0, 0.5, 0.5],
        [0.1, 0.2, 0.7],
    ],
    "third": [
        [0.7, 0.2, 0.1],
        [0.9, 0.1, 0.0],
        [0.9, 0.0, 0.1],
        [0.2, 0.6, 0.2],
        [0.1, 0.9, 0.0],
        [0.0, 0.2, 0.8],
    ],
}

np.set_printoptions(precision=4, suppress=True)
print(
    "Cluster similarity (Eq. 7)", fc.preprocessing.cluster_similarity(ensemble).round(2), sep="\n"
)
print("\nFNMI (Eq. 8)", fc.preprocessing.fnmi(ensemble), sep="\n")
print("\nRDFCI (Eq. 14)", fc.preprocessing.rdfci(ensemble), sep="\n")
print("\nRFCo (Eq. 17)", fc.preprocessing.rfco(ensemble), sep="\n")

# No entry of RFCo reaches 1/3, so uniform memberships solve Eq. 18 on it, and say nothing.
print("\nEq. 18 on RFCo as printed, at uniform memberships:")
print(f"{np.abs(fc.preprocessing.rfco(ensemble) - 1 / 3).sum():.5f}")

result = fc.consensus(ensemble, n_clusters=3)
print("\nEq. 18 on the matched target", result.summary(), result.to_frame().round(3), sep="\n")
