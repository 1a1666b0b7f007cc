"""Which features are shown to outrank which, by the recommended trial's fits to disjoint halves."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.explanations.orderings import MIN_PAIRS_OF_HALVES, compare, orderings
from analysis.explanations.profiles import KINDS
from analysis.explanations.stability import defined_ranks
from study.results.topics.base import Reason, Topic
from study.results.topics.explanations.halves import HEADLINE_PROFILE, Halves
from study.results.topics.scores import Scores

COLUMNS = ["profile", "feature", "other", "share", "ordered", "solutions", "statement"]
FEW_PAIRS = f"it takes {MIN_PAIRS_OF_HALVES} pairs of halves; raise halves"


class Orderings(Topic):
    """There are none unless the model is shown to beat chance.

    Without enough halves, the table describes the close-to-optimum solutions. Those share their rows, so they order
    nothing.
    """

    @cached_property
    def withheld(self) -> str | None:
        """Why no two features were tested, if none were."""
        scores = self._study.topic(Scores)
        halves = self._study.topic(Halves)
        if not scores.beats_chance:
            return scores.why_unconfirmed or Reason.NO_SIGNAL
        if halves.withheld:
            return halves.withheld
        return FEW_PAIRS if len(halves.profiles[HEADLINE_PROFILE]) < MIN_PAIRS_OF_HALVES else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a kind of profile and pair of features."""
        parts = [pairs for pairs in map(self.pairs, KINDS) if not pairs.empty]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=COLUMNS)

    def pairs(self, kind: str) -> pd.DataFrame:
        """The table's rows for one kind of profile."""
        study = self._study
        by_half = study.topic(Halves).profiles.get(kind)
        if self.withheld is None and by_half is not None:
            profiles = by_half.reshape(-1, len(study.features))
            pairs = orderings(by_half)
        elif self.withheld is not None and study.features and study.topic(Scores).beats_chance:
            profiles = study.stacked(kind)
            pairs = compare(profiles)
        else:
            return pd.DataFrame(columns=COLUMNS)

        names = np.array(study.features, object)
        pairs = pairs.assign(feature=names[pairs["feature"]], other=names[pairs["other"]])
        statements = [_statement(*pair) for pair in pairs.itertuples(index=False)]
        return pairs.assign(profile=kind, solutions=len(defined_ranks(profiles)), statement=statements)[COLUMNS]

    def statements(self, kind: str, features: list[str]) -> list[str]:
        """What that kind of profile says of each pair among those features."""
        pairs = self.pairs(kind)
        among_them = pairs["feature"].isin(features) & pairs["other"].isin(features)
        return pairs.loc[among_them, "statement"].tolist()

    def summary(self) -> dict[str, Any]:
        return {"orderings": {"reason": self.withheld}}


def _statement(feature: str, other: str, share: float, ordered: bool) -> str:
    if not ordered:
        return f"{feature} and {other} cannot be ordered"
    # Only a share of all the halves may read as 100%.
    percent = "over 99%" if share < 1 and round(share * 100) == 100 else f"{share:.0%}"
    return f"{feature} outranks {other} in {percent} of halves"
