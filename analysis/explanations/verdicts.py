"""What holds of a feature across many solutions."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from analysis.explanations.stability import defined_ranks

ALWAYS, SOMETIMES, NEVER = VERDICTS = ("always important", "important in some solutions", "never important")
MOST, FEW = 0.9, 0.1  # shares of the solutions
LEVEL = 0.05
SIZE = 0.1  # of a solution's largest PFI
ORDERED_FEATURES = 200


def important(pfi: Floats, p_values: Floats, features: int) -> Mask:
    """(solutions, sets): whether a PFI is both beyond its noise and not negligible.

    The first `features` sets are single features, and the others clusters.
    """
    return np.asarray((p_values <= LEVEL) & (pfi > 0) & (pfi >= SIZE * pfi[:, :features].max(axis=1, keepdims=True)))


def verdicts(shares: Floats) -> list[str]:
    """From the share of solutions in which each set is important."""
    return [ALWAYS if share >= MOST - 1e-12 else NEVER if share <= FEW + 1e-12 else SOMETIMES for share in shares]


def top_share(profiles: Floats, k: int) -> Floats:
    """(features,): the share of solutions in which each feature has a rank of at most k."""
    ranked = defined_ranks(profiles)
    return np.asarray((ranked <= k).mean(axis=0)) if len(ranked) else np.full(profiles.shape[1], np.nan)


def orderings(profiles: Floats) -> pd.DataFrame:
    """One row a pair of the leading features, by position: `feature` outranks `other` in `share` of the solutions.

    It does so at least as often as the reverse. A tie counts for neither.
    """
    ranked = defined_ranks(profiles)
    leading = ranked.mean(axis=0).argsort(kind="stable")[:ORDERED_FEATURES] if len(ranked) else np.arange(0)
    ranked = ranked[:, leading]
    wins = np.array([(own[:, None] < ranked).mean(axis=0) for own in ranked.T]).reshape(len(leading), len(leading))
    a, b = np.triu_indices(len(leading), 1)
    turned = wins[b, a] > wins[a, b]
    a, b = np.where(turned, b, a), np.where(turned, a, b)
    return pd.DataFrame(
        {"feature": leading[a], "other": leading[b], "share": wins[a, b], "ordered": wins[a, b] >= MOST - 1e-12}
    )
