"""Find the features that give the class away, as a treatment gives away the diagnosis."""

import itertools

import numpy as np
import pandas as pd

# With fewer rows than these, a pattern may be luck.
MIN_SEPARATED_ROWS = 15  # in each of two classes
MIN_MARKED_ROWS = 5  # in a class that one value marks
MIN_ROWS_PER_VALUE = 2  # on average
MIN_ROWS_PER_COMBINATION = 5  # on average


def find_leaks(features: pd.DataFrame, n_distinct: pd.Series, labels: pd.Series) -> list[str]:
    """Name the features whose size, values or gaps fix the class or mark one class, or text features that jointly do.

    `n_distinct` is each feature's number of values, with a gap as one of them, and `labels` each row's class number.
    """
    values_repeat = n_distinct <= len(labels) / MIN_ROWS_PER_VALUE
    repeating = features.loc[:, values_repeat]
    # Values that hardly repeat would fix any class. Of such a feature, only where it has gaps can tell.
    gaps = features.loc[:, ~values_repeat].isna()
    gaps = gaps.loc[:, gaps.any()]

    leaks = _separating(features.select_dtypes("number"), labels)
    for name, column in (*repeating.items(), *gaps.items()):
        if _values_give_class_away(column, labels):
            leaks.append(str(name))
    if leaks:
        return list(dict.fromkeys(leaks))

    text: pd.DataFrame = repeating.select_dtypes("str")
    if not text.empty and _jointly_fix_class(text, labels):
        return list(text.columns)
    return []


def _separating(numbers: pd.DataFrame, labels: pd.Series) -> list[str]:
    """The columns of numbers in which no two classes overlap."""
    second_largest_class = np.sort(np.bincount(labels))[-2]
    if second_largest_class < MIN_SEPARATED_ROWS:
        return []
    by_class = numbers.groupby(labels)
    lows = np.sort(by_class.min().to_numpy(), axis=0)  # (classes, columns)
    highs = np.sort(by_class.max().to_numpy(), axis=0)
    separates = (highs[:-1] < lows[1:]).all(axis=0)
    return list(itertools.compress(numbers.columns, np.ravel(separates)))


def _values_give_class_away(column: pd.Series, labels: pd.Series) -> bool:
    """Whether each value occurs in one class only, or one value marks all the rows of a class and no others."""
    codes, _ = pd.factorize(column, use_na_sentinel=False)
    n_classes = labels.max() + 1
    pairs = codes * n_classes + labels.to_numpy()
    counts = np.bincount(pairs, minlength=(codes.max() + 1) * n_classes).reshape(-1, n_classes)  # (values, classes)
    only_in_class = counts == counts.sum(axis=1, keepdims=True)
    in_whole_class = counts == counts.sum(axis=0)

    fixes_class = only_in_class.any(axis=1).all()
    marks_a_class = (only_in_class & in_whole_class & (counts >= MIN_MARKED_ROWS)).any()
    return bool(fixes_class or marks_a_class)


def _jointly_fix_class(text: pd.DataFrame, labels: pd.Series) -> bool:
    """Whether the combinations of these columns' values repeat, and each occurs in one class only."""
    combinations = pd.util.hash_pandas_object(text, index=False)
    classes_by_combination = labels.groupby(combinations).nunique()
    combinations_repeat = len(classes_by_combination) <= len(labels) / MIN_ROWS_PER_COMBINATION
    return bool(combinations_repeat and classes_by_combination.max() == 1)
