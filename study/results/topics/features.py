"""What holds of each feature across the close-to-optimum solutions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.explanations import stability, verdicts
from analysis.explanations.permutation import MIN_PEOPLE
from analysis.explanations.profiles import KINDS
from study.results.snapshot import Snapshot
from study.storage.keys import KEY

RANKS = ["rank_median", "rank_low", "rank_high"]
FEATURES = ["feature", "profile", *RANKS, "value", *(f"close_{name}" for name in RANKS), "close_trials", "top_share"]
VERDICT = ["verdict", "important_share", "pfi"]
VERDICTS = ["feature", *VERDICT, *RANKS, "top_share", "cluster", "cluster_verdict", "solutions"]
ORDERINGS = ["profile", "feature", "other", "share", "ordered", "solutions", "statement"]
NO_SIGNAL = "the model is not shown to beat chance"


@dataclass(frozen=True)
class Tested:
    """The PFI of the solutions, as (solutions, sets): first each feature, then each of `clusters`."""

    clusters: list[list[str]]
    pfi: Floats
    p_values: Floats
    trials: int


class Features:
    def __init__(self, study: Snapshot, beats_chance: bool | None) -> None:
        self._study, self._beats_chance = study, beats_chance

    @cached_property
    def ranks(self) -> pd.DataFrame:
        study, parts = self._study, []
        for kind in study.profiles(study.batch_of("confirm")):
            close = close_ranks(study, kind).set_index("feature").rename(columns={n: f"close_{n}" for n in RANKS})
            part = confirmed_ranks(study, kind).join(close, on="feature")
            parts.append(part.assign(profile=kind, close_trials=len(study.solutions(kind)))[FEATURES])
        table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=FEATURES)
        return table.join(self.verdicts.set_index("feature")[["verdict", "cluster"]], on="feature")

    @cached_property
    def withheld(self) -> str | None:
        """Why there are no verdicts, if there are none."""
        if self._beats_chance is False:
            return NO_SIGNAL
        if self._beats_chance is None or self._tested is None:
            return "the importance of features has not been tested"
        if not len(self._tested.p_values):
            return f"no fold holds out {MIN_PEOPLE} rows or groups; use fewer folds"
        return None

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        if (tested := self._tested) is None:
            return pd.DataFrame(columns=VERDICTS)
        names = self._study.features
        pfi = tested.pfi[:, : len(names)]
        numbers = {name: number for number, members in enumerate(self.clusters["features"], 1) for name in members}
        table = self._judged.iloc[: len(names)].assign(
            feature=names,
            **dict(zip(RANKS, stability.rank_range(pfi), strict=True)),
            top_share=verdicts.top_share(pfi, self._study.top_k),
            cluster=pd.array([numbers.get(name) for name in names], "Int64"),
            solutions=len(pfi),
        )
        table["cluster_verdict"] = table["cluster"].map(self.clusters.set_index("cluster")["verdict"]).astype("str")
        return _leading_first(table)[VERDICTS]

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """`features` holds lists."""
        if (tested := self._tested) is None:
            return pd.DataFrame(columns=["cluster", "features", *VERDICT])
        joint = self._judged.iloc[len(self._study.features) :]
        table = _leading_first(joint.assign(features=pd.Series(tested.clusters, joint.index, object)))
        return table.assign(cluster=table.index + 1)[["cluster", "features", *VERDICT]]

    @cached_property
    def orderings(self) -> pd.DataFrame:
        parts = [self._orderings(kind) for kind in KINDS if self._beats_chance and self._study.solutions(kind)]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=ORDERINGS)

    def summary(self) -> dict[str, Any]:
        table, tested = self.verdicts, self._tested
        named = {verdict: table.loc[table["verdict"] == verdict, "feature"].tolist() for verdict in verdicts.VERDICTS}
        statements: list[str] = []
        if self._beats_chance and self._study.solutions("pfi"):
            leading = table.sort_values("rank_median", kind="stable")["feature"].head(self._study.top_k + 1).tolist()
            pairs = self._orderings("pfi")
            statements = pairs.loc[pairs["feature"].isin(leading) & pairs["other"].isin(leading), "statement"].tolist()
        return {
            "verdicts": {
                "reason": self.withheld,
                "solutions": len(tested.pfi) if tested else 0,
                "trials": tested.trials if tested else 0,
                **dict(zip(("always", "sometimes", "never"), named.values(), strict=True)),
                "features": table.drop(columns="solutions").to_dict("records"),
                "clusters": self.clusters.to_dict("records"),
                "orderings": statements,
            }
        }

    @cached_property
    def _tested(self) -> Tested | None:
        study = self._study
        table = study.cached("importance", lambda: study.gather("importance", study.batches_of("explain", "pfi"), []))
        if (table := table[table["trial"].isin(study.close)]).empty:
            return None
        sets = len(table) // len(table.drop_duplicates(["trial", *KEY]))
        pfi, p_values = (table[name].to_numpy(float).reshape(-1, sets) for name in ("value", "p_value"))
        clusters = [list(members) for members in table["features"].iloc[len(study.features) : sets]]
        testable = ~np.isnan(p_values).any(axis=1)
        return Tested(clusters, pfi[testable] if testable.any() else pfi, p_values[testable], table["trial"].nunique())

    @cached_property
    def _judged(self) -> pd.DataFrame:
        """One row a set."""
        assert self._tested is not None
        pfi = self._tested.pfi
        table = pd.DataFrame({"verdict": None, "important_share": np.nan, "pfi": pfi.mean(axis=0)})
        if self.withheld is None:
            shares = verdicts.important(pfi, self._tested.p_values, len(self._study.features)).mean(axis=0)
            table = table.assign(verdict=verdicts.verdicts(shares), important_share=shares)
        return table.astype({"verdict": "str"})

    def _orderings(self, kind: str) -> pd.DataFrame:
        names, profiles = np.array(self._study.features, object), self._study.stacked(kind)
        pairs = verdicts.orderings(profiles)
        pairs = pairs.assign(feature=names[pairs["feature"]], other=names[pairs["other"]])
        statements = [
            f"{a} outranks {b} in {percent(share)} of solutions" if ordered else f"{a} and {b} cannot be ordered"
            for a, b, share, ordered in pairs.itertuples(index=False)
        ]
        solutions = len(stability.defined_ranks(profiles))
        return pairs.assign(profile=kind, solutions=solutions, statement=statements)[ORDERINGS]


def confirmed_ranks(study: Snapshot, kind: str) -> pd.DataFrame:
    """Each feature's ranks and mean value in the confirmation, the most important first."""
    values = study.profiles(study.batch_of("confirm"))[kind].values
    columns = {"feature": study.features, **dict(zip(RANKS, stability.rank_range(values), strict=True))}
    table = pd.DataFrame(columns).assign(value=values.mean(axis=0))
    return table.sort_values(["rank_median", "value"], ascending=[True, False], kind="stable")


def close_ranks(study: Snapshot, kind: str) -> pd.DataFrame:
    """Each feature's ranks over the close-to-optimum solutions."""
    values = study.stacked(kind)
    columns = {"feature": study.features, **dict(zip(RANKS, stability.rank_range(values), strict=True))}
    return pd.DataFrame(columns).assign(top_share=verdicts.top_share(values, study.top_k))


def percent(share: float) -> str:
    """Whole per cent, but 0% and 100% only for none and all."""
    text = f"{share:.0%}"
    return text if share in (0, 1) else {"0%": "under 1%", "100%": "over 99%"}.get(text, text)


def _leading_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values(["important_share", "pfi"], ascending=False, kind="stable", ignore_index=True)
