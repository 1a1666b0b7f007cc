"""What went wrong while the study ran."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from study.fitting.stages.registry import STAGES
from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.topics.explanations.stability import Stability
from study.results.topics.fits import Fits
from study.storage.keys import Batch


@dataclass(frozen=True)
class Unfinished(StudyWarning):
    """There are results, but some batches have not run."""

    code = "unfinished"
    severity = Severity.CRITICAL

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if study.selection is not None and not study.finished:
            yield cls()

    @property
    def sentence(self) -> str:
        return "The study is not finished, so its choices may change. The same command goes on with it."


@dataclass(frozen=True)
class FailedTrials(StudyWarning):
    """Some trials, but not all, had a fit that diverged or could not be run."""

    code = "failed_trials"
    severity = Severity.MINOR

    n_failed: int
    n_trials: int

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if study.complete and study.failed:
            yield cls(len(study.failed), len(study.trials))

    @property
    def sentence(self) -> str:
        return f"{self.n_failed} of {self.n_trials} trials failed and were left out; the table of trials says why."


@dataclass(frozen=True)
class DivergedFits(StudyWarning):
    """Fits diverged in those `stages` after the search. The confirmation and the shuffles have other warnings."""

    code = "diverged_fits"
    severity = Severity.MAJOR

    n_diverged: int
    stages: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        fits = study.topic(Fits).after_search
        diverged = fits[(fits["status"] != "complete") & ~fits["purpose"].isin(["confirm", "shuffle"])]
        if not diverged.empty:
            yield cls(len(diverged), tuple(diverged["purpose"].unique()))

    @property
    def sentence(self) -> str:
        return f"{self.n_diverged} fits of the recommended trial diverged after the search; lower space.learning_rate."


@dataclass(frozen=True)
class DivergedShuffles(StudyWarning):
    """The chance levels rest on fewer shuffles than the spec asks for."""

    code = "diverged_shuffles"
    severity = Severity.MAJOR

    n_diverged: int
    n_shuffles: int

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        diverged = study.topic(Stability).diverged_shuffles
        if diverged:
            yield cls(len(diverged), study.folder.spec.shuffles)

    @property
    def sentence(self) -> str:
        return (
            f"The chance levels leave out {self.n_diverged} of {self.n_shuffles} shuffles, in which a fit diverged. "
            "Raise shuffles, or lower space.learning_rate in a new study."
        )


@dataclass(frozen=True)
class UnconvergedFits(StudyWarning):
    """Some fits were still improving at their last step. Those on shuffled labels have nothing to converge to."""

    code = "unconverged_fits"
    severity = Severity.MINOR

    n_unconverged: int
    n_fits: int

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        fits_per_trial = study.folder.spec.fits
        unconverged_shares = [1 - study.rows[trial]["converged"] for trial in study.complete]
        n_in_search = round(fits_per_trial * sum(unconverged_shares))

        later = study.topic(Fits).after_search
        later = later[later["purpose"] != "shuffle"]
        n_later = int(((later["status"] == "complete") & ~later["converged"].astype(bool)).sum())
        if n_in_search or n_later:
            yield cls(n_in_search + n_later, n_fits=fits_per_trial * len(study.complete) + len(later))

    @property
    def sentence(self) -> str:
        return (
            f"{self.n_unconverged} of {self.n_fits} fits did not converge; space.max_steps, or the limit of a model "
            "of your own, gives them longer."
        )


@dataclass(frozen=True)
class OlderFormat(StudyWarning):
    """The folder was stored before some stages existed. `lacks` says in words what they would add."""

    code = "older_format"
    severity = Severity.MAJOR

    lacks: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        version = study.folder.manifest.format_version
        has_pictures = study.folder.manifest.kind.has_pictures
        later = [stage for stage in STAGES.values() if stage.since_format > version and stage.adds]
        lacks = [stage.adds for stage in later if has_pictures or not stage.needs_pictures]
        if lacks:
            yield cls(tuple(lacks))

    @property
    def sentence(self) -> str:
        return (
            f"An earlier version stored this study, so it lacks {'; '.join(self.lacks)}. Run python -m study.run "
            "--out with its folder to add that. No trial is repeated, but another may be recommended."
        )


@dataclass(frozen=True)
class OlderTrials(StudyWarning):
    """Some trials were stored by a version that measured less of their prototypes."""

    code = "older_trials"
    severity = Severity.MINOR

    trials: tuple[int, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        older = study.cached(cls, lambda: [trial for trial in study.complete if _is_older(study, trial)])
        if older:
            yield cls(tuple(older))

    @property
    def sentence(self) -> str:
        return "Some trials were stored without Davies-Bouldin, log-volume, group entropy, recurrence and epochs."


def _is_older(study: Snapshot, trial: int) -> bool:
    """A model without prototypes has no log-volume either, but its fits still have the column."""
    if not math.isnan(study.rows[trial]["log_volume"]):
        return False  # this spares reading the batch
    return "log_volume" not in study.folder.fits(Batch("search", trial))


@dataclass(frozen=True)
class ChangedVersions(StudyWarning):
    """The study was worked on under more than one set of library versions."""

    code = "changed_versions"
    severity = Severity.MINOR

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if len(study.folder.manifest.versions) > 1:
            yield cls()

    @property
    def sentence(self) -> str:
        return "The study was resumed with other library versions, so a rerun may differ slightly."
