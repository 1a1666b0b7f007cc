"""How the model families of one study compare: in score, and in the features that they rely on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from analysis.explanations.family_agreement import Across, compare_families
from analysis.explanations.verdicts import CONCLUSIONS, EFFECT, NOT_SHOWN, SIGNIFICANCE_LEVEL
from analysis.performance.diversity_cost import CostVerdict
from analysis.performance.family_scores import BestOf, prototype_cost
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.results.topics.explanations.verdicts import FeatureSet, Verdicts
from study.results.topics.scores import Scores
from study.seeds import Stream, generator
from study.storage.trial_scores import scored_rows, share_correct_so_far

COLUMNS = ["model", "has_prototypes", "trials", "best_trial", "in_search", "corrected", "low", "high", "beats_chance"]
FEATURE_COLUMNS = ["feature", "features", "across", "model", "conclusion", *EFFECT, "p_holm"]


class NoAgreement(StrEnum):
    """Why the families' features are not compared, as the summary words it."""

    FEW_BEAT_CHANCE = "fewer than two families are shown to beat chance"
    NOT_TESTED = (
        "the best trial of some family has not been tested; it needs a finished study and a verdict_trials above 0"
    )


@dataclass(frozen=True)
class PrototypeCost:
    """How far the best `trial` with prototypes scores under the best `other_trial`, with the 95% interval.

    `trials` and `other_trials` say of how many each is the best.
    """

    trial: int
    model: str
    trials: int
    other_trial: int
    other_model: str
    other_trials: int
    cost: float
    low: float
    high: float
    verdict: CostVerdict


@dataclass(frozen=True)
class Shared:
    """A feature or cluster, and the `models` that are shown to rely on it."""

    features: tuple[str, ...]
    models: tuple[str, ...]

    @property
    def name(self) -> str:
        """As a sentence has it."""
        return FeatureSet(self.features).name


class Families(Topic):
    """Each family speaks through its best trial, whether or not that is close to optimum. So ε changes nothing."""

    @cached_across_epsilon
    def leaders(self) -> dict[str, int]:
        """The best trial of each family, best first. Empty unless several families have a complete trial."""
        study = self._study
        trials = study.selection.best_of_families if study.selection else ()
        return {study.trials[trial].model: trial for trial in trials} if len(trials) > 1 else {}

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a family."""
        study = self._study
        rows = []
        for model, trial in self.leaders.items():
            best = self._best_by_family[model]
            n_trials = len(self._competing([model]))
            figures = [study.rows[trial][study.accuracy], best.score.score, best.score.low, best.score.high]
            rows.append([model, self._has_prototypes(model), n_trials, trial, *figures, best.beats_chance])
        return pd.DataFrame(rows, columns=COLUMNS)

    @cached_across_epsilon
    def cost(self) -> PrototypeCost | None:
        """None unless the study has both kinds of family, and its model is shown to beat chance."""
        study = self._study
        with_prototypes = [model for model in self.leaders if self._has_prototypes(model)]
        without = [model for model in self.leaders if model not in with_prototypes]
        if not with_prototypes or not without or study.topic(Scores).why_no_claims:
            return None
        rows = scored_rows(study.folder.data, study.accuracy)
        found = prototype_cost(rows, self._best_of(with_prototypes), self._best_of(without))
        return PrototypeCost(
            trial=self.leaders[with_prototypes[0]],
            model=with_prototypes[0],
            trials=len(self._competing(with_prototypes)),
            other_trial=self.leaders[without[0]],
            other_model=without[0],
            other_trials=len(self._competing(without)),
            **asdict(found),
            verdict=found.verdict,
        )

    @cached_across_epsilon
    def compared(self) -> list[str]:
        """The families whose features are compared. One that has learned nothing would disagree with all others."""
        return [model for model, best in self._best_by_family.items() if best.beats_chance]

    @cached_across_epsilon
    def withheld(self) -> Reason | NoAgreement | None:
        """Why the features of several families are not compared, if they are not."""
        verdicts = self._study.topic(Verdicts)
        if not verdicts.is_pooled:
            return Reason.NO_EVIDENCE_BY_PERSON
        if verdicts.withheld is not None:
            return verdicts.withheld
        if len(self.compared) < 2:
            return NoAgreement.FEW_BEAT_CHANCE
        if any(self.leaders[model] not in verdicts.reliance_by_trial for model in self.compared):
            return NoAgreement.NOT_TESTED
        return None

    @cached_across_epsilon
    def features(self) -> pd.DataFrame:
        """One row a family and feature or cluster. Those that are shown to matter come first, by their mean effect."""
        if not self.leaders or self.withheld:
            return pd.DataFrame(columns=FEATURE_COLUMNS)
        verdicts = self._study.topic(Verdicts)
        assert verdicts.importance is not None
        sets = [[name] for name in self._study.features] + verdicts.importance.clusters
        agreement = compare_families(
            [verdicts.reliance_by_trial[self.leaders[model]] for model in self.compared],
            [None if self._has_linear_margin(model) else verdicts.association for model in self.compared],
        )

        of_sets = pd.DataFrame(
            {
                "feature": [FeatureSet(tuple(members)).name for members in sets],
                "features": sets,
                "across": [conclusion.value for conclusion in agreement.across],
            }
        )
        parts = [
            of_sets.join(judged).assign(model=model, conclusion=judged["verdict"].map(CONCLUSIONS))
            for model, judged in zip(self.compared, agreement.by_family, strict=True)
        ]
        table = pd.concat(parts).rename_axis("set").reset_index()
        table = table.assign(
            is_shown=table["across"] != Across.NONE, size=table.groupby("set")["effect"].transform("mean")
        )
        table = table.sort_values(["is_shown", "size", "set"], ascending=[False, False, True], ignore_index=True)
        return table[FEATURE_COLUMNS]

    def shared(self, across: Across) -> tuple[Shared, ...]:
        """What gets that conclusion, with a cluster in place of those members that no further family relies on."""
        shown = self.features[(self.features["across"] == across) & (self.features["conclusion"] != NOT_SHOWN)]
        models_by_set: dict[tuple[str, ...], list[str]] = {}
        for members, model in zip(shown["features"], shown["model"], strict=True):
            models_by_set.setdefault(tuple(members), []).append(model)
        found = [Shared(members, tuple(models)) for members, models in models_by_set.items()]
        return tuple(part for part in found if not any(_holds(whole, part) for whole in found))

    @property
    def doubtful(self) -> tuple[str, ...]:
        """The families without a linear margin that rely on something for which nothing else vouches.

        A family with a linear margin does, and so does the test that the set differs between the classes.
        """
        shown = self.features[self.features["conclusion"] != NOT_SHOWN]
        if shown.empty:
            return ()
        vouches = shown["model"].map(self._has_linear_margin)
        if not self._study.folder.data.kind.has_pictures:
            vouches |= shown["p_holm"] <= SIGNIFICANCE_LEVEL
        is_vouched_for = vouches.groupby(shown["features"].map(tuple)).transform("any")
        return tuple(sorted(set(shown.loc[~is_vouched_for, "model"])))

    def summary(self) -> dict[str, Any]:
        if not self.leaders:
            return {"families": None}
        lists = {"all": Across.ALL, "one_only": Across.ONE, "some": Across.SOME}
        return {
            "families": {
                "scores": self.table.to_dict("records"),
                "prototype_cost": None if self.cost is None else asdict(self.cost),
                "compared": [] if self.withheld else self.compared,
                "reason": self.withheld,
                **{name: [asdict(found) for found in self.shared(across)] for name, across in lists.items()},
            }
        }

    @cached_across_epsilon
    def _best_by_family(self) -> dict[str, BestOf]:
        return {model: self._best_of([model]) for model in self.leaders}

    def _best_of(self, models: Sequence[str]) -> BestOf:
        """Of all trials of those families, of which the first has the best."""
        study = self._study
        data = study.folder.data
        spec = study.folder.spec
        trials = self._competing(models)
        correct = np.stack([share_correct_so_far(data, study.records[trial].predicted) for trial in trials])
        rng = generator(spec.seed, Stream.BOOTSTRAP)  # the same draws for all, so that their noise cancels
        return BestOf.among(
            scored_rows(data, study.accuracy), correct, trials.index(self.leaders[models[0]]), spec.folds, rng
        )

    def _competing(self, models: Sequence[str]) -> list[int]:
        """Stopping is a part of the choice, so the stopped trials compete too."""
        study = self._study
        return [trial for trial in sorted([*study.complete, *study.stopped]) if study.trials[trial].model in models]

    def _has_linear_margin(self, model: str) -> bool:
        return self._study.folder.manifest.family(model).linear_margin

    def _has_prototypes(self, model: str) -> bool:
        return "prototypes" not in self._study.folder.manifest.family(model).missing


def _holds(whole: Shared, part: Shared) -> bool:
    return set(part.features) < set(whole.features) and set(part.models) <= set(whole.models)
