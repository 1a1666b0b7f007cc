"""Which sensitive groups a model's prototypes stand for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import entr
from scipy.stats import binom

from analysis.arrays import Floats, Ints
from analysis.fairness.groups import MISSING


def representation(groups: pd.Categorical, nearest: Sequence[Ints]) -> dict[str, Floats | float]:
    """`nearest` holds, for each fit, the held-out row nearest to each live prototype. Figures are means over fits.

    The entropy is in nats. Few prototypes cannot show many groups, so beside it stands the entropy that as many
    rows drawn at random have on average. Rows without a group are passed over.
    """
    codes, known = np.asarray(groups.codes), np.asarray(groups.categories != MISSING)
    sizes = np.bincount(codes, minlength=len(known)) * known
    counts = np.array(
        [np.bincount(codes[rows], minlength=len(known)) * known for rows in nearest if known[codes[rows]].any()]
    )
    if not len(counts):
        return dict.fromkeys(("prototype_share", "row_share", "group_entropy", "random_entropy"), np.nan)
    shares, overall = counts / counts.sum(axis=1, keepdims=True), sizes / sizes.sum()
    return {
        "prototype_share": np.where(known, shares.mean(axis=0), np.nan),
        "row_share": np.where(known, overall, np.nan),
        "group_entropy": float(entr(shares).sum(axis=1).mean()),
        "random_entropy": float(np.mean([_expected_entropy(overall, int(draws)) for draws in counts.sum(axis=1)])),
    }


def _expected_entropy(shares: Floats, draws: int) -> float:
    hits = np.arange(draws + 1)[:, None]
    return float((binom.pmf(hits, draws, shares) * entr(hits / draws)).sum())
