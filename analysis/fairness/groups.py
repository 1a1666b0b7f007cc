"""Sensitive columns as named groups: bands of numbers, and intersections."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

MISSING = "(missing)"  # the group of the rows without a value
AND = " × "  # joins the names in an intersection
MAX_LEVELS = 10  # a column with more different numbers is a measurement
QUARTILES = [0.25, 0.5, 0.75]


def groups(column: pd.Series, like: pd.Series | None = None) -> pd.Categorical:
    """Put each row into a named group. A measurement such as age is cut at its quartiles.

    Parameters
    ----------
    column : Series
        Text, numbers or categories.
    like : Series, optional
        Other rows of the same column. Numbers are then cut where those are, so that both have the same groups.

    Returns
    -------
    Categorical
        Each row's group. The groups are in their natural order, and none is empty.

    Examples
    --------
    >>> groups(pd.Series([10, 2, np.nan])).categories.tolist()
    ['2', '10', '(missing)']
    >>> groups(pd.Series(range(1, 21))).categories.tolist()
    ['1 to 5', '6 to 10', '11 to 15', '16 to 20']
    >>> groups(pd.Series([7, 30]), like=pd.Series(range(1, 21))).tolist()
    ['6 to 10', '16 to 20']
    """
    if like is None:
        like = column
    if isinstance(column.dtype, pd.CategoricalDtype):
        named = pd.Categorical(column)
    elif not pd.api.types.is_numeric_dtype(column):
        named = pd.Categorical(column.map(_with_plain_spaces, na_action="ignore"))
    elif like.nunique() > MAX_LEVELS:
        named = _quartile_groups(column, like)
    else:
        named = pd.Categorical(column).rename_categories(_number_text)

    if named.isna().any():
        with_missing = list(dict.fromkeys([*named.categories, MISSING]))
        named = named.set_categories(with_missing).fillna(MISSING)
    return named.remove_unused_categories()


def banded(column: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """Cut a column of numbers into named bands.

    Parameters
    ----------
    column : Series
        The numbers.
    cuts : sequence of float
        The rising values at each of which a new band starts.

    Returns
    -------
    Series
        Each row's band, as a category.

    Examples
    --------
    >>> banded(pd.Series([17, 18, 65]), [18, 65]).tolist()
    ['under 18', '18 to under 65', '65 or more']
    """
    cut_texts = [_number_text(cut) for cut in cuts]
    inner_names = [f"{start} to under {end}" for start, end in itertools.pairwise(cut_texts)]
    names = [f"under {cut_texts[0]}", *inner_names, f"{cut_texts[-1]} or more"]
    return pd.cut(column, [-np.inf, *cuts, np.inf], right=False, labels=names)


def attributes(sensitive: pd.DataFrame, like: pd.DataFrame | None = None) -> dict[str, pd.Categorical]:
    """Group the rows by each sensitive column, by each two columns, and by all together.

    Parameters
    ----------
    sensitive : DataFrame
        The sensitive columns.
    like : DataFrame, optional
        Other rows of the same columns, as in `groups`.

    Returns
    -------
    dict of str to Categorical
        Each row's group, by the name of the column or of the intersection.

    Examples
    --------
    >>> found = attributes(pd.DataFrame({"sex": ["f", "m"], "site": [1, 2]}))
    >>> found["sex × site"].tolist()
    ['f × 1', 'm × 2']
    """
    if like is None:
        like = sensitive
    by_column = {name: groups(sensitive[name], like[name]) for name in sensitive.columns}
    combinations: list[tuple[str, ...]] = list(itertools.combinations(by_column, 2))
    if len(by_column) > 2:
        combinations.append(tuple(by_column))

    found = dict(by_column)
    for names in combinations:
        found[AND.join(names)] = _intersection([by_column[name] for name in names])
    return found


def _quartile_groups(column: pd.Series, like: pd.Series) -> pd.Categorical:
    """Cut numbers at the quartiles of `like`, and name each band for the least and the greatest of those in it."""
    quartiles = like.quantile(QUARTILES).to_numpy()

    def bands_of(numbers: pd.Series) -> pd.Series:
        band_numbers = np.searchsorted(quartiles, numbers.to_numpy())
        return pd.Series(band_numbers, numbers.index).where(numbers.notna())

    names = {}
    for numbers in (column, like):  # the column's own values name only a band in which `like` has none
        for band, values in numbers.groupby(bands_of(numbers)):
            ends = np.unique([values.min(), values.max()])
            names[band] = " to ".join(_number_text(end) for end in ends)
    return pd.Categorical(bands_of(column)).rename_categories(names)


def _intersection(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    """Return each row's combination of groups. The combinations are ordered by the first part, then the next."""
    codes = np.stack([part.codes for part in parts], axis=1)
    combinations, combination_of_row = np.unique(codes, axis=0, return_inverse=True)
    names = []
    for combination in combinations:
        part_names = [part.categories[code] for part, code in zip(parts, combination, strict=True)]
        names.append(AND.join(part_names))
    name_array = np.array(names)
    return pd.Categorical(name_array[combination_of_row], categories=pd.unique(name_array))


def _with_plain_spaces(name: str) -> str:
    return " ".join(name.split())


def _number_text(value: float) -> str:
    """Write a number with all its digits, but without the noise of binary fractions."""
    return f"{value:.15g}"
