"""The plane of a class's two leading principal components, found from the smaller of the rows' two Gram matrices."""

import numpy as np
from scipy.linalg import eigh

from analysis.arrays import Floats


def principal_plane(centred: Floats) -> Floats:
    """Return the coordinates of centred rows in their plane, as (rows, 2); or (rows, 1) for one row or one input."""
    n_rows, n_inputs = centred.shape
    if n_rows > n_inputs:
        axes = _two_leading_eigenvectors(centred.T @ centred)
        return np.asarray(centred @ axes)

    unit_components = _two_leading_eigenvectors(centred @ centred.T)
    # The lengths come from the rows themselves: an eigenvalue's root would turn rounding into a width.
    lengths = np.linalg.norm(centred.T @ unit_components, axis=0)
    return np.asarray(unit_components * lengths)


def principal_axes(centred: Floats) -> Floats:
    """Return the plane's orthonormal axes, as (2, inputs); or (1, inputs) for one row or one input."""
    n_rows, n_inputs = centred.shape
    if n_rows > n_inputs:
        return _two_leading_eigenvectors(centred.T @ centred).T

    unit_components = _two_leading_eigenvectors(centred @ centred.T)
    # Where the rows lie on a line, the lesser direction is rounding. This makes it orthogonal to the line.
    _, _, axes = np.linalg.svd(unit_components.T @ centred, full_matrices=False)
    return np.asarray(axes)


def _two_leading_eigenvectors(gram: Floats) -> Floats:
    last = len(gram) - 1
    _, eigenvectors = eigh(gram, subset_by_index=(max(0, last - 1), last))
    return np.asarray(eigenvectors)
