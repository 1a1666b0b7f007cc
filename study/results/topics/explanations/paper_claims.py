"""The two claims of Panda, Kaden and Villmann (2025), tested on a study.

One is that equally accurate solutions use different strategies. The other is that CIP stands in for Shapley values.
Both are about GMLVQ, so only its fits give an answer. A study without them still gets the figures.
"""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.explanations import stability
from analysis.explanations.paper_claims import mean_shares, stands_in, strategies_differ
from analysis.explanations.profiles import CCM_KINDS, GAMES, KINDS, Profiles
from analysis.explanations.variance_sources import most_dissimilar, moved, shares
from study.results.topics.base import ROUNDING, Reason, Topic
from study.results.topics.explanations.variation import Variation
from study.results.topics.scores import Scores
from study.storage.keys import FitKey

MODEL = "gmlvq"
N_TOP_FEATURES = 3
MIN_RELATIVE_LEAD = 0.25
STRATEGY_COLUMNS = ["feature", "profile", "first", "second"]


class Solution(NamedTuple):
    """One fit of a close-to-optimum trial, by its place among the fits of that trial's search."""

    trial: int
    place: int


@dataclass(frozen=True)
class Strategy:
    """A solution, with its score and the features that lead its ShapCosts."""

    trial: int
    repeat: int
    fold: int
    seed: int
    score: float
    top_features: tuple[str, ...]


@dataclass(frozen=True)
class Contrast:
    """The two most dissimilar solutions. `moved` is the part of the importance that they give to different features."""

    moved: float
    moved_by_sampling: float
    spearman: float
    solutions: tuple[Strategy, Strategy]


@dataclass(frozen=True)
class TrialContrast:
    """The two trials whose mean ShapCosts differ most, and the features that each relies on more than the other."""

    moved: float
    trials: tuple[int, int]
    favoured_features: tuple[tuple[str, ...], tuple[str, ...]]


@dataclass(frozen=True)
class StrategiesClaim:
    """It has either an `answer`, "yes" or "no", or the `reason` why there is none."""

    answer: str | None
    reason: Reason | None
    contrast: Contrast | None = None
    between_trials: TrialContrast | None = None

    def entries(self) -> dict[str, Any]:
        """As the summary has them."""
        figures = asdict(self.contrast) if self.contrast else {}
        between_trials = asdict(self.between_trials) if self.between_trials else None
        return {"answer": self.answer, "reason": self.reason, **figures, "between_trials": between_trials}


@dataclass(frozen=True)
class Agreement:
    """A profile's Spearman correlation with a game's Shapley values. `with_itself` is the most that sampling allows."""

    spearman: float
    low: float
    high: float
    with_itself: float


@dataclass(frozen=True)
class StandInClaim:
    """It has either an `answer`, "yes", "partly" or "no", or the `reason` why there is none."""

    answer: str | None
    reason: Reason | None
    by_game: dict[str, Agreement] = field(default_factory=dict)

    def entries(self) -> dict[str, Any]:
        """As the summary has them."""
        figures = {game: asdict(agreement) for game, agreement in self.by_game.items()}
        return {"answer": self.answer, "reason": self.reason, **figures}


class Claims(Topic):
    """Neither claim gets an answer unless the model is shown to beat chance."""

    @cached_property
    def _shapley_by_trial(self) -> dict[int, Profiles]:
        """The ShapCosts of the close-to-optimum GMLVQ trials that have them, best first."""
        by_trial = self._study.solutions("shap_cost")
        return {trial: profiles for trial, profiles in by_trial.items() if self._study.trials[trial].model == MODEL}

    @cached_property
    def dissimilar(self) -> list[Solution]:
        """The two solutions whose ShapCosts differ most, or none.

        Only a fit within ε of the best trial's on the same split takes part, since a poor one differs anyhow.
        """
        study = self._study
        chosen = study.selection
        if chosen is None:
            return []
        best_by_split = study.records[chosen.best].scores.mean(axis=2, keepdims=True)
        candidates = []
        profiles = []
        for trial, of_trial in (self._shapley_by_trial or study.solutions("shap_cost")).items():
            is_close = study.records[trial].scores >= best_by_split - chosen.epsilon - ROUNDING
            for place in np.flatnonzero(is_close):
                candidates.append(Solution(trial, int(place)))
                profiles.append(of_trial.values[place])
        if len(candidates) < 2:
            return []
        first, second = most_dissimilar(shares(np.array(profiles)))
        return [candidates[first], candidates[second]]

    @cached_property
    def strategies(self) -> pd.DataFrame:
        """The profiles of those two as shares, with the features that differ most in front."""
        if not self.dissimilar:
            return pd.DataFrame(columns=STRATEGY_COLUMNS)
        first, second = self.dissimilar
        of_first = self._study.search_profiles(first.trial)
        of_second = self._study.search_profiles(second.trial)
        parts: list[pd.DataFrame] = []
        for kind in KINDS:
            if kind in of_first and kind in of_second:
                part = pd.DataFrame({"feature": self._study.features, "profile": kind})
                part["first"] = shares(of_first[kind].values[first.place])
                part["second"] = shares(of_second[kind].values[second.place])
                differences = np.abs(part["first"].to_numpy() - part["second"].to_numpy())
                parts.append(part.iloc[(-differences).argsort(kind="stable")])
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def different_strategies(self) -> StrategiesClaim:
        """Whether trials that the data cannot tell apart rely on different features."""
        reseeded = self._study.topic(Variation).reseeded.get("shap_cost")
        if reseeded is None:
            return StrategiesClaim(None, Reason.NO_RESAMPLING)
        if not self.dissimilar:
            return StrategiesClaim(None, Reason.FEW_SOLUTIONS)

        table = self.strategies[self.strategies["profile"] == "shap_cost"].set_index("feature")
        pair = table[["first", "second"]].to_numpy().T
        by_sampling = moved(shares(reseeded.first.values), shares(reseeded.second.values)).diagonal()
        first, second = self.dissimilar
        contrast = Contrast(
            moved=float(moved(pair[:1], pair[1:]).item()),
            moved_by_sampling=float(by_sampling.mean()),
            spearman=float(stability.spearman(pair)[0, 1]),
            solutions=(self._strategy(first, table["first"]), self._strategy(second, table["second"])),
        )
        between_trials = self._between_trials()
        doubt = self._study.topic(Scores).why_no_claims
        if doubt is not None:
            return StrategiesClaim(None, doubt, contrast, between_trials)
        if between_trials is None:
            reason = Reason.ONE_GMLVQ_TRIAL if self._shapley_by_trial else Reason.NO_GMLVQ
            return StrategiesClaim(None, reason, contrast)
        answer = strategies_differ(between_trials.moved, contrast.moved, contrast.moved_by_sampling)
        return StrategiesClaim(answer, None if answer else Reason.ONLY_FITS_DIFFER, contrast, between_trials)

    def stand_in(self, kind: str) -> StandInClaim:
        """Whether CIP or relevance ranks the features as Shapley values do, within the fits of one GMLVQ trial.

        That is the recommended trial in the confirmation, or else the best close-to-optimum one in the search.
        """
        study = self._study
        scores = study.topic(Scores)
        profiles = study.profiles(study.batch_of("confirm"))
        if not profiles:
            return StandInClaim(None, scores.why_unconfirmed)
        recommended = study.complete_trial(None)
        trial = recommended
        if study.trials[recommended].model != MODEL and self._shapley_by_trial:
            trial = next(iter(self._shapley_by_trial))
            profiles = study.search_profiles(trial)
        if kind not in profiles:
            return StandInClaim(None, Reason.NO_GMLVQ)

        by_game = {}
        for game in GAMES:
            found = stability.agreement(profiles[kind].values, profiles[game].values)
            with_itself = self._agreement_with_itself(game) if trial == recommended else np.nan
            by_game[game] = Agreement(found.mean, found.low, found.high, with_itself)
        if scores.why_no_claims is not None:
            return StandInClaim(None, scores.why_no_claims, by_game)
        if study.trials[trial].model != MODEL:
            return StandInClaim(None, Reason.NO_GMLVQ, by_game)
        correlations = [agreement.spearman for agreement in by_game.values() if not np.isnan(agreement.spearman)]
        if not correlations:
            return StandInClaim(None, Reason.CONSTANT_PROFILES, by_game)
        return StandInClaim(stands_in(correlations), None, by_game)

    def summary(self) -> dict[str, Any]:
        claims = {"different_strategies": self.different_strategies.entries()}
        for kind in CCM_KINDS:
            claims[f"{kind}_stands_in"] = self.stand_in(kind).entries()
        return {"claims": claims}

    def _between_trials(self) -> TrialContrast | None:
        if len(self._shapley_by_trial) < 2:
            return None
        trials = list(self._shapley_by_trial)
        by_trial = np.array([mean_shares(profiles.values) for profiles in self._shapley_by_trial.values()])
        first, second = most_dissimilar(by_trial)
        lead_of_first = pd.Series(by_trial[first] - by_trial[second], index=list(self._study.features))
        return TrialContrast(
            moved=float(moved(by_trial[[first]], by_trial[[second]]).item()),
            trials=(trials[first], trials[second]),
            favoured_features=(_favoured(lead_of_first), _favoured(-lead_of_first)),
        )

    def _strategy(self, solution: Solution, share_by_feature: pd.Series) -> Strategy:
        keys = self._study.search_profiles(solution.trial)["shap_cost"].keys
        key = FitKey(*keys[solution.place].tolist())
        return Strategy(
            trial=solution.trial,
            repeat=key.repeat,
            fold=key.fold,
            seed=key.seed,
            score=float(self._study.records[solution.trial].scores[key]),
            top_features=tuple(share_by_feature.nlargest(N_TOP_FEATURES).index),
        )

    def _agreement_with_itself(self, game: str) -> float:
        twice = self._study.topic(Variation).reseeded.get(game)
        if twice is None:
            return np.nan
        return stability.agreement(twice.first.values, twice.second.values).mean


def _favoured(lead: pd.Series) -> tuple[str, ...]:
    """The few features in which one trial's share leads most, without those whose lead is slight beside the largest."""
    largest = lead.nlargest(N_TOP_FEATURES)
    return tuple(largest.index[largest >= MIN_RELATIVE_LEAD * largest.max()])
