"""Held-out accuracy by sensitive group, and whether the gap between groups exceeds chance."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints

COLUMNS = ["attribute", "group", "people", "accuracy", "gap", "p_value", "p_holm"]
SHUFFLES = 1999
MOST_LEVELS = 10


def accuracy_gaps(correct: Floats, people: Ints, sensitive: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One row a group, for each sensitive column and for the intersection of all.

    `correct` is each row's share of correct held-out predictions. Each person counts once in a group.
    `gap` is the attribute's highest accuracy less its lowest, and `p_value` tests it by shuffling the groups
    among people; `p_holm` adjusts for the number of attributes.
    """
    attributes = {str(name): group_names(column) for name, column in sensitive.reset_index(drop=True).items()}
    if len(attributes) > 1:
        attributes[" × ".join(attributes)] = pd.concat(attributes, axis=1).agg(" × ".join, axis=1)
    if not attributes:
        return pd.DataFrame(columns=COLUMNS)
    tables = []
    for name, levels in attributes.items():
        by_person = pd.Series(correct).groupby([levels, pd.Series(people)]).mean()
        codes, groups = pd.factorize(by_person.index.get_level_values(0))
        values, counts = by_person.to_numpy(), np.bincount(codes)
        accuracy = np.bincount(codes, values) / counts
        gap = p_value = np.nan
        if len(groups) > 1:
            gap = float(np.ptp(accuracy))
            chance = np.array([np.ptp(np.bincount(rng.permutation(codes), values) / counts) for _ in range(SHUFFLES)])
            p_value = (1 + (chance >= gap - 1e-12).sum()) / (1 + SHUFFLES)
        tables.append(pd.DataFrame(dict(zip(COLUMNS, (name, groups, counts, accuracy, gap, p_value), strict=False))))
    table = pd.concat(tables, ignore_index=True)
    ordered = table.groupby("attribute")["p_value"].first().dropna().sort_values()
    holm = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return table.assign(p_holm=table["attribute"].map(holm))


def group_names(column: pd.Series) -> pd.Series:
    """Group names. A measurement such as age is cut at its quartiles."""
    if not pd.api.types.is_numeric_dtype(column):
        return column.astype("str").fillna("(missing)")
    if column.nunique() > MOST_LEVELS:
        quartiles = column.quantile([0.25, 0.5, 0.75]).to_numpy()
        bands = column.groupby(np.searchsorted(quartiles, column.to_numpy()))
        names = bands.transform("min").map("{:g}".format) + " to " + bands.transform("max").map("{:g}".format)
    else:
        names = column.map("{:g}".format)
    return names.where(column.notna(), "(missing)")
