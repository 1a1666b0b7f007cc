"""How far profiles and CCMs hold from fold to fold, against chance, and where their variation comes from."""

import itertools
from collections.abc import Iterable
from dataclasses import asdict, astuple
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations import stability
from analysis.explanations import variance_sources as variation
from analysis.explanations.profiles import KINDS, Profiles
from analysis.explanations.stability import Chance, Similarity
from study.results.snapshot import Snapshot, cached_across_epsilon
from study.results.topics.features import confirmed_ranks
from study.storage.keys import Batch
from study.storage.trial_records import read_profiles

SPEARMAN = ["spearman", "low", "high", "pairs", "undefined"]
CHANCE = ["chance", "chance_high", "p_value"]
FIGURE = ["low", "high", *CHANCE]
NOGUEIRA, CCM = ([name, *(f"{name}_{part}" for part in FIGURE)] for name in ("nogueira", "ccm_cosine"))
COLUMNS = ["trial", "purpose", "profile", *SPEARMAN, *CHANCE, *NOGUEIRA, *CCM]
VARIATION = ["profile", *variation.SOURCES, "variance", "trials"]


class Stability:
    def __init__(self, study: Snapshot) -> None:
        self._study, self._confirm = study, study.batch_of("confirm")
        shuffles = study.batches_of("shuffle")
        self._shuffles = shuffles if len(shuffles) == study.folder.spec.shuffles else []

    @cached_across_epsilon
    def confirmed(self) -> dict[str, dict[str, Any]]:
        """By kind: the recommended trial's figures on fresh splits, with their chance levels."""
        rows = {}
        for kind, own in self._study.profiles(self._confirm).items():
            shuffled = [self._study.profiles(batch).get(kind) for batch in self._shuffles]
            rho, top = _spearman(own), self._nogueira(own)
            chance = Chance.of(rho.mean, [_spearman(other).mean if other else np.nan for other in shuffled])
            rows[kind] = dict(zip([*SPEARMAN, *CHANCE], (*_cells(rho), *astuple(chance)), strict=True))
            levels = [self._nogueira(other).mean if other else np.nan for other in shuffled]
            rows[kind] |= _figure(NOGUEIRA, top, levels)
        if self._confirm and "cip" in rows:
            rows["cip"] |= _figure(CCM, self._ccms(self._confirm), [self._ccms(b).mean for b in self._shuffles])
        return rows

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        chosen = self._confirm and self._confirm.trial
        rows = [{"trial": chosen, "purpose": "confirm", "profile": kind, **own} for kind, own in self.confirmed.items()]
        for trial in self._study.complete:
            for kind, profiles in self._study.search_profiles(trial).items():
                figures = dict(zip(SPEARMAN, _cells(_spearman(profiles)), strict=True))
                figures |= _figure(NOGUEIRA, self._nogueira(profiles), [])
                rows.append({"trial": trial, "purpose": "search", "profile": kind, **figures})
        return pd.DataFrame(rows, columns=COLUMNS)

    @cached_across_epsilon
    def agreement(self) -> pd.DataFrame:
        study = self._study
        sets = [(batch.trial, "confirm", study.profiles(batch)) for batch in study.batches_of("confirm")]
        sets += [(trial, "search", study.search_profiles(trial)) for trial in study.complete]
        rows = [
            (trial, purpose, a, b, *_cells(stability.agreement(kinds[a].values, kinds[b].values)))
            for trial, purpose, kinds in sets
            for a, b in itertools.combinations(kinds, 2)
        ]
        return pd.DataFrame(rows, columns=["trial", "purpose", "profile", "other", *SPEARMAN])

    @cached_across_epsilon
    def twice(self) -> dict[str, tuple[Profiles, Profiles]]:
        """By kind: the reseeded fits, explained twice from different random numbers."""
        if (batch := self._study.batch_of("reseed")) is None:
            return {}
        again = read_profiles(self._study.folder, batch, "resampled")
        return {kind: (own, again.get(kind, own)) for kind, own in self._study.profiles(batch).items()}

    @cached_property
    def variation(self) -> pd.DataFrame:
        spec, rows = self._study.folder.spec, []
        for kind, own in self._study.profiles(self._confirm).items():
            if kind not in self.twice or (len(own.keys), len(self.twice[kind][0].keys)) != (spec.fits, spec.folds):
                continue  # a diverged fit leaves its partner without a match
            trials = np.array([other.values for other in self._study.solutions(kind).values()])
            given = (own.values[:: spec.seeds], *(other.values for other in self.twice[kind]), trials)
            parts = pd.Series(asdict(variation.variances(*map(variation.shares, given))))
            rows.append([kind, *(parts / (parts.sum() or np.nan)), parts.sum(), len(trials)])
        return pd.DataFrame(rows, columns=VARIATION)

    def close_range(self, kind: str) -> dict[str, Any]:
        """The stability of the close-to-optimum trials in the search."""
        found = pd.Series([trial_stability(self._study, n, kind) for n in self._study.solutions(kind)], dtype=float)
        return {"close_low": found.min(), "close_high": found.max(), "close_trials": int(found.count())}

    def summary(self) -> dict[str, Any]:
        cip = self.confirmed.get("cip", {})
        return {
            "top_k": self._study.top_k,
            "stability": {kind: self._entry(kind) for kind in KINDS},
            "ccm_similarity": _nested(cip, CCM, "cosine") if cip else None,
            "variation": self.variation.set_index("profile").to_dict("index"),
        }

    def _entry(self, kind: str) -> dict[str, Any]:
        study, own = self._study, self.confirmed.get(kind, {})
        reason: str | None = "no trial is complete"
        if study.selection is not None:
            reason = study.folder.manifest.family(study.trials[study.selection.recommended].model).missing.get(kind)
        if reason is None and np.isnan(own.get("spearman", np.nan)):
            reason = "undefined: the profiles are constant" if own else "not confirmed yet"
        ranked = confirmed_ranks(study, kind).dropna(subset="rank_median")["feature"].tolist() if own else []
        return {
            **{name: own.get(name) for name in ("spearman", *FIGURE)},
            **self.close_range(kind),
            "top_k": _nested(own, NOGUEIRA, "nogueira"),
            "top_features": ranked[:3],
            "reason": reason,
        }

    def _nogueira(self, profiles: Profiles) -> Similarity:
        return stability.between_folds(stability.nogueira(profiles.values, self._study.top_k), profiles.keys)

    def _ccms(self, batch: Batch) -> Similarity:
        fits = self._study.folder.stored_fits(batch, only=["omega"])
        omegas = _aligned((fit.arrays["omega"], fit.preprocessor.input_keys) for fit in fits.values())
        return stability.between_folds(stability.ccm_cosine(omegas), np.array(list(fits)).reshape(-1, 3))


def trial_stability(study: Snapshot, trial: int, kind: str) -> float:
    """The mean Spearman in the search."""
    if (stored := study.rows[trial].get(f"{kind}_stability")) is not None:
        return float(stored)
    return study.cached(("stability", trial, kind), lambda: _spearman(study.search_profiles(trial)[kind]).mean)


def _spearman(profiles: Profiles) -> Similarity:
    return stability.between_folds(stability.spearman(profiles.values), profiles.keys)


def _cells(found: Similarity) -> tuple[float, ...]:
    """For the columns SPEARMAN."""
    return found.mean, found.low, found.high, found.pairs, found.undefined


def _figure(names: list[str], observed: Similarity, shuffled: list[float]) -> dict[str, float]:
    values = (observed.mean, observed.low, observed.high, *astuple(Chance.of(observed.mean, shuffled)))
    return dict(zip(names, values, strict=True))


def _nested(row: dict[str, Any], columns: list[str], name: str) -> dict[str, Any]:
    return {key: row.get(column) for key, column in zip([name, *FIGURE], columns, strict=True)}


def _aligned(factors: Iterable[tuple[Floats, list[str]]]) -> list[Floats]:
    """Over the same inputs: a fit that never saw a category gives it no weight."""
    frames = [pd.DataFrame(omega, columns=inputs) for omega, inputs in factors]
    inputs = list(dict.fromkeys(name for frame in frames for name in frame.columns))
    return [frame.reindex(columns=inputs, fill_value=0.0).to_numpy() for frame in frames]
