"""How far another sample would rank the features alike, from the recommended trial's fits to disjoint halves."""

import math
from dataclasses import asdict
from enum import StrEnum
from typing import Any

import pandas as pd

from analysis.arrays import Floats
from analysis.explanations.profiles import KINDS
from analysis.explanations.reproducibility import Reproducibility, half_profiles, reproducibility
from study.fitting.stages import halves
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic

HEADLINE_PROFILE = "pfi"  # every model has it, and the verdicts rest on it
COLUMNS = ["profile", "halves", "full", "pairs", "reason"]
NOT_MEASURED = Reproducibility(halves=math.nan, full=math.nan, pairs=0)


class NoHalves(StrEnum):
    """Why a study has no profiles of halves, as the summary words it."""

    OLDER_FORMAT = "the study is older than the fits to halves; run it again to add them"
    NOT_ASKED = "halves is 0"
    FEW_PEOPLE = f"the data are too small to halve; two classes need {halves.MIN_PEOPLE_A_CLASS} rows or groups each"
    NOT_RUN = "the halves have not been fitted yet"
    DIVERGED = "a fit diverged in every pair of halves"


class Halves(Topic):
    """Nothing is reported until every pair has run, so that a figure does not drift while the study does."""

    @cached_across_epsilon
    def profiles(self) -> dict[str, Floats]:
        """By kind, as (pairs, 2, features), without the pairs in which a fit diverged."""
        study = self._study
        batches = study.batches_of("halves")
        if len(batches) < study.folder.spec.halves:
            return {}
        by_pair = [study.profiles(batch) for batch in batches]
        by_kind = {
            kind: half_profiles([pair[kind] for pair in by_pair if kind in pair], halves.FOLDS) for kind in KINDS
        }
        return {kind: profiles for kind, profiles in by_kind.items() if len(profiles)}

    @cached_across_epsilon
    def reproducibility(self) -> dict[str, Reproducibility]:
        """By kind, where it is defined."""
        growth = halves.growth(self._study.folder.spec)
        by_kind = {kind: reproducibility(profiles, growth) for kind, profiles in self.profiles.items()}
        return {kind: found for kind, found in by_kind.items() if found.pairs}

    @cached_across_epsilon
    def withheld(self) -> str | None:
        """Why there are no `profiles`, if there are none."""
        study = self._study
        spec = study.folder.spec
        if self.profiles:
            return None
        if study.selection is None:
            return Reason.NO_TRIAL
        if study.folder.manifest.format_version < halves.Halves.since_format:
            return NoHalves.OLDER_FORMAT
        if not spec.halves:
            return NoHalves.NOT_ASKED
        if not any(halves.plan_pair(study.folder.data, spec.seed, pair) for pair in range(spec.halves)):
            return NoHalves.FEW_PEOPLE
        if len(study.batches_of("halves")) < spec.halves:
            return NoHalves.NOT_RUN
        return NoHalves.DIVERGED

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a kind of profile, once a trial is complete."""
        if self._study.selection is None:
            return pd.DataFrame(columns=COLUMNS)
        return pd.DataFrame([{"profile": kind, **self._entry(kind)} for kind in KINDS], columns=COLUMNS)

    def why_undefined(self, kind: str) -> str | None:
        """Why that kind of profile has no reproducibility, if it has none."""
        study = self._study
        if kind in self.reproducibility:
            return None
        if study.selection is None:
            return Reason.NO_TRIAL
        family = study.folder.manifest.family(study.trials[study.selection.recommended].model)
        return family.missing.get(kind) or self.withheld or Reason.CONSTANT_PROFILES

    def summary(self) -> dict[str, Any]:
        return {"reproducibility": {kind: self._entry(kind) for kind in KINDS}}

    def _entry(self, kind: str) -> dict[str, Any]:
        reason = self.why_undefined(kind)
        return {**asdict(self.reproducibility.get(kind, NOT_MEASURED)), "reason": reason and str(reason)}
