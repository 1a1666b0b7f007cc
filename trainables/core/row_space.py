"""The directions in which training rows vary. A model that ignores all others explains nothing it never saw."""

import numpy as np

from analysis.arrays import Floats, Rows, blocks

# A direction with less than this share of the largest spread is rounding in the file, such as a
# printed sum of other columns.
NULL_SPREAD = 1e-5


def row_space(rows: Rows) -> tuple[Floats, Floats]:
    """Find the rows' mean and their span about it. The rows are read block by block.

    Returns
    -------
    centre : array of shape (inputs,)
        The mean row.
    basis : array of shape (inputs, directions)
        An orthonormal basis of the span, exactly 0 on constant inputs. If all rows are equal, it is the identity.
    """
    row_blocks = blocks(rows)
    first_row = rows[:1]
    centre = np.sum([rows[block].sum(axis=0) for block in row_blocks], axis=0) / len(rows)
    varying = np.any([(rows[block] != first_row).any(axis=0) for block in row_blocks], axis=0)
    if not varying.any():
        return centre, np.eye(len(centre))

    # The triangle R of a QR decomposition has the span and the spread of all the rows that went into it.
    triangle = np.empty((0, varying.sum()))
    for block in row_blocks:
        centred = (rows[block] - centre)[:, varying]
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, centred]), mode="r"))

    # Judge the rank on columns of equal spread, so that small units do not pass for rounding.
    spread = np.linalg.norm(triangle, axis=0)
    _, singular_values, directions = np.linalg.svd(triangle / spread, full_matrices=False)
    directions = directions[singular_values > NULL_SPREAD * singular_values[0]]
    basis = np.zeros((len(centre), len(directions)))
    basis[varying] = np.linalg.qr((directions * spread).T).Q
    return centre, basis
