"""The two claims of Panda, Kaden and Villmann (2025), tested on a study."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.explanations import stability
from analysis.explanations import variance_sources as variation
from analysis.explanations.profiles import CCM_KINDS, GAMES, KINDS
from study.results.snapshot import Snapshot
from study.results.topics.features import NO_SIGNAL
from study.results.topics.stability import Stability
from study.storage.keys import FitKey

DIFFERENT = 1 / 3  # of the importance, beyond what sampling moves
STANDS_IN = {"yes": 0.8, "partly": 0.5, "no": -np.inf}  # the least mean Spearman with both games
STRATEGIES = ["feature", "profile", "first", "second"]


class Claims:
    def __init__(self, study: Snapshot, stable: Stability, beats_chance: bool | None) -> None:
        self._study, self._stable = study, stable
        self._withheld = None if beats_chance else "not confirmed yet" if beats_chance is None else NO_SIGNAL

    @cached_property
    def dissimilar(self) -> list[tuple[int, int]]:
        """The two solutions whose ShapCosts differ most, each as its trial and its place among the trial's fits.

        Only a fit within ε of the best trial's on its own split takes part, since a poor one differs anyhow.
        """
        study, chosen = self._study, self._study.selection
        if chosen is None:
            return []
        bar = study.records[chosen.best].scores.mean(axis=2, keepdims=True) - chosen.epsilon - 1e-12
        found = {
            (trial, int(place)): own.values[place]
            for trial, own in study.solutions("shap_cost").items()
            for place in np.flatnonzero(study.records[trial].scores >= bar)
        }
        if len(found) < 2:
            return []
        pair = variation.most_dissimilar(variation.shares(np.array(list(found.values()))))
        return [list(found)[position] for position in pair]

    @cached_property
    def strategies(self) -> pd.DataFrame:
        """Their profiles as shares, with the features that differ most in front."""
        sides = [(self._study.search_profiles(trial), place) for trial, place in self.dissimilar]
        parts = []
        for kind in KINDS if sides else ():
            if all(kind in kinds for kinds, _ in sides):
                shares = [variation.shares(kinds[kind].values[place]) for kinds, place in sides]
                part = pd.DataFrame(dict(zip(STRATEGIES, (self._study.features, kind, *shares), strict=True)))
                parts.append(part.iloc[(-np.abs(shares[0] - shares[1])).argsort(kind="stable")])
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=STRATEGIES)

    def different_strategies(self) -> dict[str, Any]:
        if "shap_cost" not in self._stable.twice:
            return {"answer": None, "reason": "the noise of sampling has not been measured"}
        if not self.dissimilar:
            return {"answer": None, "reason": "fewer than two close-to-optimum solutions have Shapley values"}
        table = self.strategies[self.strategies["profile"] == "shap_cost"].set_index("feature")
        pair = table[["first", "second"]].to_numpy().T
        moved = variation.moved(pair[:1], pair[1:]).item()
        twice = (variation.shares(own.values) for own in self._stable.twice["shap_cost"])
        sampling = variation.moved(*twice).diagonal().mean()
        solutions = []
        for (trial, place), side in zip(self.dissimilar, ("first", "second"), strict=True):
            key = FitKey(*self._study.search_profiles(trial)["shap_cost"].keys[place].tolist())
            top = table[side].nlargest(3).index.tolist()
            score = self._study.records[trial].scores[key]
            solutions.append({"trial": trial, **key._asdict(), "score": score, "top_features": top})
        return {
            "answer": None if self._withheld else "yes" if moved - sampling >= DIFFERENT else "no",
            "reason": self._withheld,
            "moved": moved,
            "moved_by_sampling": sampling,
            "spearman": stability.spearman(pair)[0, 1],
            "solutions": solutions,
        }

    def stand_in(self, kind: str) -> dict[str, Any]:
        """Whether CIP or relevance ranks the features as Shapley values do, within the fits of the confirmation."""
        study = self._study
        own = study.profiles(study.batch_of("confirm"))
        if not (kind in own and study.selection):
            return {"answer": None, "reason": "the recommended model has no CCM" if own else "not confirmed yet"}
        found = {game: stability.agreement(own[kind].values, own[game].values) for game in GAMES}
        lowest = pd.Series([agreed.mean for agreed in found.values()]).min()
        reason = self._withheld or ("the profiles are constant" if np.isnan(lowest) else None)
        entry: dict[str, Any] = {
            "answer": None if reason else next(answer for answer, least in STANDS_IN.items() if lowest >= least),
            "reason": reason,
        }
        for game, agreed in found.items():
            twice = self._stable.twice.get(game)
            ceiling = stability.agreement(twice[0].values, twice[1].values).mean if twice else np.nan
            entry[game] = {"spearman": agreed.mean, "low": agreed.low, "high": agreed.high, "with_itself": ceiling}
        return entry

    def summary(self) -> dict[str, Any]:
        claims = {f"{kind}_stands_in": self.stand_in(kind) for kind in CCM_KINDS}
        return {"claims": {"different_strategies": self.different_strategies(), **claims}}
