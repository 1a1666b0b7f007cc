"""A model's own space as a plane, with the part of each class that its prototypes cover."""

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from analysis.arrays import Floats, Ints, Mask
from analysis.prototypes.diversity import area, neighbourhood

KEPT_AXES = 32


def principal(rows: Floats, prototypes: Floats, axes: int = KEPT_AXES) -> tuple[Floats, Floats]:
    """Both along the rows' leading principal axes, of which there are at least two."""
    centre = rows.mean(axis=0)
    basis = np.linalg.svd(rows - centre, full_matrices=False)[2][:axes].T
    basis = np.pad(basis, ((0, 0), (0, max(0, 2 - basis.shape[1]))))
    return (rows - centre) @ basis, (prototypes - centre) @ basis


def hulls(rows: Floats, plane: Floats, labels: Ints, prototypes: Floats, owners: Ints, live: Mask) -> pd.DataFrame:
    """The corners, in order, of each class's hull in the `plane`, and of that of the rows nearest to its prototypes.

    Nearness is taken between `rows` and `prototypes`. A hull without an area is left out.
    """
    parts = [pd.DataFrame({"x": [], "y": [], "label": np.arange(0), "hull": pd.Series(dtype="str"), "order": []})]
    for label in np.unique(labels):
        members = labels == label
        distances = cdist(rows[members], prototypes[live & (owners == label)])
        near = np.unique(distances.argsort(axis=0, kind="stable")[: neighbourhood(len(distances))])
        for name, points in (("class", plane[members]), ("covered", plane[members][near])):
            if area(points):
                x, y = points[np.resize(corners := ConvexHull(points).vertices, len(corners) + 1)].T
                parts.append(pd.DataFrame({"x": x, "y": y, "label": label, "hull": name, "order": range(len(x))}))
    return pd.concat(parts, ignore_index=True)
