"""How far profiles and classification correlation matrices (CCMs) hold from fold to fold, against chance."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations import stability
from analysis.explanations.profiles import KINDS, Profiles
from analysis.explanations.stability import Chance, Similarity
from study.results.snapshot import Snapshot, cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.results.topics.explanations.features import confirmed_ranks
from study.results.topics.fits import Fits
from study.results.topics.scores import Scores
from study.storage.folder import StoredFit
from study.storage.keys import KEY, Batch

N_TOP_FEATURES = 3

SPEARMAN = ["spearman", "low", "high", "pairs", "undefined"]
CHANCE = ["chance", "chance_high", "p_value"]
NOGUEIRA = ["nogueira", *(f"nogueira_{name}" for name in ("low", "high", *CHANCE))]
CCM = ["ccm_cosine", *(f"ccm_cosine_{name}" for name in ("low", "high", *CHANCE))]
COLUMNS = ["trial", "purpose", "profile", *SPEARMAN, *CHANCE, *NOGUEIRA, *CCM]
AGREEMENT = ["trial", "purpose", "profile", "other", *SPEARMAN]

NO_CHANCE_LEVEL = Chance()


@dataclass(frozen=True)
class AgainstChance:
    """A similarity between folds, beside its level under shuffled labels."""

    observed: Similarity
    chance: Chance = NO_CHANCE_LEVEL

    def entries(self, name: str, prefix: str = "") -> dict[str, float]:
        """The mean under that `name`, and the other figures under names with that `prefix`."""
        return {
            name: self.observed.mean,
            f"{prefix}low": self.observed.low,
            f"{prefix}high": self.observed.high,
            f"{prefix}chance": self.chance.mean,
            f"{prefix}chance_high": self.chance.high,
            f"{prefix}p_value": self.chance.p_value,
        }


NOT_MEASURED = AgainstChance(Similarity(mean=np.nan, low=np.nan, high=np.nan, pairs=0, undefined=0))


class Stability(Topic):
    """The headline figures are those of the confirmation. The tables have the search's too."""

    @cached_across_epsilon
    def spearman(self) -> dict[str, AgainstChance]:
        """By kind of profile: the rank correlation between the confirmation's folds."""
        return self._confirmed(_spearman)

    @cached_across_epsilon
    def nogueira(self) -> dict[str, AgainstChance]:
        """By kind of profile: how far the confirmation's folds agree on the top k features."""
        return self._confirmed(self._nogueira)

    @cached_across_epsilon
    def ccm_cosine(self) -> AgainstChance | None:
        """The cosine between the CCMs of the confirmation's folds, if the model has a CCM."""
        confirmation = self._study.batch_of("confirm")
        if confirmation is None or "cip" not in self.spearman:
            return None
        observed = self._ccm_cosine(confirmation)
        shuffled = [self._ccm_cosine(batch).mean for batch in self._shuffles]
        return AgainstChance(observed, Chance.from_shuffles(observed.mean, shuffled))

    @cached_across_epsilon
    def diverged_shuffles(self) -> set[int]:
        """The numbers of the shuffles in which a fit diverged."""
        fits = self._study.topic(Fits).after_search
        diverged = fits[(fits["purpose"] == "shuffle") & (fits["status"] != "complete")]
        return set(diverged["shuffle"].tolist())

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a trial, set of splits and kind of profile. The confirmation comes first."""
        rows = self._confirmation_rows()
        for trial in self._study.complete:
            for kind, profiles in self._study.search_profiles(trial).items():
                row = {"trial": trial, "purpose": "search", "profile": kind, **_spearman_cells(_spearman(profiles))}
                rows.append(row | AgainstChance(self._nogueira(profiles)).entries("nogueira", "nogueira_"))
        return pd.DataFrame(rows, columns=COLUMNS)

    @cached_across_epsilon
    def agreement(self) -> pd.DataFrame:
        """One row a trial, set of splits and pair of kinds: how alike the two profiles of one fit are."""
        study = self._study
        sets_of_splits = [(batch.trial, "confirm", study.profiles(batch)) for batch in study.batches_of("confirm")]
        sets_of_splits += [(trial, "search", study.search_profiles(trial)) for trial in study.complete]
        rows = []
        for trial, purpose, by_kind in sets_of_splits:
            for kind, other in itertools.combinations(by_kind, 2):
                cells = _spearman_cells(stability.agreement(by_kind[kind].values, by_kind[other].values))
                rows.append({"trial": trial, "purpose": purpose, "profile": kind, "other": other, **cells})
        return pd.DataFrame(rows, columns=AGREEMENT)

    def why_undefined(self, kind: str) -> str | None:
        """Why that kind of profile has no stability in the confirmation, if it has none."""
        study = self._study
        if study.selection is None:
            return Reason.NO_TRIAL
        family = study.folder.manifest.family(study.trials[study.selection.recommended].model)
        if kind in family.missing:
            return family.missing[kind]
        if not np.isnan(self.spearman.get(kind, NOT_MEASURED).observed.mean):
            return None
        return study.topic(Scores).why_unconfirmed or Reason.NO_STABILITY

    def summary(self) -> dict[str, Any]:
        return {
            "top_k": self._study.top_k,
            "stability": {kind: self._entry(kind) for kind in KINDS},
            "ccm_similarity": self.ccm_cosine.entries("cosine") if self.ccm_cosine else None,
        }

    @cached_across_epsilon
    def _shuffles(self) -> list[Batch]:
        """Those that give the chance levels: none until all have run.

        One with a diverged fit is left out. It would count as less stable than the real labels, which it does not show.
        """
        shuffles = self._study.batches_of("shuffle")
        if len(shuffles) < self._study.folder.spec.shuffles:
            return []
        return [batch for batch in shuffles if batch.shuffle not in self.diverged_shuffles]

    def _confirmed(self, measure: Callable[[Profiles], Similarity]) -> dict[str, AgainstChance]:
        study = self._study
        shuffled_profiles = [study.profiles(batch) for batch in self._shuffles]
        found = {}
        for kind, profiles in study.profiles(study.batch_of("confirm")).items():
            observed = measure(profiles)
            shuffled = [measure(by_kind[kind]).mean if kind in by_kind else np.nan for by_kind in shuffled_profiles]
            found[kind] = AgainstChance(observed, Chance.from_shuffles(observed.mean, shuffled))
        return found

    def _confirmation_rows(self) -> list[dict[str, Any]]:
        rows = []
        for kind, spearman in self.spearman.items():
            row: dict[str, Any] = {"trial": self._study.complete_trial(None), "purpose": "confirm", "profile": kind}
            row |= _spearman_cells(spearman.observed)
            row |= spearman.entries("spearman")
            row |= self.nogueira[kind].entries("nogueira", "nogueira_")
            if kind == "cip" and self.ccm_cosine is not None:
                row |= self.ccm_cosine.entries("ccm_cosine", "ccm_cosine_")
            rows.append(row)
        return rows

    def _entry(self, kind: str) -> dict[str, Any]:
        study = self._study
        in_search = pd.Series([trial_stability(study, trial, kind) for trial in study.solutions(kind)], dtype=float)
        ranked = []
        if kind in self.spearman:
            ranked = confirmed_ranks(study, kind).dropna(subset="rank_median")["feature"].tolist()
        return {
            **self.spearman.get(kind, NOT_MEASURED).entries("spearman"),
            "close_low": in_search.min(),
            "close_high": in_search.max(),
            "close_trials": int(in_search.count()),
            "top_k": self.nogueira.get(kind, NOT_MEASURED).entries("nogueira"),
            "top_features": ranked[:N_TOP_FEATURES],
            "reason": self.why_undefined(kind),
        }

    def _nogueira(self, profiles: Profiles) -> Similarity:
        return stability.between_folds(stability.nogueira(profiles.values, self._study.top_k), profiles.keys)

    def _ccm_cosine(self, batch: Batch) -> Similarity:
        fits = self._study.folder.stored_fits(batch, only=["omega"])
        cosines = stability.ccm_cosine(_aligned_omegas(list(fits.values())))
        return stability.between_folds(cosines, np.array(list(fits)).reshape(-1, len(KEY)))


def trial_stability(study: Snapshot, trial: int, kind: str) -> float:
    """The mean Spearman correlation between the folds of a trial's search."""
    stored = study.rows[trial].get(f"{kind}_stability")
    if stored is not None:
        return float(stored)
    return study.cached(("stability", trial, kind), lambda: _spearman(study.search_profiles(trial)[kind]).mean)


def _spearman(profiles: Profiles) -> Similarity:
    return stability.between_folds(stability.spearman(profiles.values), profiles.keys)


def _spearman_cells(similarity: Similarity) -> dict[str, float]:
    return {
        "spearman": similarity.mean,
        "low": similarity.low,
        "high": similarity.high,
        "pairs": similarity.pairs,
        "undefined": similarity.undefined,
    }


def _aligned_omegas(fits: list[StoredFit]) -> list[Floats]:
    """Each fit's Ω over the inputs of all: a fit that never saw a category gives it no weight."""
    omegas = [pd.DataFrame(fit.arrays["omega"], columns=fit.preprocessor.input_keys) for fit in fits]
    inputs = list(dict.fromkeys(key for omega in omegas for key in omega.columns))
    return [omega.reindex(columns=inputs, fill_value=0.0).to_numpy() for omega in omegas]
