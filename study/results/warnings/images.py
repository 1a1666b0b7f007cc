"""Doubts that only a study of images has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from study.results.map_verdict import MapVerdict
from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.topics.images.heat_maps import HeatMaps
from study.results.topics.images.near_duplicates import NearDuplicates


@dataclass(frozen=True)
class UntrustedMaps(StudyWarning):
    """The recommended trial's heat maps failed a check. Those of the trial `instead` passed."""

    code = "untrusted_maps"
    severity = Severity.MAJOR

    verdict: MapVerdict
    instead: int | None
    has_encoder: bool

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        maps = study.topic(HeatMaps)
        if maps.of_recommended is not None and not maps.of_recommended.trusted:
            instead = None if maps.best_trusted is None else maps.best_trusted.trial
            yield cls(maps.of_recommended, instead, study.folder.manifest.encoder is not None)

    @property
    def sentence(self) -> str:
        if self.instead is not None:
            return f"{self.verdict.sentence} Use those of trial {self.instead}."
        remedy = "Fewer components or more images" if self.has_encoder else "More images, or an encoder,"
        return f"{self.verdict.sentence} {remedy} may help."


@dataclass(frozen=True)
class NearDuplicatesCross(StudyWarning):
    """So many images may have a near-duplicate in another fold. The `accuracies` are theirs, and that of the others."""

    code = "near_duplicates"
    severity = Severity.MAJOR

    n_images: int
    accuracies: tuple[float, float] | None

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        found = study.topic(NearDuplicates)
        if found.is_exposed.any():
            yield cls(int(found.is_exposed.sum()), found.accuracies)

    @property
    def sentence(self) -> str:
        text = (
            f"{self.n_images:,} images have a near-duplicate that may be in another fold, which makes scores too high"
        )
        if self.accuracies is not None:
            text += f" (accuracy {self.accuracies[0]:.3f} on them, and {self.accuracies[1]:.3f} on the others)"
        return f"{text}. In a new study, --set images.near_duplicates=group keeps each with its like."


@dataclass(frozen=True)
class NearDuplicatesInTest(StudyWarning):
    """So many test images nearly repeat one of the study's."""

    code = "near_duplicates_in_test"
    severity = Severity.MAJOR

    n_images: int

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        n_images = study.topic(NearDuplicates).n_exposed_test_rows
        if n_images:
            yield cls(n_images)

    @property
    def sentence(self) -> str:
        return (
            f"{self.n_images:,} test images nearly repeat one of the study's, so the test score may be too high. The "
            "table near_duplicates lists them."
        )
