"""Doubts about the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

from analysis.clinical.held_out import Measure
from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.topics.clinical.sites import Sites
from study.results.topics.fairness import Fairness
from study.storage.manifest import WarningKind
from study.wording import listed

MIN_GROUP_PEOPLE = 30


@dataclass(frozen=True)
class AboutTheData(StudyWarning):
    """A doubt about the classes or the columns. The folder keeps those as text, so all have one code."""

    code = "data"
    severity = Severity.MAJOR
    kind: ClassVar[WarningKind] = "doubt"

    text: str

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        for text in study.folder.manifest.warnings_of_kind(cls.kind):
            yield cls(text)

    @property
    def sentence(self) -> str:
        return self.text


@dataclass(frozen=True)
class PossibleLeak(AboutTheData):
    """The model may have seen the answer, through a column, a copied row, or a subject on both sides of a split."""

    code = "possible_leak"
    kind: ClassVar[WarningKind] = "leak"


@dataclass(frozen=True)
class ReadingNote(AboutTheData):
    """What was done in reading the data, such as leaving a column of IDs out."""

    code = "reading_note"
    severity = Severity.MINOR
    kind: ClassVar[WarningKind] = "note"


@dataclass(frozen=True)
class SitePredictsClass(StudyWarning):
    """Knowing only a row's value in the `column` of sites gives that `auc`."""

    code = "site_predicts_class"
    severity = Severity.MAJOR

    column: str
    auc: Measure

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        column = study.folder.manifest.roles.site
        sites = study.topic(Sites)
        if column is not None and sites.site_alone is not None and sites.predicts_class:
            yield cls(column, sites.site_alone)

    @property
    def sentence(self) -> str:
        return (
            f"{self.column!r} alone predicts the class, with an AUC of {self.auc.value:.2f} ({self.auc.low:.2f} to "
            f"{self.auc.high:.2f}). Scores, effects and verdicts may reflect it in place of the class. Only the AUC "
            "within sites is free of that."
        )


@dataclass(frozen=True)
class SmallGroups(StudyWarning):
    """Some sensitive groups are too small for a gap to show."""

    code = "small_groups"
    severity = Severity.MAJOR

    groups: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        table = study.topic(Fairness).groups
        small = table.loc[table["people"] < MIN_GROUP_PEOPLE, "group"]
        if not small.empty:
            yield cls(tuple(small))

    @property
    def sentence(self) -> str:
        return (
            f"Groups of under {MIN_GROUP_PEOPLE} people have rough rates, and a gap there can go undetected: "
            f"{listed(self.groups, 3)}. Use wider bands, fewer --sensitive columns or more rows."
        )
