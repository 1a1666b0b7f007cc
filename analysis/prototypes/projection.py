"""A model's own space as a plane, with the part of each class that its prototypes cover."""

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from analysis.arrays import Floats, Ints, Mask
from analysis.prototypes.diversity import area, covered_rows

KEPT_AXES = 32
MIN_AXES = 2  # a plane can always be drawn


def principal(rows: Floats, prototypes: Floats, axes: int = KEPT_AXES) -> tuple[Floats, Floats]:
    """Project rows and prototypes onto the rows' leading principal axes.

    Parameters
    ----------
    rows : array of shape (rows, dimensions)
        The rows in the space of the prototypes.
    prototypes : array of shape (prototypes, dimensions)
        The prototypes.
    axes : int
        The most axes to keep. If there is only one, a second is added that is all 0.

    Returns
    -------
    rows, prototypes : arrays of shape (rows, axes) and (prototypes, axes)
        Both about the rows' mean.
    """
    centre = rows.mean(axis=0)
    centred = rows - centre
    _, _, principal_axes = np.linalg.svd(centred, full_matrices=False)
    basis = principal_axes[:axes].T
    n_missing = max(0, MIN_AXES - basis.shape[1])
    basis = np.pad(basis, ((0, 0), (0, n_missing)))
    return centred @ basis, (prototypes - centre) @ basis


def hulls(rows: Floats, plane: Floats, labels: Ints, prototypes: Floats, owners: Ints, live: Mask) -> pd.DataFrame:
    """Outline each class in a plane, and the part of it that its live prototypes cover.

    Parameters
    ----------
    rows : array of shape (rows, dimensions)
        The rows in the space of the prototypes, where nearness is taken.
    plane : array of shape (rows, 2)
        The same rows in the plane that is drawn.
    labels : array of shape (rows,)
        Each row's class.
    prototypes : array of shape (prototypes, dimensions)
        The prototypes.
    owners, live : arrays of shape (prototypes,)
        Each prototype's class, and whether it is live.

    Returns
    -------
    DataFrame
        The corners `x` and `y` of each convex hull in their `order`, with the class as `label`, and "class" or
        "covered" as `hull`. A hull without an area is left out.
    """
    # The empty frame gives the columns their types even if there is no hull.
    outlines = [pd.DataFrame({"x": [], "y": [], "label": np.arange(0), "hull": pd.Series(dtype="str"), "order": []})]
    for label in np.unique(labels):
        in_class = labels == label
        class_points = plane[in_class]
        distances = cdist(rows[in_class], prototypes[live & (owners == label)])
        covered_points = class_points[covered_rows(distances)]
        for name, points in (("class", class_points), ("covered", covered_points)):
            if area(points) > 0:
                x, y = _closed_outline(points).T
                outlines.append(pd.DataFrame({"x": x, "y": y, "label": label, "hull": name, "order": range(len(x))}))
    return pd.concat(outlines, ignore_index=True)


def _closed_outline(points: Floats) -> Floats:
    """Return the corners of the points' convex hull in order, with the first one again at the end."""
    corners = ConvexHull(points).vertices
    return np.asarray(points[np.append(corners, corners[0])])
