"""Find the values of a column that do not belong with the rest, and tell their likely cause.

A value is not wild for being large: concentrations have long tails. It is wild if a wide, empty stretch parts it from
the others, on the scale of logarithms too. benchmarks/wild_values.py measures how often these rules are wrong.
"""

import math
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from analysis.arrays import Floats
from study.readers.tables.cells import FEW_VALUES

MIN_VALUES = 10  # of the rest, for them to tell what is usual
MAX_FAMILY = 4  # codes at one end of a column
MAX_GROUPS = 8  # of wild values in one column
N_STRETCHES = 3  # the widest that are tried in each half of a column
USUAL_COLUMNS = 20  # a wider table has more chances of a false alarm, so it needs wider stretches
WIDE_TABLE = 200

# How wide the empty stretch must be.
MIN_LOG_DEVIATIONS = 3.0  # in standard deviations of the rest's logarithms
MIN_RANGES = 2.0  # and in widths of the rest's range
MIN_SIGNED_RANGES = 6.0  # where there are no logarithms
MIN_DEVIATIONS_TO_ZERO = 2.5  # downwards, where positive values leave no room for several ranges
MIN_RATIO_DOWNWARDS = 5  # of the least usual value to the wild ones, if the stretch is that wide
MIN_RATIO_TO_TINY = 50  # if it is not
MIN_RATIO_OF_CROWDS = 300  # of two groups' medians, for one standard deviation to be enough
MIN_RATIO_AMONG_FEW = 8  # where the rest has only a few different values
MIN_BREAK = 3  # between small negative codes and the other values, in their units
MIN_CODE_SHARE = 0.08  # of the code itself
MIN_CODE_RANGES = 0.25  # for a code that occurs several times; a single one needs a whole range

MAX_STRAY_SHARE = 0.1  # of the usual values; more wild ones are a crowd
MIN_CROWD = 4
SPREADSHEET_DAYS = (25_569, 54_789)  # its numbers for 1970 and 2050
USUAL_NEGATIVE_CODES = (-1, -9)
_CODE = re.compile(r"9*[789]|9+\.9+|-?(8{2,}|7{2,}|6{3,})|-9*[0-9]|-9+\.9+|-66|-1000+")


class Cause(Enum):
    """Why values may lie apart."""

    CODE = auto()  # they stand for a gap
    DATE = auto()  # a spreadsheet made a date of them
    SLIP = auto()  # a decimal or thousands mark is out of place
    UNIT = auto()  # they were measured in another unit
    UNKNOWN = auto()


@dataclass(frozen=True)
class WildGroup:
    """The values of a column from `low` to `high`, where the usual ones lie from `usual_low` to `usual_high`.

    `factor` would bring them among the usual ones, for the causes SLIP and UNIT.
    """

    cause: Cause
    low: float
    high: float
    usual_low: float = math.nan
    usual_high: float = math.nan
    factor: float | None = None


def find_wild_values(values: Floats, n_columns: int = 1) -> list[WildGroup]:
    """Find a column's groups of wild values.

    Parameters
    ----------
    values : (rows,) float array
        NaN is a gap.
    n_columns : int, optional
        How many columns of the table are searched.

    Returns
    -------
    list of WildGroup

    Examples
    --------
    >>> potassium = np.append(np.linspace(3.2, 5.3, 30), [4726, -999])
    >>> [(group.cause.name, group.low, group.factor) for group in find_wild_values(potassium)]
    [('CODE', -999.0, None), ('SLIP', 4726.0, 0.001)]
    """
    rest = np.sort(values[~np.isnan(values)])
    apart: list[tuple[Floats, bool]] = []
    while len(apart) < MAX_GROUPS and len(rest) > MIN_VALUES and rest[0] < rest[-1]:
        split = _split_off_codes(rest, n_columns)
        is_code = split is not None
        split = split or _split_off_far_values(rest, n_columns) or _split_off_zeros(rest, n_columns)
        if split is None:
            break
        wild, rest = split
        parts = [wild[wild == code] for code in np.unique(wild)] if is_code else [wild]
        apart += [(part, is_code) for part in parts]
    groups = [_explained(wild, rest, is_code) for wild, is_code in apart]
    return [replace(group, usual_low=float(rest[0]), usual_high=float(rest[-1])) for group in groups]


def _strictness(n_values: int, n_columns: int) -> float:
    """A factor on the stretches. Few values tell their spread only roughly."""
    return (1 + 6 / n_values) * (1 + 0.15 * math.log(max(1, n_columns / USUAL_COLUMNS)))


def _deviation(ordered: Floats) -> float:
    """A standard deviation that a few wild values do not move. It is the larger of two, for the sake of long tails."""
    last = len(ordered) - 1
    quartiles = ordered[round(0.75 * last)] - ordered[round(0.25 * last)]
    tails = ordered[math.floor(0.95 * last)] - ordered[math.ceil(0.05 * last)]
    return float(max(quartiles / 1.35, tails / 3.29))


def _count_distinct(ordered: Floats) -> int:
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def _is_code(value: float) -> bool:
    return _CODE.fullmatch(f"{value:.15g}") is not None


def _split_off_codes(ordered: Floats, n_columns: int) -> tuple[Floats, Floats] | None:
    """The codes at either end, and the other values. They come in families, such as 8 and 9, or −1, −2 and −3."""
    n_negative = int(np.searchsorted(ordered, 0))
    negative = ordered[:n_negative]
    if n_negative and _count_distinct(negative) <= MAX_FAMILY and all(map(_is_code, np.unique(negative))):
        if _are_negative_codes(negative, ordered[n_negative:]):
            return negative, ordered[n_negative:]
    elif ordered[0] < -10 and _is_code(ordered[0]):
        n_codes = int(np.searchsorted(ordered, ordered[0], side="right"))
        usual = ordered[n_codes:]
        if len(usual) >= MIN_VALUES and _stands_apart(
            ordered[:n_codes], usual[0] - ordered[0], 4 * _deviation(usual), n_columns
        ):
            return ordered[:n_codes], usual

    # The largest family first, since 9 does not stand apart from 8.
    cuts = [len(ordered)]
    while len(cuts) <= MAX_FAMILY and cuts[-1] > 0 and ordered[cuts[-1] - 1] > 0 and _is_code(ordered[cuts[-1] - 1]):
        cuts.append(int(np.searchsorted(ordered, ordered[cuts[-1] - 1])))
    for cut in reversed(cuts[1:]):
        codes = ordered[cut:]
        usual = ordered[:cut]
        if len(usual) >= MIN_VALUES:
            width = 2 * (usual[-1] - usual[len(usual) // 2]) or usual[-1] - usual[0]
            if _stands_apart(codes, codes[0] - usual[-1], min(width, usual[-1] - usual[0]), n_columns):
                return codes, usual
    return None


def _are_negative_codes(negative: Floats, usual: Floats) -> bool:
    """Whether a few different negative values are codes, in a column that has no other negative one."""
    if len(usual) < MIN_VALUES:
        return False
    if negative[-1] < -10:
        return True
    if usual[0] == usual[-1] or (negative[0] == -1 and usual[0] == 0 and _count_distinct(usual) == 2):
        return False  # the signs −1 and 1, perhaps with 0
    # Signed whole numbers run on through 0 with hardly a break. A tail reaches a rare code, such as −4, by chance.
    stretch = usual[0] - negative[-1]
    n_deviations = 1 if negative[-1] in USUAL_NEGATIVE_CODES else 3
    if stretch > max(MIN_BREAK, n_deviations * _deviation(usual)):
        return True
    has_fractions = bool((usual % 1).any())
    is_piled_up = len(negative) > max(2, np.sum(usual == 0)) and negative[0] == negative[-1]
    return bool(len(negative) > 1 and (has_fractions or is_piled_up))


def _stands_apart(codes: Floats, stretch: float, width: float, n_columns: int) -> bool:
    """Whether the `stretch` between codes and the other values is wide enough, beside the `width` of those."""
    size = float(np.abs(codes).min())
    if width == 0:
        return size > 10  # two values, such as 1 and 9, are two categories
    if stretch <= max(2, MIN_CODE_SHARE * size):
        return False  # as 99 is among oxygen saturations
    # A long tail reaches a small code by chance, though hardly ever several times.
    needed = 2 if n_columns <= WIDE_TABLE else 4
    if size < 10:
        is_nine = size == 9
        return len(codes) >= needed and stretch >= (width / 2 if is_nine else width) and codes[-1] >= 9
    if len(codes) >= needed:
        return stretch > MIN_CODE_RANGES * width
    if size < 100:
        return n_columns <= WIDE_TABLE and stretch > MIN_RANGES * width
    return stretch > width


def _split_off_far_values(ordered: Floats, n_columns: int) -> tuple[Floats, Floats] | None:
    """The smaller part on one side of a column's wide empty stretch, if it has one; and the others."""
    n_negative = int(np.searchsorted(ordered, 0))
    if n_negative:
        split = _split_signed(ordered, n_negative, n_columns)
        if split is not None or n_negative > MAX_STRAY_SHARE * len(ordered):
            return split
    positive = ordered[np.searchsorted(ordered, 0, side="right") :]
    if len(positive) <= MIN_VALUES:
        return None

    logarithms = np.log(positive)
    stretches = np.diff(logarithms)
    # The widest stretch may lie among values close to 0, where it means nothing. So each half is searched alone.
    middle = len(stretches) // 2
    upper = middle + 1 + np.argsort(-stretches[middle:])[:N_STRETCHES]
    lower = 1 + np.argsort(-stretches[:middle])[:N_STRETCHES]
    quartile_width = min(np.diff(logarithms[np.arange(4) * len(logarithms) // 4]))
    # From the inside outwards, since beyond one slip there may be a larger one.
    for cut in (*np.sort(upper).tolist(), *np.sort(lower)[::-1].tolist()):
        if stretches[cut - 1] <= quartile_width:
            continue  # the usual answer, found quickly
        is_above = cut >= len(positive) / 2
        usual = slice(0, cut) if is_above else slice(cut, None)
        wild = positive[cut:] if is_above else positive[:cut]
        if _logarithms_lie_apart(np.log(wild), logarithms[usual], n_columns) and _is_far(
            wild, positive[usual], n_columns
        ):
            return wild, ordered[(ordered < wild[0]) | (ordered > wild[-1])]
    return None


def _is_crowd(wild: Floats, usual: Floats) -> bool:
    """Whether the wild values are too many to be slips, and so have a unit of their own or are another population."""
    return len(wild) >= max(MIN_CROWD, MAX_STRAY_SHARE * len(usual))


def _logarithms_lie_apart(wild: Floats, usual: Floats, n_columns: int) -> bool:
    is_above = wild[0] > usual[-1]
    nearest, edge = (wild[0], usual[-1]) if is_above else (wild[-1], usual[0])
    stretch = abs(nearest - edge) / _strictness(len(usual), n_columns)
    median = usual[len(usual) // 2]
    # An empty stretch is far rarer between two crowds than at the end of a tail.
    if _is_crowd(wild, usual) and abs(wild[len(wild) // 2] - median) > math.log(MIN_RATIO_OF_CROWDS):
        return bool(stretch > _deviation(usual))
    return bool(stretch > abs(edge - median) and stretch > MIN_LOG_DEVIATIONS * _deviation(usual))


def _is_far(wild: Floats, usual: Floats, n_columns: int) -> bool:
    """Whether positive values whose logarithms lie apart do so in their own units too."""
    if len(usual) < MIN_VALUES:
        return False
    is_above = wild[0] > usual[-1]
    nearest, edge = (wild[0], usual[-1]) if is_above else (wild[-1], usual[0])
    stretch = abs(nearest - edge)
    ratio = max(nearest / edge, edge / nearest)
    strictness = _strictness(len(usual), n_columns)
    if _count_distinct(usual) <= FEW_VALUES:
        is_stray = len(wild) <= MAX_STRAY_SHARE * len(usual)
        return bool(is_stray and usual[0] < usual[-1] and ratio > MIN_RATIO_AMONG_FEW * strictness**3)

    median = usual[len(usual) // 2]
    width = usual[-1] - usual[0] if is_above else 2 * (median - edge)
    if stretch > MIN_RANGES * strictness * width:
        return True
    if is_above or (edge < median / 10 and not _is_crowd(wild, usual)):
        return False  # the usual values come close to 0 themselves
    is_clear_of_zero = stretch > MIN_DEVIATIONS_TO_ZERO * strictness * _deviation(usual)
    if is_clear_of_zero or _is_crowd(wild, usual):
        return bool(ratio > MIN_RATIO_DOWNWARDS)
    return bool(ratio > MIN_RATIO_TO_TINY * strictness**3)


def _split_signed(ordered: Floats, n_negative: int, n_columns: int) -> tuple[Floats, Floats] | None:
    cut = 1 + int(np.diff(ordered).argmax())
    stretch = ordered[cut] - ordered[cut - 1]
    wild, usual = sorted((ordered[:cut], ordered[cut:]), key=len)
    if len(usual) < MIN_VALUES or _count_distinct(usual) <= FEW_VALUES:
        return None
    strictness = _strictness(len(usual), n_columns)
    is_wrong_sign = cut == n_negative <= MAX_STRAY_SHARE * len(ordered)
    if is_wrong_sign and stretch > 2 * MIN_DEVIATIONS_TO_ZERO * strictness * _deviation(usual):
        return wild, usual
    if stretch > MIN_SIGNED_RANGES * strictness**2 * (usual[-1] - usual[0]):
        return wild, usual
    return None


def _split_off_zeros(ordered: Floats, n_columns: int) -> tuple[Floats, Floats] | None:
    """Zeros among values that stay clear of 0, such as a blood pressure's."""
    if ordered[0] != 0:
        return None
    n_zeros = int(np.searchsorted(ordered, 0, side="right"))
    usual = ordered[n_zeros:]
    if len(usual) < max(MIN_VALUES, n_zeros) or _count_distinct(usual) <= FEW_VALUES:
        return None
    if usual[0] > 0.8 * MIN_DEVIATIONS_TO_ZERO * _strictness(len(usual), n_columns) * _deviation(usual):
        return ordered[:n_zeros], usual
    return None


def _explained(wild: Floats, usual: Floats, is_code: bool) -> WildGroup:
    low = float(wild[0])
    high = float(wild[-1])
    if is_code or (low == high and (low == 0 or (abs(low) > 10 and _is_code(low)))):
        return WildGroup(Cause.CODE, low, high)
    factor = _power_of_ten(wild, usual)
    first_day, last_day = SPREADSHEET_DAYS
    are_days = first_day <= low and high <= last_day and not (wild % 1).any() and (wild % 100).any()
    is_stray = not _is_crowd(wild, usual)
    if are_days and is_stray and usual[-1] < first_day / 100:
        return WildGroup(Cause.DATE, low, high, factor=factor)
    if is_stray:
        return WildGroup(Cause.UNKNOWN if factor is None else Cause.SLIP, low, high, factor=factor)
    if low == high:
        return WildGroup(Cause.CODE, low, high)  # one value, many times over
    return WildGroup(Cause.UNIT, low, high, factor=factor)


def _power_of_ten(wild: Floats, usual: Floats) -> float | None:
    """The power of ten that brings the wild values among the usual ones, if there is one."""
    typical = np.median(np.abs(usual))
    wild_typical = np.median(np.abs(wild))
    if typical == 0 or wild_typical == 0 or usual[0] < 0 < usual[-1]:
        return None  # among values around 0, any small factor would fit
    exponent = round(math.log10(typical / wild_typical))
    factor = float(f"1e{exponent}")
    margin = (usual[-1] - usual[0]) / 4
    fits = usual[0] - margin <= wild[0] * factor and wild[-1] * factor <= usual[-1] + margin
    # Many values must also agree in their median, or glucose in mmol/L would pass for a tenth of that in mg/dL.
    agrees = len(wild) < MIN_VALUES or 2 / 3 < wild_typical * factor / typical < 3 / 2
    return factor if exponent and fits and agrees else None
