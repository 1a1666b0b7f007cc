"""Two checks of heat maps. Would another sample draw the same map? And does its hottest part matter to the model?"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.stats import rankdata

from analysis.arrays import Floats, Mask

MIN_FAITHFUL = 0.8  # the least share with which maps pass; `selection.MIN_MAP_HALVES` is the other check's
MIN_IMAGES = 20

HIDDEN_SHARE = 0.2
BLUR_SHARE = 0.1  # the blur's standard deviation, as a share of the image's longer side
N_PLACEMENTS = 20  # tried for the shape that is hidden elsewhere
MAX_GRID = 16  # a map with more values a side than this is checked in cells
PIXEL_GRID = 8


def in_cells(maps: Floats) -> Floats:
    """Maps (images, height, width) as they are checked. Single pixels are too noisy, so those are averaged in cells."""
    _, height, width = maps.shape
    if max(height, width) <= MAX_GRID:
        return maps
    for axis, size in ((1, height), (2, width)):
        starts = np.unique(np.arange(PIXEL_GRID) * size // PIXEL_GRID)
        sizes = np.expand_dims(np.diff(starts, append=size), [other for other in range(3) if other != axis])
        maps = np.add.reduceat(maps, starts, axis=axis) / sizes
    return maps


def agreement(first: Floats, second: Floats) -> Floats:
    """Spearman's correlation between two maps of each image. A flat map shows nothing, so it agrees at 0.

    Examples
    --------
    >>> ramp = np.arange(4.0).reshape(1, 2, 2)
    >>> agreement(ramp, ramp**3).round(9).tolist(), agreement(ramp, 0 * ramp).tolist()
    ([1.0], [0.0])
    """
    ours, theirs = (_centred_ranks(in_cells(maps)) for maps in (first, second))
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return np.asarray(np.divide((ours * theirs).sum(axis=1), lengths, out=np.zeros(len(ours)), where=lengths > 0))


def _centred_ranks(maps: Floats) -> Floats:
    ranks = rankdata(maps.reshape(len(maps), -1), axis=1)
    return np.asarray(ranks - ranks.mean(axis=1, keepdims=True))


def hottest_part(heat: Floats, rng: np.random.Generator) -> Mask:
    """The cells with the highest fifth of one map's values. Ties are broken at random."""
    n_hidden = max(1, round(HIDDEN_SHARE * heat.size))
    hottest_first = np.lexsort((rng.random(heat.size), -heat.ravel()))
    return np.isin(np.arange(heat.size), hottest_first[:n_hidden]).reshape(heat.shape)


def elsewhere(part: Mask, rng: np.random.Generator) -> Mask:
    """The same shape, moved around the image's edges to the one of several random places that overlaps it least."""
    shifts = rng.integers(part.shape, size=(N_PLACEMENTS, 2))
    placements = [np.roll(part, shift, axis=(0, 1)) for shift in shifts]
    return min(placements, key=lambda placement: int((placement & part).sum()))


def blurred(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """An image (height, width, channels) with its colours, but without its details."""
    deviation = BLUR_SHARE * max(image.shape[:2])
    return np.asarray(
        gaussian_filter(image.astype(np.float32), (deviation, deviation, 0), truncate=3).round(), np.uint8
    )


def with_part_hidden(image: NDArray[np.uint8], blur: NDArray[np.uint8], part: Mask) -> NDArray[np.uint8]:
    """The image with its `blur` in those cells of a grid that covers it."""
    height, width, _ = image.shape
    cell_rows = np.arange(height) * part.shape[0] // height
    cell_columns = np.arange(width) * part.shape[1] // width
    return np.where(part[np.ix_(cell_rows, cell_columns)][..., None], blur, image)


def faithful_share(hottest_drops: Floats, other_drops: Floats) -> float:
    """The share of the images whose margin falls further without the hottest part. A tie counts half, as in chance."""
    return float(np.mean((np.sign(hottest_drops - other_drops) + 1) / 2))
