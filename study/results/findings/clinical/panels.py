"""How few features would do."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from analysis.clinical.panels import ScoredModel
from analysis.performance.selection import Selection
from study.results.findings.clinical.words import with_interval
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.clinical.panels import Panels
from study.results.topics.scores import FRESH, TEST
from study.wording import counted, joined

MAX_NAMED_FEATURES = 10


@dataclass(frozen=True)
class Member:
    """A feature of the panel that all rows choose, and the `share` of the folds that chose it too."""

    feature: str
    share: float


@dataclass(frozen=True)
class PanelsFinding(Finding):
    """The smallest panel that is not shown to be worse than all `n_features`, on `fresh` splits and any `test` rows.

    Without such a panel up to the `largest` size that was tried, it has no `members`.
    """

    code = "panels"
    needs_features = True

    n_features: int
    largest: int
    members: tuple[Member, ...]
    fresh: ScoredModel | None
    test: ScoredModel | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        panels = study.topic(Panels)
        if panels.withheld is not None:
            return None
        fresh = panels.by_rows[FRESH]
        size = panels.smallest
        if size is None:
            return cls(len(study.features), max(fresh), (), None, None)
        shares = panels.features[panels.features["size"] == size].set_index("feature")["share"]
        members = tuple(Member(feature, float(shares[feature])) for feature in panels.members(size))
        test = panels.by_rows.get(TEST, {}).get(size)
        if test is not None and math.isnan(test.auc.value):
            test = None
        return cls(len(study.features), max(fresh), members, fresh[size], test)

    @property
    def sentence(self) -> str:
        if self.fresh is None:
            return (
                f"No panel of up to {counted(self.largest, 'feature')} can stand in for all {self.n_features:,}: each "
                "was shown to be worse, or was not shown to beat guessing."
            )
        return " ".join(self._about(self.fresh))

    def _about(self, fresh: ScoredModel) -> Iterator[str]:
        yield (
            f"The smallest panel that was not shown to be worse than all {self.n_features:,} features has "
            f"{len(self.members)}. Chosen anew in each fold, it has an AUC of {with_interval(fresh.auc)}, a difference "
            f"of {with_interval(fresh.difference, signed=True)}."
        )
        if fresh.difference.low < 0:
            yield "That does not show it to be as good."
        names = [f"{member.feature} ({member.share:.0%})" for member in self.members]
        yield (
            "Chosen from all rows it is this, with the share of the folds that chose each feature: "
            f"{joined(names, MAX_NAMED_FEATURES)}."
        )
        if self.test is not None:
            yield (
                f"On the test rows that panel has an AUC of {with_interval(self.test.auc)}, a difference of "
                f"{with_interval(self.test.difference, signed=True)}."
            )
