"""Whether the model serves some groups worse than others."""

from dataclasses import dataclass, fields
from typing import Self

import pandas as pd

from analysis.fairness.attribute import ACCURACY, FALSE_POSITIVE_RATE, PARITY, SELECTION_RATE, WITHIN_CLASSES
from analysis.fairness.equal_rates import MIN_TESTED_PEOPLE
from analysis.fairness.gaps import DETECTED, INESTIMABLE
from analysis.performance.selection import Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.fairness import Fairness
from study.wording import joined

MAX_NAMED_ATTRIBUTES = 3


@dataclass(frozen=True)
class GroupDifference:
    """A `rate` of one `group` of an attribute less that of an `other`, with its 95% interval."""

    attribute: str
    rate: str
    group: str
    other: str
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Gap(GroupDifference):
    """The clearest pair of groups of one gap. Its interval is adjusted for all of the study's gaps and pairs.

    A rate within a class has that class as its `label`. Any other has `case_mix`: the difference that the groups'
    shares of the classes would give by themselves. `beyond_case_mix` says whether more than that was shown.
    """

    group_rate: float
    other_rate: float
    label: str | None
    positive: str | None
    case_mix: float | None
    beyond_case_mix: bool

    @property
    def clause(self) -> str:
        """The two rates and their difference, as a sentence has them after "By ATTRIBUTE,"."""
        low, high = sorted([self._in_points(self.low), self._in_points(self.high)])
        return (
            f"{self.rates_in_words} "
            f"({self._in_points(self.difference):.1f} points apart, adjusted 95% interval {low:.1f} to {high:.1f})"
        )

    @property
    def rates_in_words(self) -> str:
        """The two rates alone, the higher one first."""
        (lower, lower_group), (higher, higher_group) = sorted(
            [(self.group_rate, self.group), (self.other_rate, self.other)]
        )
        if self.rate == ACCURACY:
            opening = f"it is right for {higher:.1%}"
        elif self.rate == SELECTION_RATE:
            opening = f"it predicts {self.positive!r} for {higher:.1%}"
        elif self.rate == FALSE_POSITIVE_RATE:
            opening = f"it wrongly predicts {self.positive!r} for {higher:.1%} of class {self.label!r}"
        else:
            opening = f"it recognises {higher:.1%} of class {self.label!r}"
        return f"{opening} in group {higher_group!r} and {lower:.1%} in {lower_group!r}"

    @property
    def sentence(self) -> str:
        """For a gap that was detected."""
        if self.case_mix is None:
            return f"By {self.attribute}, {self.clause}."
        from_case_mix = f"{self._in_points(self.case_mix):.1f} points"
        if self.beyond_case_mix:
            return f"By {self.attribute}, {self.clause}; the groups' shares of the classes explain {from_case_mix}."
        what = "accuracy" if self.rate == ACCURACY else "selection"
        return (
            f"A gap in {what} may be only case mix: by {self.attribute}, {self.clause}, but the groups' shares of "
            f"the classes alone would give {from_case_mix}."
        )

    def _in_points(self, difference: float) -> float:
        """As percentage points by which the higher of the two groups leads."""
        is_first_higher = (self.group_rate, self.group) > (self.other_rate, self.other)
        return round(100 * (difference if is_first_higher else -difference), 1) + 0.0  # never "-0.0"


@dataclass(frozen=True)
class FairnessFinding(Finding):
    """Whether the model treats people of the same class differently by their group.

    Attributes
    ----------
    n_tests, n_detected
        The number of gaps among the held-out rows that were tested, and of those that were detected.
    unequal_by
        The attributes with a detected gap that is more than case mix.
    examples
        One detected gap in each measure that has any. That within the classes comes first.
    nearest
        If no gap is more than case mix: that within the classes which came nearest to being detected.
    compared
        The difference in accuracy between the two groups of the spec's `compare`, with its own interval.
    n_test_rows, on_test_rows
        The number of test rows that were judged, and one of their gaps that is more than case mix.
    """

    code = "fairness"

    n_tests: int
    n_detected: int
    unequal_by: tuple[str, ...] = ()
    examples: tuple[Gap, ...] = ()
    nearest: Gap | None = None
    compared: GroupDifference | None = None
    n_test_rows: int = 0
    on_test_rows: Gap | None = None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        fairness = study.topic(Fairness)
        return cls.from_topic(fairness) if fairness.is_measured else None

    @classmethod
    def from_topic(cls, fairness: Fairness) -> Self:
        """The finding of the confirmation, or of any one trial."""
        tested = _within_classes_first(fairness.gaps)
        detected = tested[tested["verdict"] == DETECTED]
        beyond = detected[detected["beyond_case_mix"]]
        examples = detected.sort_values("beyond_case_mix", ascending=False, kind="stable").drop_duplicates("measure")
        within_classes = tested[tested["measure"] == WITHIN_CLASSES].sort_values("p_value", kind="stable")

        tested_on_test_rows = _within_classes_first(fairness.test_gaps)
        beyond_on_test_rows = tested_on_test_rows[tested_on_test_rows["beyond_case_mix"].astype(bool)]
        compared = fairness.compared[[field.name for field in fields(GroupDifference)]]
        return cls(
            n_tests=len(tested),
            n_detected=len(detected),
            unequal_by=tuple(beyond.sort_index()["attribute"].unique()),
            examples=_gaps(examples),
            nearest=_first_gap(within_classes) if beyond.empty else None,
            compared=None if compared.empty else GroupDifference(*compared.iloc[0]),
            n_test_rows=0 if tested_on_test_rows.empty else fairness.n_test_rows,
            on_test_rows=_first_gap(beyond_on_test_rows),
        )

    @property
    def sentence(self) -> str:
        if not self.n_tests:
            return f"No gap could be tested, since no sensitive column has two groups of {MIN_TESTED_PEOPLE} people."
        parts = [self._answer]
        if self.nearest is not None:
            parts.append(f"The clearest difference may be chance: by {self.nearest.attribute}, {self.nearest.clause}.")
        parts += [example.sentence for example in self.examples]
        if self.compared is not None:
            pair = self.compared
            parts.append(
                f"The {label_of(pair.rate)} of {pair.group} minus that of {pair.other} is {pair.difference:+.3f} "
                f"(95% interval {pair.low:+.3f} to {pair.high:+.3f}, not adjusted)."
            )
        if self.on_test_rows is not None:
            parts.append(f"The {self.n_test_rows:,} test rows show a gap beyond case mix.")
            parts.append(self.on_test_rows.sentence)
        elif self.n_test_rows:
            parts.append(f"On the {self.n_test_rows:,} test rows, no gap beyond case mix was shown.")
        return " ".join(parts)

    @property
    def _answer(self) -> str:
        if self.unequal_by:
            attributes = joined(self.unequal_by, MAX_NAMED_ATTRIBUTES)
            return f"The model treats people of the same class differently by {attributes}."
        subject = "On the study's own rows, the model" if self.n_test_rows else "The model"
        return f"{subject} was not shown to treat people of the same class differently by group, but it still may."


def measure_in_words(measure: str, positive: str | None) -> str:
    """A short name for what a measure of fairness compares."""
    if measure == PARITY:
        return f"predicted {positive!r}"
    return "recall in a class" if measure == WITHIN_CLASSES else label_of(measure)


def _within_classes_first(gaps: pd.DataFrame) -> pd.DataFrame:
    """The estimable gaps, in that order."""
    estimable = gaps[gaps["verdict"] != INESTIMABLE]
    return estimable.sort_values("measure", key=lambda measures: measures != WITHIN_CLASSES, kind="stable")


def _gaps(table: pd.DataFrame) -> tuple[Gap, ...]:
    """The rows that have a pair of groups."""
    cells = table.dropna(subset="difference")[[field.name for field in fields(Gap)]]
    with_none = cells.astype(object).where(cells.notna(), None)
    return tuple(Gap(*row) for row in with_none.itertuples(index=False))


def _first_gap(table: pd.DataFrame) -> Gap | None:
    return next(iter(_gaps(table)), None)
