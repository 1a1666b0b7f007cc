"""Sensitive columns as named groups: bands of numbers, and intersections."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

MISSING, AND = "(missing)", " × "
MAX_LEVELS = 10


def groups(column: pd.Series) -> pd.Categorical:
    """Each row's group, with the groups in their natural order. A measurement such as age is cut at its quartiles."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        named = pd.Categorical(column)
    elif not pd.api.types.is_numeric_dtype(column):
        named = pd.Categorical(column.map(lambda name: " ".join(name.split()), na_action="ignore"))
    elif column.nunique() > MAX_LEVELS:
        band = np.searchsorted(column.quantile([0.25, 0.5, 0.75]).to_numpy(), column.to_numpy())
        bands = pd.Series(band, column.index).where(column.notna())
        ends = {band: np.unique([own.min(), own.max()]) for band, own in column.groupby(bands)}
        named = pd.Categorical(bands).rename_categories(lambda band: " to ".join(map(_number, ends[band])))
    else:
        named = pd.Categorical(column).rename_categories(_number)
    if named.isna().any():
        named = named.set_categories(list(dict.fromkeys([*named.categories, MISSING]))).fillna(MISSING)
    return named.remove_unused_categories()


def banded(column: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """The column in bands, each of which starts at one of the rising `cuts`."""
    ends = [_number(cut) for cut in cuts]
    names = [f"under {ends[0]}", *(f"{a} to under {b}" for a, b in itertools.pairwise(ends)), f"{ends[-1]} or more"]
    return pd.cut(column, [-np.inf, *cuts, np.inf], right=False, labels=names)


def attributes(sensitive: pd.DataFrame) -> dict[str, pd.Categorical]:
    """The groups of each column, of each two columns, and of all together."""
    columns = {str(name): groups(column) for name, column in sensitive.items()}
    crossed = dict.fromkeys([*itertools.combinations(columns, 2), *([tuple(columns)] if len(columns) > 2 else [])])
    return columns | {AND.join(names): _crossed([columns[name] for name in names]) for names in crossed}


def _crossed(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    found, position = np.unique(np.stack([part.codes for part in parts], axis=1), axis=0, return_inverse=True)
    names = np.array([AND.join(part.categories[code] for part, code in zip(parts, own, strict=True)) for own in found])
    return pd.Categorical(names[position], categories=pd.unique(names))


def _number(value: float) -> str:
    return f"{value:.15g}"
