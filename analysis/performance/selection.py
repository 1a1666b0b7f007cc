"""Which trials are best, about as good as the best, and recommended."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, Mask

# A Λ whose effective rank is above this share of the most it could be is near the identity: its CIP is
# stable because it says little.
RANK_SHARE = 0.75
COLLAPSED_RANK = 1.25  # under this effective rank, Λ has kept a single direction
MIN_MAP_HALVES = 0.7  # the least agreement between two halves' heat maps at which they count as recurring
ROUNDING = 1e-12  # a score this far under the limit of the close set is still on it


@dataclass(frozen=True)
class Criterion:
    """A column of the trials' table by which they can be compared, with its name in words."""

    name: str
    label: str
    higher_is_better: bool = True

    @property
    def sign(self) -> int:
        """The factor that makes more of it better."""
        return 1 if self.higher_is_better else -1


class Grounds(StrEnum):
    """Why a trial is recommended. Each value completes the words "It was recommended"."""

    SIMPLEST = "as the simplest close-to-optimum trial"
    REPRODUCIBLE_MAPS = "as the simplest close-to-optimum trial whose heat maps recurred in the search"
    ONLY_CLOSE = "as the only close-to-optimum trial"


@dataclass(frozen=True)
class Rule:
    """How a trial is recommended, given the trials' scores. It is apart from them so that they can be resampled.

    Attributes
    ----------
    epsilon : float
        How far under the best score a trial is still close.
    tiers : array of shape (trials,)
        The choice is made among the close trials of the lowest tier.
    other_gains : array of shape (trials, objectives - 1)
        The further objectives, signed so that more is better.
    flaws : array of shape (trials,)
        Within the tier, the least flawed trial is chosen that no other there beats in every objective.
    """

    epsilon: float
    tiers: Ints
    other_gains: Floats
    flaws: Ints

    def choose(self, scores: Floats) -> int:
        """Return the position of the recommended trial. Ties go to the score, then to the further objectives."""
        close = np.flatnonzero(scores >= scores.max() - self.epsilon - ROUNDING)
        candidates = close[self.tiers[close] == self.tiers[close].min()]
        gains = np.column_stack([scores[candidates], self.other_gains[candidates]])
        in_order = np.lexsort([*-gains.T[::-1], self.flaws[candidates]])  # the last key counts most
        unbeaten = (place for place in in_order if not (gains > gains[place]).all(axis=1).any())
        return int(candidates[next(unbeaten)])


@dataclass(frozen=True)
class Selection:
    """Trial numbers. `close` and `front` are ordered by score, best first.

    `most_diverse` is the most diverse trial that is in both, if any of those has prototypes. `outdone_by` is a less
    simple trial that equals the recommended one in every objective or beats it, and beats it in some. The `rule` takes
    the scores of all complete trials, in the order of their numbers. `best_of_families` has the best trial of each
    model family, best first. The heat maps of the trials `to_map` are to be checked.
    """

    best: int
    recommended: int
    most_diverse: int | None
    outdone_by: int | None
    grounds: StrEnum
    epsilon: float
    close: tuple[int, ...]
    front: tuple[int, ...]
    rule: Rule = field(compare=False, repr=False)
    best_of_families: tuple[int, ...] = ()
    to_map: tuple[int, ...] = ()

    @property
    def reason(self) -> str:
        """The grounds as a sentence."""
        if self.outdone_by is None:
            return f"Recommended {self.grounds}."
        return f"Recommended {self.grounds}, though trial {self.outdone_by} outdoes it."

    def to_explain(self, limit: int) -> tuple[int, ...]:
        """The trials that most deserve an explanation, each once."""
        by_priority = (self.recommended, self.best, *self.front, *self.close)
        return tuple(dict.fromkeys(by_priority))[:limit]


def front(trials: pd.DataFrame, objectives: Sequence[Criterion]) -> tuple[int, ...]:
    """The numbers of the trials on the Pareto front of the objectives, from the best in the first."""
    ranked = _ranked(trials, objectives)
    values = ranked[[objective.name for objective in objectives]].to_numpy(float)
    gains = values * [objective.sign for objective in objectives]
    return tuple(ranked.loc[on_front(gains), "trial"].tolist())


def select(trials: pd.DataFrame, objectives: Sequence[Criterion], epsilon: float | None, n_rows: int) -> Selection:
    """Choose among complete trials. The simplest of those that are close to the best is recommended.

    Parameters
    ----------
    trials
        One row a trial, with the objectives and `trial`, `diversity`, `error_over_splits`, `effective_rank`,
        `rank_share`, `prototypes_per_class` and its family's `complexity`. It may name that family as `model`, and
        have `components` and `map_halves`. A close trial whose heat maps recur goes before any whose maps do not.
    objectives
        The first is the score.
    epsilon
        How far under the best score a trial is still close to optimum. By default the best score's standard
        error over the splits, and at least the share of one row.
    n_rows
        The number of rows that were scored.

    Returns
    -------
    Selection
    """
    score = objectives[0].name
    ranked = _ranked(trials, objectives)
    best = ranked.iloc[0]
    if epsilon is None:
        epsilon = max(float(best["error_over_splits"]), 1 / n_rows)
    close = ranked[ranked[score] >= best[score] - epsilon - ROUNDING]
    pareto = front(trials, objectives)

    by_number = trials.sort_values("trial")
    rule = _simplest_first(by_number, objectives, epsilon)
    scores = by_number[score].to_numpy(float)
    chosen = rule.choose(scores)

    gains = np.column_stack([scores, rule.other_gains])
    dominates = (gains >= gains[chosen]).all(axis=1) & (gains > gains[chosen]).any(axis=1)
    rivals = by_number.loc[dominates & (rule.tiers > rule.tiers[chosen]), "trial"]
    return Selection(
        best=int(best["trial"]),
        recommended=int(by_number["trial"].iloc[chosen]),
        most_diverse=_most_diverse(close[close["trial"].isin(pareto)]),
        outdone_by=next((trial for trial in reversed(pareto) if trial in rivals.to_numpy()), None),
        grounds=_grounds(close),
        epsilon=epsilon,
        close=tuple(close["trial"].tolist()),
        front=pareto,
        rule=rule,
        best_of_families=tuple(ranked.drop_duplicates("model")["trial"].tolist()) if "model" in ranked else (),
    )


def tiers_by(*keys: pd.Series) -> Ints:
    """Number the distinct combinations of the keys, from the lowest. The first key counts most.

    Examples
    --------
    >>> tiers_by(pd.Series([2, 1, 1, 2]), pd.Series([1, 5, 3, 1])).tolist()
    [2, 1, 0, 2]
    """
    _, tiers = np.unique(np.column_stack(keys).astype(float), axis=0, return_inverse=True)
    return np.asarray(tiers, np.int64).ravel()


def _maps_recur(trials: pd.DataFrame) -> pd.Series:
    return trials.reindex(columns=["map_halves"])["map_halves"] >= MIN_MAP_HALVES


def _grounds(close: pd.DataFrame) -> Grounds:
    if len(close) == 1:
        return Grounds.ONLY_CLOSE
    return Grounds.REPRODUCIBLE_MAPS if _maps_recur(close).nunique() > 1 else Grounds.SIMPLEST


def rivals_by_maps(trials: pd.DataFrame, score: str) -> tuple[int, ...]:
    """The trials whose heat maps most deserve a check: the best of those whose maps recur, and the most reproducible.

    The first passed the search narrowly, as the best tends to, so it may fail on fresh splits. Hence the second.
    """
    measured = trials.dropna(subset="map_halves").sort_values("trial")
    best_recurring = measured[_maps_recur(measured)].nlargest(1, score)
    most_reproducible = measured.nlargest(1, "map_halves")
    return (*best_recurring["trial"].tolist(), *most_reproducible["trial"].tolist())


def _simplest_first(trials: pd.DataFrame, objectives: Sequence[Criterion], epsilon: float) -> Rule:
    """The simplest family, then the fewest components and prototypes, then a matrix that can rank features."""
    sizes = trials.reindex(columns=["components", "prototypes_per_class"]).fillna(0)
    others = objectives[1:]
    other_values = trials[[objective.name for objective in others]].to_numpy(float)
    is_collapsed = trials["effective_rank"] < COLLAPSED_RANK
    is_near_identity = trials["rank_share"] > RANK_SHARE
    return Rule(
        epsilon=epsilon,
        tiers=tiers_by(~_maps_recur(trials), trials["complexity"], sizes["components"], sizes["prototypes_per_class"]),
        other_gains=other_values * [objective.sign for objective in others],
        flaws=np.select([is_collapsed, is_near_identity], [2, 1], 0),  # a collapsed matrix also overfits wide tables
    )


def _most_diverse(trials: pd.DataFrame) -> int | None:
    """Of equally diverse trials, the first."""
    with_prototypes = trials.dropna(subset="diversity")
    if with_prototypes.empty:
        return None
    return int(with_prototypes["trial"].iloc[with_prototypes["diversity"].to_numpy().argmax()])


def _ranked(trials: pd.DataFrame, objectives: Sequence[Criterion]) -> pd.DataFrame:
    """Best first. Ties go to the more diverse trial, and then to the earlier."""
    ascending = {objective.name: not objective.higher_is_better for objective in objectives}
    ascending.setdefault("diversity", False)
    ascending["trial"] = True
    return trials.sort_values(list(ascending), ascending=list(ascending.values()))


def on_front(scores: Floats) -> Mask:
    """Which rows of (trials, objectives) no other row dominates. Higher is better; a row with NaN is off.

    Examples
    --------
    >>> on_front(np.array([[0.9, 0.1], [0.8, 0.5], [0.7, 0.4]])).tolist()
    [True, True, False]
    """
    standing = np.asarray(~np.isnan(scores).any(axis=1))
    for row in np.lexsort(-scores.T):
        # A row that has fallen beats none that its victor does not.
        if standing[row]:
            no_better = (scores <= scores[row]).all(axis=1)
            worse_somewhere = (scores < scores[row]).any(axis=1)
            standing &= ~(no_better & worse_somewhere)
    return standing
