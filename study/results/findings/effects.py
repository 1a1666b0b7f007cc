"""Which features differ between the classes, in which direction, and whether the models need them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from analysis.effects.differences import FALSE_DISCOVERY_RATE
from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.cohort.effects import Effects, Use
from study.wording import joined

MAX_NAMED_FEATURES = 6
MAX_NAMED_CLASSES = 5


@dataclass(frozen=True)
class Difference:
    """A feature that differs. It is highest in the class `direction`; for text, the share of its `category` is."""

    feature: str
    category: str | None
    direction: str
    use: Use

    @property
    def name(self) -> str:
        """As a sentence has it."""
        return self.feature if self.category is None else f"{self.feature} = {self.category}"


@dataclass(frozen=True)
class EffectsFinding(Finding):
    """The features that differ by their own tests, the clearest first, among the `n_tested` that could be compared."""

    code = "effects"
    needs_features = True

    differing: tuple[Difference, ...]
    n_tested: int
    n_classes: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        effects = study.topic(Effects)
        n_tested = int(effects.table["p_value"].count())
        if not n_tested:
            return None
        differing = []
        for row in effects.table[effects.table["differs"]].to_dict("records"):
            category = None if pd.isna(row["category"]) else row["category"]
            differing.append(Difference(row["feature"], category, row["direction"], effects.uses[row["feature"]]))
        return cls(tuple(differing), n_tested, len(study.folder.data.classes))

    @property
    def sentence(self) -> str:
        rate = f"at a false-discovery rate of {FALSE_DISCOVERY_RATE:.0%}"
        if not self.differing:
            return f"Taken alone, no feature was shown to differ between the classes, {rate}."
        verb = "differs" if len(self.differing) == 1 else "differ"
        count = (
            f"Taken alone, {len(self.differing):,} of {self.n_tested:,} features {verb} between the classes, {rate}."
        )
        return " ".join([count, *self._directions(), *self._uses()])

    def _directions(self) -> Iterator[str]:
        # Among more classes, the test does not show that the first lies above the second.
        opening = "Higher in" if self.n_classes == 2 else "In this sample highest in"
        classes = list(dict.fromkeys(found.direction for found in self.differing))
        for label in classes[:MAX_NAMED_CLASSES]:
            names = [found.name for found in self.differing if found.direction == label]
            yield f"{opening} {label}: {joined(names, MAX_NAMED_FEATURES)}."

    def _uses(self) -> Iterator[str]:
        openings = {
            Use.NOT_SHOWN: "Different between the classes, but not shown to add to the model",
            Use.OVERLAPS: "Different and used by the model, but not shown to add to the other features",
        }
        for use, opening in openings.items():
            names = [found.feature for found in self.differing if found.use is use]
            if names:
                yield f"{opening}: {joined(names, MAX_NAMED_FEATURES)}."
