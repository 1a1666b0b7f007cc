"""Why the recommended trial's diversity may mean less than it seems to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.topics.scores import Scores


@dataclass(frozen=True)
class NoCoverage(StudyWarning):
    """There are more live prototypes than classes, and yet they cover none of the data."""

    code = "no_coverage"
    severity = Severity.MAJOR

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        means = study.topic(Scores).confirmed_means
        if means is not None and means["coverage"] == 0 and means["live_prototypes"] > len(study.folder.data.classes):
            yield cls()

    @property
    def sentence(self) -> str:
        return "The recommended trial's prototypes lie outside the data, so it has no coverage; train it for longer."


@dataclass(frozen=True)
class NoArea(StudyWarning):
    """Coverage is undefined on these data, so another measure stands in for it."""

    code = "no_area"
    severity = Severity.MINOR

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        fits = study.topic(Scores).confirmation_fits
        if fits is not None and fits["coverage"].isna().all() and fits["explained"].notna().any():
            yield cls()

    @property
    def sentence(self) -> str:
        return "No class's rows span an area, so diversity is the explained variance, not coverage."
