"""Which trials are best, about as good as the best, and recommended."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask

# A Λ whose effective rank is above this share of the most it could be is near the identity: its CIP is
# stable because it says little.
RANK_SHARE = 0.75
LOWER_IS_BETTER = ("davies_bouldin", "fairness_gap")


def sign(objective: str) -> int:
    """The factor that makes more of an objective better."""
    return -1 if objective in LOWER_IS_BETTER else 1


@dataclass(frozen=True)
class Selection:
    """Trial numbers. `close` and `front` are ordered by score, best first."""

    best: int
    recommended: int
    reason: str
    epsilon: float
    close: tuple[int, ...]
    front: tuple[int, ...]

    def to_explain(self, cap: int) -> tuple[int, ...]:
        return tuple(dict.fromkeys((self.recommended, self.best, *self.front, *self.close)))[:cap]


def front(trials: pd.DataFrame, objectives: Sequence[str]) -> tuple[int, ...]:
    """The numbers of the trials on the front of those columns, from the best in the first."""
    ranked = _ranked(trials, objectives)
    gains = ranked[list(objectives)].to_numpy(float) * [sign(name) for name in objectives]
    return tuple(ranked.loc[on_front(gains), "trial"].tolist())


def select(trials: pd.DataFrame, objectives: Sequence[str], epsilon: float | None, rows: int) -> Selection:
    """Choose among complete trials. The score is the first objective.

    `trials` has the objectives, `trial`, `diversity`, `score_error`, `cip_stability`, `rank_share` and
    `prototypes_per_class`. ε defaults to the best score's error, and at least the share of one of `rows`.
    """
    score = objectives[0]
    ranked = _ranked(trials, objectives)
    best = ranked.iloc[0]
    if epsilon is None:
        epsilon = max(float(best["score_error"]), 1 / rows)
    close = ranked[ranked[score] >= best[score] - epsilon - 1e-12]
    qualified = close[close["cip_stability"].notna() & (close["rank_share"] <= RANK_SHARE)]
    if len(qualified):
        keys = ["cip_stability", "prototypes_per_class", score, "trial"]
        pick = qualified.sort_values(keys, ascending=[False, True, False, True])
        reason = "Recommended as the close-to-optimum trial with the stablest informative CIP."
    else:
        pick = close.sort_values(["diversity", score, "trial"], ascending=[False, False, True])
        lack = "an informative CIP" if close["cip_stability"].notna().any() else "a CIP"
        reason = f"Recommended as the most diverse close-to-optimum trial, since none has {lack}."
        if close["diversity"].isna().all():
            reason = "Recommended for its score, since no close-to-optimum trial has prototypes."
    return Selection(
        best=int(best["trial"]),
        recommended=int(pick["trial"].iloc[0]),
        reason=reason,
        epsilon=epsilon,
        close=tuple(close["trial"].tolist()),
        front=front(trials, objectives),
    )


def _ranked(trials: pd.DataFrame, objectives: Sequence[str]) -> pd.DataFrame:
    order = list(dict.fromkeys([*objectives, "diversity"]))
    return trials.sort_values([*order, "trial"], ascending=[*(sign(name) < 0 for name in order), True])


def on_front(scores: Floats) -> Mask:
    """Which rows of (trials, objectives) no other row dominates. Higher is better; a row with NaN is off."""
    standing = np.asarray(~np.isnan(scores).any(axis=1))
    for place in np.lexsort(-scores.T):  # a row that has fallen beats none that its victor does not
        if standing[place]:
            standing &= ~((scores <= scores[place]).all(axis=1) & (scores < scores[place]).any(axis=1))
    return standing
