"""The rule by which a study of format 1 recommended a trial.

Such a folder holds the confirmation and the refitted model of that trial alone, and its user may have published them.
So it keeps its recommendation until it is run again, which makes it a folder of the present format.
"""

from dataclasses import replace
from enum import StrEnum

import numpy as np
import pandas as pd

from analysis.performance.selection import RANK_SHARE, Rule, Selection, tiers_by


class Format1Grounds(StrEnum):
    """Each value completes the words "It was recommended"."""

    STABLEST_CIP = "as the close-to-optimum trial with the stablest informative CIP"
    NO_INFORMATIVE_CIP = "as the most diverse close-to-optimum trial, since none has an informative CIP"
    NO_CIP = "as the most diverse close-to-optimum trial, since none has a CIP"
    NO_PROTOTYPES = "for its score, since no close-to-optimum trial has prototypes"


def as_in_format_1(selection: Selection, trials: pd.DataFrame, score: str) -> Selection:
    """The selection, with the stablest informative CIP recommended, or else the most diverse trial."""
    trials = trials.sort_values("trial")
    has_cip = trials["cip_stability"].notna()
    is_informative = has_cip & (trials["rank_share"] <= RANK_SHARE)
    merit = trials["cip_stability"].where(is_informative, trials["diversity"]).fillna(-np.inf)
    n_prototypes = trials["prototypes_per_class"].where(is_informative).fillna(0)
    rule = Rule(
        epsilon=selection.epsilon,
        tiers=tiers_by(~is_informative, -merit, n_prototypes),
        other_gains=np.empty((len(trials), 0)),
        flaws=np.zeros(len(trials), np.int64),
    )
    recommended = trials["trial"].iloc[rule.choose(trials[score].to_numpy(float))]

    is_close = trials["trial"].isin(selection.close)
    if is_informative[is_close].any():
        grounds = Format1Grounds.STABLEST_CIP
    elif trials.loc[is_close, "diversity"].isna().all():
        grounds = Format1Grounds.NO_PROTOTYPES
    elif has_cip[is_close].any():
        grounds = Format1Grounds.NO_INFORMATIVE_CIP
    else:
        grounds = Format1Grounds.NO_CIP
    return replace(selection, recommended=int(recommended), outdone_by=None, grounds=grounds, rule=rule)
