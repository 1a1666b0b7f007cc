"""The trials, the fronts among them, and what the stablest and the fairest one cost."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.performance.selection import RANK_SHARE, front
from study.config.space import varying
from study.errors import StudyError
from study.metrics.registry import METRICS, metrics_named, objective_names, reported_scores
from study.results.json_values import defined
from study.results.topics.base import Topic
from study.results.topics.explanations.stability import trial_stability
from study.storage.keys import Trial
from study.storage.manifest import Manifest
from study.storage.trial_records import figure_columns
from study.wording import hint


@dataclass(frozen=True)
class Leader:
    """The trial that leads by a `measure`, and its `cost`: how far its score lies under the best trial's."""

    trial: int
    measure: str
    value: float
    value_of_best: float | None
    cost: float


class Trials(Topic):
    """How the trials compare in the search."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a trial."""
        study = self._study
        chosen = study.selection
        parameters = dict.fromkeys(name for space in study.folder.manifest.spaces.values() for name in space)
        table = pd.DataFrame(list(study.rows.values()), columns=["trial", "model", *parameters, *figure_columns()])
        for name in parameters:
            if pd.api.types.infer_dtype(table[name]).startswith("mixed"):  # Parquet takes one type a column
                table[name] = table[name].map(str, na_action="ignore")
        numbers = table["trial"]
        return table.assign(
            best=numbers.isin([chosen.best] if chosen else []),
            recommended=numbers.isin([chosen.recommended] if chosen else []),
            close_to_optimum=numbers.isin(study.close),
            pareto=numbers.isin(chosen.front if chosen else []),
            most_diverse=numbers.isin([chosen.most_diverse] if chosen else []),
        )

    def front(self, axes: Sequence[str]) -> pd.DataFrame:
        """The rows of the trials on the front of those objectives, from the best in the first."""
        complete = self.table[self.table["status"] == "complete"]
        for name in axes:
            self._check_axis(name, complete)
        numbers = [] if complete.empty else list(front(complete, metrics_named(dict.fromkeys(axes))))
        return complete.set_index("trial").loc[numbers].reset_index().assign(pareto=True)

    @cached_property
    def stablest(self) -> Leader | None:
        """By CIP where one is informative, and else by PFI, which only some trials have."""
        cip = self._column("cip_stability")
        informative = cip[self._column("rank_share") <= RANK_SHARE]
        if informative.notna().any():
            return self._leader("cip_stability", cip, gains=informative)

        study = self._study
        explained = [batch.trial for batch in study.added_to_search if "pfi" in study.profiles(batch)]
        pfi = pd.Series({trial: trial_stability(study, trial, "pfi") for trial in explained}, dtype=float)
        return self._leader("pfi_stability", pfi, gains=pfi)

    @cached_property
    def fairest(self) -> Leader | None:
        """The trial with the smallest gap in accuracy between sensitive groups."""
        gaps = self._column("fairness_gap")
        return self._leader("fairness_gap", gaps, gains=gaps * METRICS["fairness_gap"].sign)

    def summary(self) -> dict[str, Any]:
        study = self._study
        chosen = study.selection
        counts = {"complete": len(study.complete), "failed": len(study.failed)}
        if study.folder.spec.stop_early:  # any other study keeps the two counts that programs know
            counts["stopped"] = len(study.stopped)
        if chosen is None:
            undefined = dict.fromkeys(
                ("best", "recommended", "most_diverse", "stablest", "fairest", "close_to_optimum")
            )
            return {"trials": counts, **undefined, "pareto": []}
        return {
            "trials": counts,
            "best": self._trial_entry(chosen.best),
            "recommended": self._trial_entry(chosen.recommended) | {"reason": chosen.reason},
            "most_diverse": None if chosen.most_diverse is None else self._trial_entry(chosen.most_diverse),
            "stablest": self._leader_entry(self.stablest),
            "fairest": self._leader_entry(self.fairest),
            "close_to_optimum": {"epsilon": chosen.epsilon, "trials": chosen.close},
            "pareto": [self._trial_entry(number) for number in chosen.front],
        }

    def _check_axis(self, name: str, complete: pd.DataFrame) -> None:
        if name not in objective_names():
            raise StudyError(f"{name!r} cannot be an axis of a front. {hint(name, objective_names())}")
        if complete.empty or name in self._study.folder.spec.objectives:
            return
        if complete[name].isna().all():
            raise StudyError(f"no trial of this study has {name}")

    def _column(self, name: str) -> pd.Series:
        """One figure, by trial."""
        return self.table.set_index("trial")[name].astype(float)

    def _leader(self, measure: str, values: pd.Series, gains: pd.Series) -> Leader | None:
        """`gains` hold the measure of the trials that compete, signed so that more is better."""
        chosen = self._study.selection
        if chosen is None or gains.isna().all():
            return None
        scores = self._column(self._study.score)
        tied = gains.index[gains == gains.max()]
        number = int(max(tied, key=lambda trial: (scores[trial], -trial)))  # the higher score, then the earlier trial
        return Leader(
            trial=number,
            measure=measure,
            value=float(values[number]),
            value_of_best=defined(values.get(chosen.best, np.nan)),
            cost=float(scores[chosen.best] - scores[number]),
        )

    def _trial_entry(self, number: int) -> dict[str, Any]:
        trial = self._study.trials[number]
        names = [*reported_scores(self._study.score), "diversity"]
        if self._study.folder.manifest.encoder is not None:
            names.append("map_halves")
        figures = {name: self._study.rows[number][name] for name in names}
        return {"trial": number, "model": trial.model, "params": trial.params, **figures}

    def _leader_entry(self, leader: Leader | None) -> dict[str, Any] | None:
        if leader is None:
            return None
        return self._trial_entry(leader.trial) | asdict(leader)


def trial_text(trial: Trial, manifest: Manifest) -> str:
    """A sentence that gives a trial's family and its searched parameters."""
    parts = [manifest.family(trial.model).title]
    parts += [f"{name} {trial.params[name]}" for name in varying(manifest.spaces[trial.model])]
    return f"Trial {trial.number} is {', '.join(parts)}."
