"""How each kind of profile ranks the features, in the confirmation and over the close-to-optimum solutions."""

from collections.abc import Sequence

import pandas as pd

from analysis.arrays import Floats
from analysis.explanations.stability import leading_first, rank_range
from analysis.explanations.verdicts import top_share
from study.results.snapshot import Snapshot

RANKS = ["rank_median", "rank_low", "rank_high"]
CLOSE_RANKS = [f"close_{name}" for name in RANKS]
COLUMNS = ["feature", "profile", *RANKS, "value", *CLOSE_RANKS, "close_trials", "top_share"]


def rank_table(study: Snapshot) -> pd.DataFrame:
    """One row a kind of profile and feature."""
    parts = []
    for kind in study.profiles(study.batch_of("confirm")):
        close = close_ranks(study, kind).rename(columns=dict(zip(RANKS, CLOSE_RANKS, strict=True)))
        part = confirmed_ranks(study, kind).join(close.set_index("feature"), on="feature")
        parts.append(part.assign(profile=kind, close_trials=len(study.solutions(kind)))[COLUMNS])
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)


def confirmed_ranks(study: Snapshot, kind: str) -> pd.DataFrame:
    """Each feature's ranks and mean value in the confirmation, the most important first."""
    profiles = study.profiles(study.batch_of("confirm"))[kind].values
    table = ranks_over_fits(study.features, profiles).assign(value=profiles.mean(axis=0))
    return table.iloc[leading_first(profiles)]


def close_ranks(study: Snapshot, kind: str) -> pd.DataFrame:
    """Each feature's ranks over the close-to-optimum solutions, and how often it is among their top k."""
    profiles = study.stacked(kind)
    return ranks_over_fits(study.features, profiles).assign(top_share=top_share(profiles, study.top_k))


def ranks_over_fits(features: Sequence[str], profiles: Floats) -> pd.DataFrame:
    """Each feature's median rank in profiles (fits, features), and the ends of its range."""
    median, low, high = rank_range(profiles)
    return pd.DataFrame({"feature": features, "rank_median": median, "rank_low": low, "rank_high": high})
