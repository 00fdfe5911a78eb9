"""The table in which every kind of result is handed back."""

import numpy as np
import pandas as pd


def membership_frame(labels: np.ndarray, membership: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """A row per object: ``label``, then ``membership_0``, ``membership_1`` and so on."""
    columns = [f"membership_{j}" for j in range(membership.shape[1])]
    frame = pd.DataFrame(membership, index=index, columns=columns, copy=True)
    frame.insert(0, "label", labels)
    return frame
