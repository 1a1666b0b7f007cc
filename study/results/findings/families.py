"""What prototypes cost against other models, and where the families agree on the features."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from analysis.explanations.family_agreement import Across
from analysis.performance.diversity_cost import CostVerdict
from analysis.performance.selection import Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.families import Families, PrototypeCost, Shared
from study.wording import counted, joined


@dataclass(frozen=True)
class PrototypeCostFinding(Finding):
    """How much of the `score` the best prototype model gives up against the best other one. Both have a title."""

    code = "prototype_cost"

    score: str
    found: PrototypeCost
    title: str
    other_title: str

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        found = study.topic(Families).cost
        if found is None:
            return None
        family = study.folder.manifest.family
        return cls(study.accuracy, found, family(found.model).title, family(found.other_model).title)

    @property
    def sentence(self) -> str:
        score = label_of(self.score)
        found = self.found
        answers = {
            CostVerdict.NEARLY_FREE: f"A prototype model costs little or no {score} here.",
            CostVerdict.COSTS: f"A prototype model costs some {score} here.",
            CostVerdict.UNKNOWN: f"A prototype model was not shown to cost {score}, but it may.",
        }
        return (
            f"{answers[found.verdict]} From the best other model ({self.other_title}, trial {found.other_trial}) to "
            f"the best with prototypes ({self.title}, trial {found.trial}), {score} changes by {-found.cost:+z.3f} "
            f"(95% interval {-found.high:+z.3f} to {-found.low:+z.3f}), corrected for the search. That rests on "
            f"{counted(found.trials, 'trial')} with prototypes and {found.other_trials:,} without; a longer search "
            "may change it."
        )


@dataclass(frozen=True)
class FamiliesFinding(Finding):
    """What matters to all the `compared` families, to one only, and is shown for some; unless that is `withheld`.

    Those `left_out` are not shown to beat chance. Correlated noise may have seemed to matter to the `doubtful` ones.
    """

    code = "families"
    needs_features = True

    withheld: StrEnum | None
    compared: tuple[str, ...]
    left_out: tuple[str, ...]
    to_all: tuple[Shared, ...]
    to_one_only: tuple[Shared, ...]
    for_some: tuple[Shared, ...]
    doubtful: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        families = study.topic(Families)
        if not families.leaders:
            return None
        return cls(
            withheld=families.withheld,
            compared=tuple(families.compared),
            left_out=tuple(model for model in families.leaders if model not in families.compared),
            to_all=families.shared(Across.ALL),
            to_one_only=families.shared(Across.ONE),
            for_some=families.shared(Across.SOME),
            doubtful=families.doubtful,
        )

    @property
    def sentence(self) -> str:
        if self.withheld is not None:
            return f"The families' features are not compared: {self.withheld}."
        return " ".join(self._parts())

    def _parts(self) -> Iterator[str]:
        everyone = "both families" if len(self.compared) == 2 else f"all {len(self.compared)} families"
        everyone += f" ({joined(self.compared)})"
        if self.to_all:
            yield f"What matters to {everyone}: {joined([found.name for found in self.to_all])}."
        else:
            yield f"No feature was shown to matter to {everyone}."
        for model in self.compared:
            names = [found.name for found in self.to_one_only if found.models == (model,)]
            if names:
                yield f"What matters to {model} only (the others rely on it under a quarter as much): {joined(names)}."
        if not self.to_one_only:
            yield "Nothing was shown to matter to one family only."
        if self.for_some:
            names = [found.name for found in self.for_some]
            yield f"Shown for some families, which does not show that the others do without: {joined(names)}."
        if self.doubtful:
            yield f"Models such as {joined(self.doubtful)} can also rely on correlated features that are mere noise."
        if self.left_out:
            yield f"Left out, since not shown to beat chance: {joined(self.left_out)}."
