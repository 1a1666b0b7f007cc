"""Whether the close-to-optimum trials rely on each feature, and on each cluster of correlated features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.effects.association import association
from analysis.explanations import verdicts
from analysis.explanations.reliance import Reliance, total
from analysis.explanations.verdicts import ALWAYS, CONCLUSIONS, CONDITIONAL_EVIDENCE, EVIDENCE, NEVER, SOMETIMES
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.results.topics.explanations.features import RANKS, rank_table, ranks_over_fits
from study.results.topics.explanations.orderings import Orderings
from study.results.topics.scores import Scores
from study.storage.keys import KEY, Batch
from study.wording import joined
from trainables.core.family import Family

JUDGEMENT = ["verdict", "conclusion", *EVIDENCE]
BY_SOLUTION = ["important_share", "pfi"]
OF_CLUSTER = ["cluster", "cluster_verdict", "cluster_conclusion"]
COLUMNS = ["feature", *JUDGEMENT, *CONDITIONAL_EVIDENCE, *BY_SOLUTION, *RANKS, "top_share", *OF_CLUSTER, "solutions"]
CLUSTER_COLUMNS = ["cluster", "features", *JUDGEMENT, *BY_SOLUTION]
MAX_NAMED_MEMBERS = 3  # of a cluster


@dataclass(frozen=True)
class Importance:
    """The tested permutation feature importance (PFI) of the solutions.

    Attributes
    ----------
    clusters
        The features of each cluster.
    pfi, p_values
        (solutions, sets), where the sets are first each feature and then each cluster. If no solution could be
        tested, `pfi` has all of them and `p_values` none.
    n_trials
        How many trials the solutions come from.
    """

    clusters: list[list[str]]
    pfi: Floats
    p_values: Floats
    n_trials: int


@dataclass(frozen=True)
class FeatureSet:
    """One feature or a cluster of several.

    `effect` is the share of the models' separation of the classes that is lost without it, and `low` and `high` end
    its 95% interval. They are None for a feature that only its conditional test shows, and in a folder of format 1.
    """

    features: tuple[str, ...]
    effect: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def name(self) -> str:
        """As a sentence has it."""
        if len(self.features) == 1:
            return self.features[0]
        return f"the cluster ({joined(self.features, MAX_NAMED_MEMBERS)})"


class Verdicts(Topic):
    """Verdicts rest on scrambling the held-out rows of the close-to-optimum trials' fits in the search."""

    @property
    def is_pooled(self) -> bool:
        """Whether there is evidence by person. A folder of format 1 has only each fit's own test."""
        return self._study.folder.manifest.format_version > 1

    @cached_property
    def trials(self) -> tuple[int, ...]:
        """The close-to-optimum trials that may count.

        A model without a linear margin, such as a network, also loses margin on a row that scrambling has only made
        unusual, so correlated noise can seem to matter to it. Such trials count only if one of them is recommended.
        """
        study = self._study
        if study.selection is None or not self.is_pooled or not self._family(study.selection.recommended).linear_margin:
            return study.close
        return tuple(trial for trial in study.close if self._family(trial).linear_margin) or study.close

    @cached_property
    def importance(self) -> Importance | None:
        """None until a close-to-optimum trial has been explained."""
        table = self._stored_importance[self._stored_importance["trial"].isin(self.trials)]
        if table.empty:
            return None
        # Each solution stored one row for each set, in the same order.
        n_solutions = len(table.drop_duplicates(["trial", *KEY]))
        pfi = table["value"].to_numpy(float).reshape(n_solutions, -1)
        p_values = table["p_value"].to_numpy(float).reshape(n_solutions, -1)
        sets = table["features"].iloc[: pfi.shape[1]]
        clusters = [list(members) for members in sets.iloc[len(self._study.features) :]]

        was_tested = ~np.isnan(p_values).any(axis=1)
        if was_tested.any():
            pfi = pfi[was_tested]
        return Importance(clusters, pfi, p_values[was_tested], table["trial"].nunique())

    @property
    def n_solutions(self) -> int:
        """How many fits the verdicts rest on."""
        return len(self.importance.pfi) if self.importance else 0

    @property
    def n_trials(self) -> int:
        """How many trials those come from."""
        return self.importance.n_trials if self.importance else 0

    @cached_property
    def withheld(self) -> Reason | None:
        """Why there are no verdicts, if there are none."""
        if not self._study.folder.manifest.kind.has_features:
            return Reason.NO_FEATURES
        doubt = self._study.topic(Scores).why_no_claims
        if doubt is not None:
            return Reason.NOT_TESTED if doubt is Reason.NOT_CONFIRMED else doubt
        if self.importance is None:
            return Reason.NOT_TESTED
        if not len(self.importance.p_values):
            return Reason.SMALL_FOLDS
        return None

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a feature, the most important first."""
        if self.importance is None:
            return pd.DataFrame(columns=COLUMNS)
        names = self._study.features
        pfi = self.importance.pfi[:, : len(names)]
        table = self._judgements.iloc[: len(names)].join(ranks_over_fits(names, pfi))
        table["top_share"] = verdicts.top_share(pfi, self._study.top_k)
        table["solutions"] = len(pfi)

        clusters = self.clusters.set_index("cluster")
        cluster_of = {name: number for number, members in clusters["features"].items() for name in members}
        table["cluster"] = table["feature"].map(cluster_of).astype("Int64")
        table["cluster_verdict"] = table["cluster"].map(clusters["verdict"]).astype("str")
        table["cluster_conclusion"] = table["cluster_verdict"].map(CONCLUSIONS).astype("str")
        return _most_important_first(table)[COLUMNS]

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """One row a cluster, numbered from 1 for the most important. `features` holds lists."""
        if self.importance is None:
            return pd.DataFrame(columns=CLUSTER_COLUMNS)
        table = self._judgements.iloc[len(self._study.features) :]
        table = table.assign(features=pd.Series(self.importance.clusters, table.index, object))
        table = _most_important_first(table)
        return table.assign(cluster=table.index + 1)[CLUSTER_COLUMNS]

    @cached_property
    def beside_ranks(self) -> pd.DataFrame:
        """The features' ranks in each kind of profile, with their verdicts."""
        by_feature = self.table.set_index("feature")[["verdict", "cluster", "conclusion"]]
        return rank_table(self._study).join(by_feature, on="feature")

    @cached_property
    def n_people(self) -> int:
        """How many people one repeat's fits were measured on. In a long table those are a sample."""
        n_people = int(self._study.folder.data.groups.max()) + 1
        if not self._close_reliance:
            return n_people
        spec = self._study.folder.spec
        return round(float(self._close_reliance[0].weights.sum()) / (spec.repeats * spec.seeds))

    @property
    def nonlinear_families(self) -> tuple[str, ...]:
        """The titles of the families behind the verdicts that have no linear margin."""
        tested = set(self._stored_importance["trial"]) & set(self.trials)
        return tuple(sorted({family.title for family in map(self._family, tested) if not family.linear_margin}))

    @cached_property
    def association(self) -> Floats | None:
        """The p-value that each set differs between the classes. It vouches for models without a linear margin."""
        data = self._study.folder.data
        if self.importance is None or data.kind.has_pictures:
            return None
        positions = {name: position for position, name in enumerate(self._study.features)}
        clusters = [[positions[name] for name in members] for members in self.importance.clusters]
        return association(data.shown_study_features, data.study_labels, data.groups, clusters)

    @property
    def doubtful_families(self) -> tuple[str, ...]:
        """The `nonlinear_families`, unless every verdict that they give is vouched for by the `association`."""
        if not self.nonlinear_families or not self.is_pooled or self.association is None:
            return self.nonlinear_families
        is_shown = self._judgements["verdict"].isin([ALWAYS, SOMETIMES])
        is_only_conditional = is_shown & (self._judgements["p_holm"] > verdicts.SIGNIFICANCE_LEVEL)
        return self.nonlinear_families if is_only_conditional.any() else ()

    @property
    def detectable_shift(self) -> float | None:
        """How far a feature must set the largest class apart, in standard deviations, to be found as a rule."""
        folder = self._study.folder
        if self._why_not_pooled or self.nonlinear_families or folder.data.kind.has_pictures:
            return None
        first = self._close_reliance[0]
        return verdicts.detectable_shift(
            verdicts.class_shares(folder.data.study_labels, folder.data.groups),
            self.n_people,
            n_tests=len(first.plain) + len(first.conditional),
            n_shuffles=folder.spec.repeats * folder.spec.explain.pfi_repeats,
        )

    @property
    def reliance_by_trial(self) -> dict[int, Reliance]:
        """The evidence of every trial that has been tested, close to optimum or not."""
        return {batch.trial: reliance for batch, reliance in self._stored_reliance.items()}

    @property
    def candidates(self) -> list[str] | None:
        """The features on the list whose false-discovery rate is `FALSE_DISCOVERY_RATE`."""
        if self._why_not_pooled:
            return None
        return self.table.loc[self.table["q_value"] <= verdicts.FALSE_DISCOVERY_RATE, "feature"].tolist()

    @property
    def adds_to_others(self) -> list[str] | None:
        """The features that are shown to add to all the others, the one that adds most first."""
        if self._why_not_conditional:
            return None
        adding = self.table[self.table["adds_to_others"]]
        return adding.sort_values("conditional_effect", ascending=False, kind="stable")["feature"].tolist()

    def sets_with(self, verdict: str) -> tuple[FeatureSet, ...]:
        """What gets that verdict, the largest first, with a cluster that does so in place of its members."""
        clusters = self.clusters[self.clusters["verdict"] == verdict]
        singles = self.table[(self.table["verdict"] == verdict) & (self.table["cluster_verdict"] != verdict)]
        rows = clusters.to_dict("records")
        rows += [single | {"features": [single["feature"]]} for single in singles.to_dict("records")]
        rows.sort(key=lambda row: -row["effect" if self.is_pooled else "pfi"])

        found = []
        for row in rows:
            is_measured = row["p_holm"] <= verdicts.SIGNIFICANCE_LEVEL and not np.isnan(row["effect"])
            figures = [row[name] for name in verdicts.EFFECT] if is_measured else []
            found.append(FeatureSet(tuple(row["features"]), *figures))
        return tuple(found)

    def features_with(self, verdict: str) -> list[str]:
        """The features that get that verdict when taken singly, the most important first."""
        return self.table.loc[self.table["verdict"] == verdict, "feature"].tolist()

    def summary(self) -> dict[str, Any]:
        by_rank = self.table.sort_values("rank_median", kind="stable")["feature"]
        leading = by_rank.head(self._study.top_k + 1).tolist()  # one more, to tell whether the top k stand apart
        return {
            "verdicts": {
                "reason": self.withheld,
                "solutions": self.n_solutions,
                "trials": self.n_trials,
                "always": self.features_with(ALWAYS),
                "sometimes": self.features_with(SOMETIMES),
                "never": self.features_with(NEVER),
                "always_important": [feature_set.name for feature_set in self.sets_with(ALWAYS)],
                "people": self.n_people,
                "detectable_shift": self.detectable_shift,
                "candidates": self.candidates,
                "adds_to_others": self.adds_to_others,
                "pooled_reason": self._why_not_pooled,
                "conditional_reason": self._why_not_conditional,
                "features": self.table.drop(columns="solutions").to_dict("records"),
                "clusters": self.clusters.to_dict("records"),
                "orderings": self._study.topic(Orderings).statements("pfi", leading),
            }
        }

    def _family(self, trial: int) -> Family:
        return self._study.folder.manifest.family(self._study.trials[trial].model)

    @property
    def _why_not_pooled(self) -> Reason | None:
        """Why there are no effects, false-discovery rates or comparisons of trials."""
        if self.withheld is None and not self.is_pooled:
            return Reason.NO_EVIDENCE_BY_PERSON
        return self.withheld

    @property
    def _why_not_conditional(self) -> Reason | None:
        if self._why_not_pooled is None and not len(self._close_reliance[0].conditional):
            return Reason.NO_CONDITIONING
        return self._why_not_pooled

    @cached_across_epsilon
    def _stored_importance(self) -> pd.DataFrame:
        # A folder that was of format 1 once has the same figures in its old batches too.
        batches = self._study.batches_of("reliance") if self.is_pooled else self._study.added_to_search
        return self._study.gather("importance", batches, [])

    @cached_property
    def _close_reliance(self) -> list[Reliance]:
        """That of each close-to-optimum trial that has been tested."""
        batches = self._study.batches_of("reliance")
        return [self._stored_reliance[batch] for batch in batches if batch.trial in self.trials]

    @cached_across_epsilon
    def _stored_reliance(self) -> dict[Batch, Reliance]:
        folder = self._study.folder
        return {
            batch: total(_as_reliance(folder.table(part, "reliance")) for part in folder.parts(batch))
            for batch in self._study.batches_of("reliance")
        }

    @cached_property
    def _judgements(self) -> pd.DataFrame:
        """One row a set, with the verdict and all that it rests on. What is withheld or not measured is missing."""
        assert self.importance is not None
        pfi = self.importance.pfi
        p_values = self.importance.p_values
        n_features = len(self._study.features)
        table = pd.DataFrame({"pfi": pfi.mean(axis=0)})
        if self.withheld is None:
            table["important_share"] = verdicts.important_share(pfi, p_values, n_features)
            if self.is_pooled:
                association = self.association if self.nonlinear_families else None
                table = table.join(verdicts.judge(self._close_reliance, association))
            else:
                table["verdict"] = verdicts.judge_by_fold(pfi, p_values, n_features, self._study.folder.spec.folds)
            table["conclusion"] = table["verdict"].map(CONCLUSIONS)
        table = table.reindex(columns=[*JUDGEMENT, *CONDITIONAL_EVIDENCE, *BY_SOLUTION])
        return table.astype({"verdict": "str", "conclusion": "str", "adds_to_others": "boolean"})


def _as_reliance(table: pd.DataFrame | None) -> Reliance:
    assert table is not None
    return Reliance.from_lines(np.stack(table["totals"].tolist()), n_sets=int((table["line"] == "plain").sum()))


def _most_important_first(table: pd.DataFrame) -> pd.DataFrame:
    """By verdict, and within one by size."""
    table = table.assign(place=table["verdict"].map({ALWAYS: 0, SOMETIMES: 1, NEVER: 2}))
    return table.sort_values(["place", "effect", "pfi"], ascending=[True, False, False], ignore_index=True)
