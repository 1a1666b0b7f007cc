"""The trials, the fronts among them, and what the stablest and the fairest one cost."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.performance import selection
from study.errors import StudyError
from study.metrics.registry import METRICS, metrics_named, objective_names
from study.results.snapshot import Snapshot
from study.results.topics.stability import trial_stability
from study.storage.trial_records import figure_columns
from study.wording import hint

HEADLINE = ("accuracy", "balanced_accuracy", "diversity")


class Choices:
    def __init__(self, study: Snapshot) -> None:
        self._study = study

    @cached_property
    def trials(self) -> pd.DataFrame:
        study = self._study
        parameters = dict.fromkeys(name for space in study.folder.manifest.spaces.values() for name in space)
        table = pd.DataFrame(list(study.rows.values()), columns=["trial", "model", *parameters, *figure_columns()])
        chosen, numbers = study.selection, table["trial"]
        return table.assign(
            best=numbers.isin([chosen.best] if chosen else []),
            recommended=numbers.isin([chosen.recommended] if chosen else []),
            close_to_optimum=numbers.isin(study.close),
            pareto=numbers.isin(chosen.front if chosen else []),
        )

    def front(self, axes: Sequence[str]) -> pd.DataFrame:
        complete = self.trials[self.trials["status"] == "complete"]
        for name in axes:
            if name not in objective_names():
                raise StudyError(f"{name!r} cannot be an axis of a front. {hint(name, objective_names())}")
            if name not in self._study.folder.spec.objectives and len(complete) and complete[name].isna().all():
                raise StudyError(f"no trial of this study has {name}")
        front = list(selection.front(complete, metrics_named(dict.fromkeys(axes)))) if len(complete) else []
        return complete.set_index("trial").loc[front].reset_index().assign(pareto=True)

    def summary(self) -> dict[str, Any]:
        study, chosen = self._study, self._study.selection
        counts = {"complete": len(study.complete), "failed": len(study.trials) - len(study.complete)}
        if chosen is None:
            empty = dict.fromkeys(("best", "recommended", "stablest", "fairest", "close_to_optimum"))
            return {"trials": counts, **empty, "pareto": []}
        gaps = self.trials.set_index("trial")["fairness_gap"].astype(float)
        return {
            "trials": counts,
            "best": self._trial(chosen.best),
            "recommended": self._trial(chosen.recommended) | {"reason": chosen.reason},
            "stablest": self._stablest(chosen),
            "fairest": self._leader(chosen, "fairness_gap", gaps, gaps),
            "close_to_optimum": {"epsilon": chosen.epsilon, "trials": chosen.close},
            "pareto": [self._trial(number) for number in chosen.front],
        }

    def _trial(self, number: int) -> dict[str, Any]:
        trial, row = self._study.trials[number], self._study.rows[number]
        return {"trial": number, "model": trial.model, "params": trial.params, **{name: row[name] for name in HEADLINE}}

    def _stablest(self, chosen: selection.Selection) -> dict[str, Any] | None:
        """By CIP where one is informative, and else by PFI, which only some trials have."""
        trials = self.trials.set_index("trial")[["cip_stability", "rank_share"]].astype(float)
        cip = trials["cip_stability"]
        if len(informative := cip[trials["rank_share"] <= selection.RANK_SHARE].dropna()):
            return self._leader(chosen, "cip_stability", cip, informative)
        found = {
            b.trial: trial_stability(self._study, b.trial, "pfi") for b in self._study.batches_of("explain", "pfi")
        }
        return self._leader(chosen, "pfi_stability", pfi := pd.Series(found, dtype=float), pfi)

    def _leader(
        self, chosen: selection.Selection, measure: str, values: pd.Series, eligible: pd.Series
    ) -> dict[str, Any] | None:
        """The best of the `eligible` trials by a measure, with the score that it gives up against the best trial."""
        if eligible.isna().all():
            return None
        rows, score, gains = (
            self._study.rows,
            self._study.folder.spec.objectives[0],
            eligible * (METRICS[measure].sign if measure in METRICS else 1),
        )
        number = int(max(gains.index[gains == gains.max()], key=lambda trial: (rows[trial][score], -trial)))
        return self._trial(number) | {
            "measure": measure,
            "value": values[number],
            "value_of_best": values.get(chosen.best),
            "cost": rows[chosen.best][score] - rows[number][score],
        }
