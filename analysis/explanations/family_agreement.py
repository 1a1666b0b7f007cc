"""Which features every model family relies on, and which only one does."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import zip_longest

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations.reliance import Reliance
from analysis.explanations.verdicts import MAX_WEAKER_RELIANCE, NEVER, SIGNIFICANCE_LEVEL, judge, p_values_of_losses
from analysis.intervals import holm


class Across(StrEnum):
    """What the families, taken together, show of a feature or cluster."""

    ALL = "matters to all families"
    ONE = "matters to one family only"
    SOME = "shown for some families"  # that is no evidence that the others do without it
    NONE = "not shown to matter"


@dataclass(frozen=True)
class Agreement:
    """The answer for each set of features.

    Attributes
    ----------
    by_family : list of DataFrame
        What `verdicts.judge` gives for each family alone.
    across : list of Across
        One for each set.
    """

    by_family: list[pd.DataFrame]
    across: list[Across]


def compare_families(families: Sequence[Reliance], associations: Sequence[Floats | None] = ()) -> Agreement:
    """Judge each family alone, and then ask where they agree.

    A set matters to all if each family's own test shows it. That needs no further adjustment, since it is wrong only if
    the test of a family that does without it is wrong. That one test is significant and another is not shows no
    difference. So a set matters to one family only if, besides, a paired test shows that every other family relies on
    it less than `MAX_WEAKER_RELIANCE` times as much.

    Parameters
    ----------
    families : sequence of Reliance
        One for each of at least two families, all measured on the same people.
    associations : sequence of array or None, optional
        For each family, the `association` that `verdicts.judge` takes.

    Returns
    -------
    Agreement

    Examples
    --------
    Both families use the first feature, only the first family the second, and neither the third:

    >>> rng = np.random.default_rng(0)
    >>> lost = [rng.normal(means, [[1], [1 if means[1][0] else 0.1], [1]], (3, 100))
    ...         for means in ([[1], [1], [0]], [[1], [0], [0]])]
    >>> families = [Reliance(np.ones(100), part.sum(axis=0), part, np.empty((0, 100))) for part in lost]
    >>> [conclusion.name for conclusion in compare_families(families).across]
    ['ALL', 'ONE', 'NONE']
    """
    by_family = [judge([family], association) for family, association in zip_longest(families, associations)]
    is_shown = np.array([table["verdict"] != NEVER for table in by_family])
    p_holm = np.array([table["p_holm"] for table in by_family])
    n_showing = is_shown.sum(axis=0)

    p_others_rely_less = np.full(len(n_showing), np.nan)
    for position in np.flatnonzero(n_showing == 1):
        lone = int(is_shown[:, position].argmax())
        if p_holm[lone, position] * len(families) > SIGNIFICANCE_LEVEL:  # any family might have been the lone one
            continue
        lost = np.stack([family.plain[position] for family in families])
        shortfalls = MAX_WEAKER_RELIANCE * lost[lone] - np.delete(lost, lone, axis=0)
        p_others_rely_less[position] = p_values_of_losses(shortfalls, families[0].weights).max()
    is_of_one = holm(p_others_rely_less) <= SIGNIFICANCE_LEVEL

    across = np.select(
        [n_showing == len(families), is_of_one, n_showing > 0], [Across.ALL, Across.ONE, Across.SOME], Across.NONE
    )
    return Agreement(by_family, [Across(conclusion) for conclusion in across])
