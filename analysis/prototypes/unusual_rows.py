"""The limits beyond which a new row is unlike the rows of a study. They catch gross faults, such as another unit."""

import numpy as np

from analysis.arrays import Floats, Mask

# A limit lies beyond an end of the range by this many times that end's distance from the median; a long tail gets more.
REACH = 2.0
MIN_REACH = 0.5  # in widths of the range
MAX_REACH = 10.0
# In a column of positive numbers, a value is far too low at this share of the least, or less if the least is small.
MAX_SHARE_OF_LEAST = 0.25
# A column stays clear of 0 if its least value is at least this share of its median.
CLEAR_OF_ZERO = 0.25
DISTANCE_QUANTILE = 0.99
DISTANCE_FACTOR = 2.0


def far_outside(values: Floats, least: Floats, median: Floats, greatest: Floats) -> Mask:
    """Find the values that lie far outside the range of their column in a study.

    Parameters
    ----------
    values : array of shape (rows, columns)
        NaN is a gap, and is never outside.
    least, median, greatest : arrays of shape (columns,)
        Those of the study's rows.

    Returns
    -------
    array of shape (rows, columns)
        Always False in a column that was constant, since models ignore it.

    Examples
    --------
    >>> counts = np.array([[7.2], [2500], [14_000], [60_000]])
    >>> far_outside(counts, np.array([3000]), np.array([7000]), np.array([10_000]))[:, 0].tolist()
    [True, False, False, True]
    """
    below = median - least
    above = greatest - median
    is_outside = (values < least - _reach(below, above)) | (values > greatest + _reach(above, below))

    # A value in a larger unit is close to 0, which may be only a little under the range. So its ratio counts too.
    is_positive = least > 0
    least_to_median = np.divide(least, median, out=np.zeros(len(least)), where=is_positive)
    is_tiny = values < least * np.minimum(least_to_median**2, MAX_SHARE_OF_LEAST)
    may_be_zero = least_to_median < CLEAR_OF_ZERO  # as under a limit of detection
    is_outside |= is_positive & is_tiny & ~(may_be_zero & (values <= 0))
    return np.asarray(is_outside & (greatest > least))


def _reach(tail: Floats, other_tail: Floats) -> Floats:
    """How far beyond one end of the range a value may lie. A tail is the distance from the median to an end."""
    width = tail + other_tail
    lopsidedness = np.divide(tail, other_tail, out=np.full(len(tail), MAX_REACH), where=other_tail > 0)
    return np.asarray(np.clip(REACH * tail * lopsidedness.clip(min=1), MIN_REACH * width, MAX_REACH * width))


def distance_limit(held_out_distances: Floats) -> float:
    """Return the distance beyond which a row is far from every prototype, from held-out rows' least distances.

    Training rows would not do: a model draws its prototypes and its metric towards them.
    """
    return DISTANCE_FACTOR * float(np.quantile(held_out_distances, DISTANCE_QUANTILE))
