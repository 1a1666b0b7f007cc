"""The directions in which training rows vary. A model that ignores all others explains nothing it never saw."""

import numpy as np

from analysis.arrays import Floats, Rows, blocks

# A direction with less than this share of the largest spread is rounding in the file, such as a
# printed sum of other columns.
NULL_SPREAD = 1e-5


def row_space(rows: Rows) -> tuple[Floats, Floats]:
    """The rows' mean, and an orthonormal basis (inputs, r) of their span about it, exactly 0 on constant inputs."""
    first, parts = rows[:1], blocks(rows)
    centre = np.sum([rows[part].sum(axis=0) for part in parts], axis=0) / len(rows)
    varying = np.any([(rows[part] != first).any(axis=0) for part in parts], axis=0)
    if not varying.any():
        return centre, np.eye(len(centre))
    triangle = np.empty((0, varying.sum()))
    for part in parts:
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, (rows[part] - centre)[:, varying]]), mode="r"))
    # Judge the rank on columns of equal spread, so that small units do not pass for rounding.
    spread = np.linalg.norm(triangle, axis=0)
    _, singular, directions = np.linalg.svd(triangle / spread, full_matrices=False)
    directions = directions[singular > NULL_SPREAD * singular[0]]
    basis = np.zeros((len(centre), len(directions)))
    basis[varying] = np.linalg.qr((directions * spread).T).Q
    return centre, basis
