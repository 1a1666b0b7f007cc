"""Whether each feature, and each cluster of correlated features, is important in the close-to-optimum solutions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations.verdicts import ALWAYS, NEVER, SOMETIMES, important, top_share, verdicts
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.results.topics.features import RANKS, rank_table, ranks_over_fits
from study.results.topics.orderings import Orderings
from study.results.topics.scores import Scores
from study.storage.keys import KEY
from study.wording import joined

JUDGEMENT = ["verdict", "important_share", "pfi"]
COLUMNS = ["feature", *JUDGEMENT, *RANKS, "top_share", "cluster", "cluster_verdict", "solutions"]
CLUSTER_COLUMNS = ["cluster", "features", *JUDGEMENT]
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
    """One feature or a cluster of several, with their joint permutation feature importance."""

    features: tuple[str, ...]
    pfi: float

    @property
    def name(self) -> str:
        """As a sentence has it."""
        if len(self.features) == 1:
            return self.features[0]
        return f"the cluster ({joined(self.features, MAX_NAMED_MEMBERS)})"


class Verdicts(Topic):
    """Verdicts rest on the PFI of the close-to-optimum trials' fits in the search."""

    @cached_property
    def importance(self) -> Importance | None:
        """None until a close-to-optimum trial has been explained."""
        table = self._stored_importance[self._stored_importance["trial"].isin(self._study.close)]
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
        table["top_share"] = top_share(pfi, self._study.top_k)
        table["solutions"] = len(pfi)

        clusters = self.clusters.set_index("cluster")
        cluster_of = {name: number for number, members in clusters["features"].items() for name in members}
        table["cluster"] = table["feature"].map(cluster_of).astype("Int64")
        table["cluster_verdict"] = table["cluster"].map(clusters["verdict"]).astype("str")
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
        return rank_table(self._study).join(self.table.set_index("feature")[["verdict", "cluster"]], on="feature")

    @cached_property
    def always_important(self) -> tuple[FeatureSet, ...]:
        """What always matters, the largest first, with a cluster that does so in place of its members."""
        clusters = self.clusters[self.clusters["verdict"] == ALWAYS]
        found = [FeatureSet(tuple(cluster["features"]), cluster["pfi"]) for cluster in clusters.to_dict("records")]
        singles = self.table[(self.table["verdict"] == ALWAYS) & (self.table["cluster_verdict"] != ALWAYS)]
        found += [FeatureSet((single["feature"],), single["pfi"]) for single in singles.to_dict("records")]
        return tuple(sorted(found, key=lambda feature_set: -feature_set.pfi))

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
                "always_important": [feature_set.name for feature_set in self.always_important],
                "features": self.table.drop(columns="solutions").to_dict("records"),
                "clusters": self.clusters.to_dict("records"),
                "orderings": self._study.topic(Orderings).statements("pfi", leading),
            }
        }

    @cached_across_epsilon
    def _stored_importance(self) -> pd.DataFrame:
        return self._study.gather("importance", self._study.added_to_search, [])

    @cached_property
    def _judgements(self) -> pd.DataFrame:
        """One row a set, with the columns `JUDGEMENT`."""
        assert self.importance is not None
        pfi = self.importance.pfi
        table = pd.DataFrame({"verdict": None, "important_share": np.nan, "pfi": pfi.mean(axis=0)})
        if self.withheld is None:
            shares = important(pfi, self.importance.p_values, len(self._study.features)).mean(axis=0)
            table = table.assign(verdict=verdicts(shares), important_share=shares)
        return table.astype({"verdict": "str"})


def _most_important_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values(["important_share", "pfi"], ascending=False, kind="stable", ignore_index=True)
