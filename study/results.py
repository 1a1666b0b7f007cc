"""A stored study as DataFrames. docs/results.md describes every column."""

import itertools
import os
from dataclasses import asdict, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis import fairness, stability
from analysis.profiles import KINDS
from study.prototypes import prototype_table
from study.scoring import MEASURES, fold_stability, profile_matrix
from study.seeds import Stream, generator
from study.snapshot import Snapshot
from study.store import Folder
from study.summary import summarise

CORRELATION = [field.name for field in fields(stability.Correlation)]
_FIGURES = ["status", *MEASURES, "score_error", "cip_stability", "converged"]


def load(path: str | os.PathLike[str]) -> "Results":
    """Open a study folder, finished or still running."""
    return Results(Folder(path))


class Results:
    """The results of a study, as they were when it was opened."""

    def __init__(self, folder: Folder) -> None:
        self._study = Snapshot(folder)

    @property
    def finished(self) -> bool:
        """Whether every batch had run."""
        return self._study.finished

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        confirmed = prototype_table(self._study, self._study.of("confirm"))
        return summarise(self._study, self.trials, self.stability, self.features, self.fairness, confirmed)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row a trial."""
        study = self._study
        parameters = dict.fromkeys(name for space in study.folder.manifest.spaces.values() for name in space)
        table = pd.DataFrame(study.rows, columns=["trial", "model", *parameters, *_FIGURES])
        chosen, numbers = study.selection, table["trial"]
        return table.assign(
            best=numbers.isin([chosen.best] if chosen else []),
            recommended=numbers.isin([chosen.recommended] if chosen else []),
            close_to_optimum=numbers.isin(chosen.close if chosen else []),
            pareto=numbers.isin(chosen.front if chosen else []),
        )

    @cached_property
    def pareto(self) -> pd.DataFrame:
        """The trials on the front of the objectives, best score first."""
        front = list(self._study.selection.front) if self._study.selection else []
        return self.trials.set_index("trial").loc[front].reset_index()

    @cached_property
    def fits(self) -> pd.DataFrame:
        """One row a fit."""
        fits = self._study.gather("fits", self._study.batches, ["status", "recalls", "coding"])
        return fits.drop(columns=["recalls", "coding"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each row that a fit held out."""
        table = self._study.gather("predictions", self._study.batches, ["row", "label", "predicted"])
        return table.join(self._study.folder.data.rows[["line", "id"]], on="row")

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """One row a fit, profile kind and feature."""
        table = self._study.gather("profiles", self._study.batches, ["profile", "feature", "value", "error"])
        return table.replace({"purpose": {"explain": "search"}})  # an explain batch adds to the search's fits

    @cached_property
    def stability(self) -> pd.DataFrame:
        """One row a trial, set of splits and profile kind; the confirmation comes first, with its chance level."""
        rows = []
        for (purpose, trial), kinds in self._matrices.items():
            for kind, matrix in kinds.items():
                row = {"trial": trial, "purpose": purpose, "profile": kind, **asdict(fold_stability(matrix))}
                rows.append(row | self._chance(kind, row["spearman"]) if purpose == "confirm" else row)
        return pd.DataFrame(
            rows, columns=["trial", "purpose", "profile", *CORRELATION, "chance", "chance_high", "p_value"]
        )

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """One row a trial, set of splits and pair of profile kinds."""
        rows = [
            (
                trial,
                purpose,
                a,
                b,
                *asdict(stability.agreement(kinds[a].to_numpy(), kinds[b].to_numpy())).values(),
            )
            for (purpose, trial), kinds in self._matrices.items()
            for a, b in itertools.combinations(kinds, 2)
        ]
        return pd.DataFrame(rows, columns=["trial", "purpose", "profile", "other", *CORRELATION])

    @cached_property
    def features(self) -> pd.DataFrame:
        """One row a feature and profile kind: its ranks in the confirmation, and among all close-to-optimum fits."""
        chosen, parts = self._study.selection, []
        ranks = ["rank_median", "rank_low", "rank_high"]
        columns = ["feature", "profile", *ranks, "value", *(f"close_{name}" for name in ranks), "close_trials"]
        if chosen is not None:
            for kind, matrix in self._matrices.get(("confirm", chosen.recommended), {}).items():
                solutions = [self._matrices.get(("search", trial), {}).get(kind) for trial in chosen.close]
                found = [solution for solution in solutions if solution is not None]
                close = stability.rank_range(np.vstack([matrix[:0], *found]))
                own = stability.rank_range(matrix.to_numpy())
                values = (matrix.columns, kind, *own, matrix.mean().to_numpy(), *close, len(found))
                part = pd.DataFrame(dict(zip(columns, values, strict=True)))
                parts.append(part.sort_values(["rank_median", "value"], ascending=[True, False], kind="stable"))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)

    @cached_property
    def fairness(self) -> pd.DataFrame:
        """One row a sensitive group: held-out accuracy in the confirmation."""
        folder, data = self._study.folder, self._study.folder.data
        held = self._study.gather("predictions", self._study.of("confirm"), ["row", "label", "predicted"])
        if held.empty:
            return pd.DataFrame(columns=fairness.COLUMNS)
        correct = (held["label"] == held["predicted"]).astype(float).groupby(held["row"]).mean()
        rows, rng = correct.index.to_numpy(), generator(folder.spec.seed, Stream.FAIRNESS)
        return fairness.accuracy_gaps(
            np.asarray(correct, np.float64), data.groups[rows], data.sensitive.iloc[rows], rng
        )

    @cached_property
    def prototypes(self) -> pd.DataFrame:
        """One row a fit and prototype, with how often it recurs in other fits."""
        return prototype_table(self._study, self._study.of("search", "confirm", "refit"))

    @cached_property
    def epochs(self) -> pd.DataFrame:
        """One row a fit and recorded epoch."""
        return self._study.gather("epochs", self._study.batches, ["epoch", "loss"])

    @cached_property
    def _matrices(self) -> dict[tuple[str, int], dict[str, pd.DataFrame]]:
        """By purpose and trial, then by kind: one row a fit, one column a feature. Failed trials are left out."""
        complete = self.trials.loc[self.trials["status"] == "complete", "trial"]
        table = self.profiles[
            self.profiles["purpose"].isin(["confirm", "search"]) & self.profiles["trial"].isin(complete)
        ]
        matrices = {}
        for _, part in table.groupby(["purpose", "trial"]):
            purpose, trial, found = part["purpose"].iloc[0], int(part["trial"].iloc[0]), set(part["profile"])
            kinds = [kind for kind in KINDS if kind in found]
            matrices[purpose, trial] = {kind: profile_matrix(part, kind, self._study.features) for kind in kinds}
        return matrices

    def _chance(self, kind: str, observed: float) -> dict[str, float]:
        """The stability of the same configuration under shuffled labels, once every shuffle has run."""
        if len(self._study.of("shuffle")) < self._study.folder.spec.shuffles:
            return {}
        shuffled = self.profiles[self.profiles["purpose"] == "shuffle"].groupby("shuffle")
        features = self._study.features
        levels = pd.Series([fold_stability(profile_matrix(part, kind, features)).spearman for _, part in shuffled])
        if levels.empty or np.isnan(observed):
            return {}
        # A shuffle whose profiles are constant has no stability, so it does not reach the observed one.
        p_value = (1 + (levels >= observed - 1e-12).sum()) / (1 + len(levels))
        if 2 * levels.count() < len(levels):
            return {"p_value": p_value}
        return {"chance": levels.mean(), "chance_high": levels.max(), "p_value": p_value}
