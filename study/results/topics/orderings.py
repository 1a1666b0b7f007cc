"""How often one feature outranks another among the close-to-optimum solutions."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.explanations.profiles import KINDS
from analysis.explanations.stability import defined_ranks
from analysis.explanations.verdicts import orderings
from study.results.topics.base import Topic
from study.results.topics.scores import Scores

COLUMNS = ["profile", "feature", "other", "share", "ordered", "solutions", "statement"]


class Orderings(Topic):
    """There are none unless the model is shown to beat chance."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a kind of profile and pair of features."""
        parts = [self._pairs(kind) for kind in KINDS if self._can_order(kind)]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)

    def statements(self, kind: str, features: list[str]) -> list[str]:
        """What that kind of profile says of each pair among those features."""
        if not self._can_order(kind):
            return []
        pairs = self._pairs(kind)
        among_them = pairs["feature"].isin(features) & pairs["other"].isin(features)
        return pairs.loc[among_them, "statement"].tolist()

    def _can_order(self, kind: str) -> bool:
        return bool(self._study.topic(Scores).beats_chance and self._study.solutions(kind))

    def _pairs(self, kind: str) -> pd.DataFrame:
        names = np.array(self._study.features, object)
        profiles = self._study.stacked(kind)
        pairs = orderings(profiles)
        pairs = pairs.assign(feature=names[pairs["feature"]], other=names[pairs["other"]])
        statements = [_statement(*pair) for pair in pairs.itertuples(index=False)]
        return pairs.assign(profile=kind, solutions=len(defined_ranks(profiles)), statement=statements)[COLUMNS]


def _statement(feature: str, other: str, share: float, ordered: bool) -> str:
    if not ordered:
        return f"{feature} and {other} cannot be ordered"
    # Only a share of all the solutions may read as 100%.
    percent = "over 99%" if share < 1 and round(share * 100) == 100 else f"{share:.0%}"
    return f"{feature} outranks {other} in {percent} of solutions"
