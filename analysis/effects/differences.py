"""The table of how each feature differs between the classes."""

from collections.abc import Callable, Collection, Iterator
from enum import StrEnum
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import BLOCK_CELLS, Floats, Ints, Mask
from analysis.effects import class_tests, sizes
from analysis.effects.class_means import ClassMeans

MISS_RATE = 0.05  # of an interval
FALSE_DISCOVERY_RATE = 0.05
MAX_SKEWNESS = 1.0  # beyond it, a column may be compared by its logarithms
EFFECT = ["effect", "effect_low", "effect_high"]
FOLD_CHANGE = ["fold_change", "fold_change_low", "fold_change_high"]
COLUMNS = ["feature", "category", "direction", "against", *EFFECT, *FOLD_CHANGE, "p_value", "q_value"]
COLUMNS += ["statistic", "in_direction", "in_against", "people"]

Size: TypeAlias = Callable[[ClassMeans, ClassMeans, Floats], Floats]
# Some variables: a row for each, with its `feature`, its `category`, and the number of `choices` among which it is
# picked to stand for its feature; and their values (rows, variables).
Block: TypeAlias = tuple[pd.DataFrame, Floats]


class Statistic(StrEnum):
    """What is compared between the classes."""

    MEAN = "mean"
    GEOMETRIC_MEAN = "geometric mean"
    SHARE = "share"


# How the effect and the fold change of each are computed.
SIZES: dict[Statistic, tuple[Size, Size]] = {
    Statistic.MEAN: (sizes.standardised_difference, sizes.ratio_of_means),
    Statistic.GEOMETRIC_MEAN: (sizes.standardised_difference, sizes.ratio_of_geometric_means),
    Statistic.SHARE: (sizes.difference_of_shares, sizes.ratio_of_shares),
}


def differences(features: pd.DataFrame, labels: Ints, people: Ints, logged: Collection[str] = ()) -> pd.DataFrame:
    """Compare the class in which each feature is highest with that in which it is lowest.

    Each person counts once in each class in which they have rows, and gaps are left out. A text column is represented
    by the category whose share differs most clearly. Tests and intervals allow for that choice, and for the choice of
    two classes among more.

    Parameters
    ----------
    features : DataFrame
        Columns of numbers or of text.
    labels, people : arrays of shape (rows,)
        The number of each row's class, and of its person.
    logged : collection of str
        The columns that are compared by their logarithms. So is a skewed column that logarithms even out.

    Returns
    -------
    DataFrame
        One row a feature, in their order, with the `COLUMNS`. `direction` and `against` are class numbers, and −1 for
        a feature that cannot be compared.

    Examples
    --------
    >>> features = pd.DataFrame({"glucose": [4.0, 5, 6, 9, 10, 11]})
    >>> table = differences(features, labels=np.array([0, 0, 0, 1, 1, 1]), people=np.arange(6))
    >>> table[["feature", "direction", "effect", "fold_change"]]
       feature  direction  effect  fold_change
    0  glucose          1     5.0          2.0
    """
    parts = []
    for statistic, (variables, values) in _blocks(features, logged):
        classes = [ClassMeans.of_rows(values[labels == label], people[labels == label]) for label in np.unique(labels)]
        compared = _compare(classes, statistic, variables["choices"].to_numpy())
        if statistic is Statistic.MEAN:
            has_negatives = np.asarray((values < 0).any(axis=0))
            compared.loc[has_negatives, FOLD_CHANGE] = np.nan  # a ratio needs a scale that starts at 0
        parts.append(variables.reset_index(drop=True).join(compared))

    # Two categories mirror each other, up to rounding. Then the later one stands, such as "yes" rather than "no".
    table = pd.concat(parts, ignore_index=True)[::-1]
    clearest_first = table.sort_values("unadjusted", kind="stable", key=lambda p_values: p_values.astype(np.float32))
    table = clearest_first.drop_duplicates("feature").set_index("feature").loc[features.columns]
    table = table.reset_index(names="feature")

    was_tested = table["p_value"].notna()
    table["q_value"] = np.nan
    if was_tested.any():
        table.loc[was_tested, "q_value"] = stats.false_discovery_control(table.loc[was_tested, "p_value"])
    return table[COLUMNS].astype({"feature": "str", "category": "str", "statistic": "str"})


def _blocks(features: pd.DataFrame, logged: Collection[str]) -> Iterator[tuple[Statistic, Block]]:
    """Every variable, in blocks that share a statistic and fit the memory."""
    width = max(1, BLOCK_CELLS // len(features))
    numbers = features.select_dtypes("number")
    for start in range(0, numbers.shape[1], width):
        yield from _number_blocks(numbers.iloc[:, start : start + width], logged)
    for block in _category_blocks(features.select_dtypes(exclude="number"), width):
        yield Statistic.SHARE, block


def _number_blocks(numbers: pd.DataFrame, logged: Collection[str]) -> Iterator[tuple[Statistic, Block]]:
    values = numbers.to_numpy(float)
    variables = pd.DataFrame({"feature": numbers.columns, "category": None, "choices": 1})
    is_indicator = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    logarithms = _logarithms(values)
    is_logged = (numbers.columns.isin(logged) | _asks_for_logarithms(values, logarithms)) & ~is_indicator
    is_plain = ~is_logged & ~is_indicator
    if is_plain.any():
        yield Statistic.MEAN, (variables[is_plain], values[:, is_plain])
    if is_logged.any():
        yield Statistic.GEOMETRIC_MEAN, (variables[is_logged], logarithms[:, is_logged])
    if is_indicator.any():
        yield Statistic.SHARE, (variables[is_indicator], values[:, is_indicator])


def _logarithms(values: Floats) -> Floats:
    """As for the models, 0 counts as half the least positive value."""
    least_positive = values.min(axis=0, where=values > 0, initial=np.inf)
    floors = np.where(np.isinf(least_positive), 1, least_positive / 2)
    return np.asarray(np.log(np.maximum(values, floors)))


def _asks_for_logarithms(values: Floats, logarithms: Floats) -> Mask:
    """Whether each column has a long upper tail that logarithms even out. The classes have no say in that.

    In such a column a few large values decide the mean, so a test finds little and intervals are too narrow.
    """
    skewness = _skewness(values)
    is_evened_out = np.abs(_skewness(logarithms)) < skewness / 2
    return np.asarray((skewness > MAX_SKEWNESS) & is_evened_out & ~(values < 0).any(axis=0))


def _skewness(values: Floats) -> Floats:
    """NaN for a constant column."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        deviations = values - np.nansum(values, axis=0) / counts
        squares = np.square(deviations)
        return np.asarray(np.nansum(squares * deviations, axis=0) * np.sqrt(counts) / np.nansum(squares, axis=0) ** 1.5)


def _category_blocks(texts: pd.DataFrame, width: int) -> Iterator[Block]:
    """An indicator for each category."""
    codes = np.empty(texts.shape, np.int32)
    records = []
    for position, (name, column) in enumerate(texts.items()):
        codes[:, position], categories = pd.factorize(column, sort=True)
        choices = len(categories) if len(categories) > 2 else 1
        for code, category in enumerate(categories.tolist() or [None]):
            records.append((name, category, choices, position, code))

    variables = pd.DataFrame(records, columns=["feature", "category", "choices", "position", "code"])
    for start in range(0, len(variables), width):
        block = variables.iloc[start : start + width]
        cells = codes[:, block["position"].to_numpy()]
        yield block, np.where(cells < 0, np.nan, cells == block["code"].to_numpy())


def _compare(classes: list[ClassMeans], statistic: Statistic, choices: Ints) -> pd.DataFrame:
    """One row a variable."""
    p_values = class_tests.p_values(classes)
    was_tested = ~np.isnan(p_values)
    means = np.array([sample.mean for sample in classes])
    # Where the means are equal, the first class is set against the last.
    highest = np.where(np.isnan(means), -np.inf, means).argmax(axis=0)
    lowest = len(classes) - 1 - np.where(np.isnan(means), np.inf, means)[::-1].argmin(axis=0)

    miss_rates = MISS_RATE / (choices * class_tests.pair_counts(classes).clip(min=1))
    figures = np.full((len(EFFECT) + len(FOLD_CHANGE), len(choices)), np.nan)
    for high, low in set(zip(highest[was_tested], lowest[was_tested], strict=True)):
        chosen = np.flatnonzero(was_tested & (highest == high) & (lowest == low))
        pair = (classes[high].only(chosen), classes[low].only(chosen))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            figures[:, chosen] = np.vstack([size(*pair, miss_rates[chosen]) for size in SIZES[statistic]])
    figures[~np.isfinite(figures)] = np.nan

    if statistic is Statistic.GEOMETRIC_MEAN:
        means = np.exp(means)
    positions = np.arange(len(choices))
    return pd.DataFrame(figures.T, columns=[*EFFECT, *FOLD_CHANGE]).assign(
        direction=np.where(was_tested, highest, -1),
        against=np.where(was_tested, lowest, -1),
        unadjusted=p_values,
        p_value=(p_values * choices).clip(max=1),
        statistic=statistic.value,
        in_direction=np.where(was_tested, means[highest, positions], np.nan),
        in_against=np.where(was_tested, means[lowest, positions], np.nan),
        people=_people_with_values(classes),
    )


def _people_with_values(classes: list[ClassMeans]) -> Ints:
    """(variables,): the people behind the means, each counted once."""
    n_people = max(sample.people.max() for sample in classes) + 1
    has_value = np.zeros((n_people, classes[0].by_person.shape[1]), bool)
    for sample in classes:
        has_value[sample.people] |= ~np.isnan(sample.by_person)
    return np.asarray(has_value.sum(axis=0))
