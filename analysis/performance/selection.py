"""Which trials are best, about as good as the best, and recommended."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask

# A Λ whose effective rank is above this share of the most it could be is near the identity: its CIP is
# stable because it says little.
RANK_SHARE = 0.75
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

    STABLEST_CIP = "as the close-to-optimum trial with the stablest informative CIP"
    NO_INFORMATIVE_CIP = "as the most diverse close-to-optimum trial, since none has an informative CIP"
    NO_CIP = "as the most diverse close-to-optimum trial, since none has a CIP"
    NO_PROTOTYPES = "for its score, since no close-to-optimum trial has prototypes"


@dataclass(frozen=True)
class Selection:
    """Trial numbers. `close` and `front` are ordered by score, best first."""

    best: int
    recommended: int
    grounds: Grounds
    epsilon: float
    close: tuple[int, ...]
    front: tuple[int, ...]

    @property
    def reason(self) -> str:
        """The grounds as a sentence."""
        return f"Recommended {self.grounds}."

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
    """Choose among complete trials.

    Parameters
    ----------
    trials
        One row a trial, with the objectives and `trial`, `diversity`, `score_error`, `cip_stability`,
        `rank_share` and `prototypes_per_class`.
    objectives
        The first is the score.
    epsilon
        How far under the best score a trial is still close to optimum. By default the best score's standard
        error, and at least the share of one row.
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
        epsilon = max(float(best["score_error"]), 1 / n_rows)
    close = ranked[ranked[score] >= best[score] - epsilon - ROUNDING]
    recommended, grounds = _recommend(close, score)
    return Selection(
        best=int(best["trial"]),
        recommended=recommended,
        grounds=grounds,
        epsilon=epsilon,
        close=tuple(close["trial"].tolist()),
        front=front(trials, objectives),
    )


def _recommend(close: pd.DataFrame, score: str) -> tuple[int, Grounds]:
    """One of the close-to-optimum trials, and why."""
    has_cip = close["cip_stability"].notna()
    informative = close[has_cip & (close["rank_share"] <= RANK_SHARE)]
    if len(informative):
        keys = ["cip_stability", "prototypes_per_class", score, "trial"]
        ordered = informative.sort_values(keys, ascending=[False, True, False, True])
        return int(ordered["trial"].iloc[0]), Grounds.STABLEST_CIP

    ordered = close.sort_values(["diversity", score, "trial"], ascending=[False, False, True])
    if close["diversity"].isna().all():
        grounds = Grounds.NO_PROTOTYPES
    elif has_cip.any():
        grounds = Grounds.NO_INFORMATIVE_CIP
    else:
        grounds = Grounds.NO_CIP
    return int(ordered["trial"].iloc[0]), grounds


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
