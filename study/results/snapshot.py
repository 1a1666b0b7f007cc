"""One consistent view of a folder that may still be growing."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats
from analysis.explanations.profiles import Profiles
from analysis.performance.selection import Selection
from study.errors import StudyError
from study.fitting.damage import check_whole
from study.fitting.stages.registry import follow_up
from study.storage.folder import StudyFolder
from study.storage.index import read_index
from study.storage.keys import KEY, Batch
from study.storage.trial_records import TrialRecord, read_profiles, read_trial
from study.storage.trial_scores import choose

BATCH = ["purpose", "trial", "shuffle"]
_Value = TypeVar("_Value")


class Snapshot:
    """The trials and batches that a folder held when it was opened, and what is selected among them.

    Batches left from an earlier recommendation or other explain settings stay in the folder but are not
    listed, so a study's results do not depend on the way by which it reached its size.
    """

    def __init__(self, folder: StudyFolder, known: Mapping[int, TrialRecord] | None = None) -> None:
        """`known` holds records that need not be read again; by default those of the folder's index."""
        known = read_index(folder) if known is None else known
        self.folder, self.features = folder, folder.manifest.roles.features
        proposed = folder.trials()
        self.trials = {trial.number: trial for trial in proposed if folder.has(Batch("search", trial.number))}
        check_whole(folder, [Batch("search", number) for number in self.trials], proposed)
        self.records = {n: known.get(n) or read_trial(folder, trial) for n, trial in self.trials.items()}
        self.rows = {number: record.row for number, record in self.records.items()}
        self.complete = [number for number, row in self.rows.items() if row["status"] == "complete"]
        self.selection: Selection | None = choose(folder, self.rows.values(), folder.spec.epsilon)
        later = [] if self.selection is None else follow_up(folder.spec, self.selection)
        self._later = list(filter(folder.has, later))
        check_whole(folder, self._later, proposed)
        self.batches = [*(Batch("search", number) for number in self.trials), *self._later]
        self.finished = len(self.trials) == folder.spec.trials and len(self._later) == len(later)
        self.later_progress = len(self._later), len(later)
        self.study_epsilon = self.selection.epsilon if self.selection else None
        self._added = {batch.trial: batch for batch in self.batches_of("explain", "pfi")}
        self._lasting: dict[Hashable, Any] = {}
        self._profiles = {Batch("search", number): record.profiles for number, record in self.records.items()}

    def at(self, epsilon: float) -> "Snapshot":
        """With the close-to-optimum set of another ε. The recommendation stays, since only it is confirmed."""
        if not 0 <= epsilon <= 1:
            raise StudyError(f"epsilon must be from 0 to 1; got {epsilon}")
        other = copy.copy(self)
        if self.selection and (then := choose(self.folder, self.rows.values(), epsilon)):
            other.selection = replace(self.selection, epsilon=epsilon, close=then.close)
        return other

    def cached(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """A value that is the same at every ε, computed once for all of them."""
        if key not in self._lasting:
            self._lasting[key] = compute()
        value: _Value = self._lasting[key]
        return value

    def complete_trial(self, asked: int | None) -> int:
        """The trial asked for, or else the recommended one."""
        if self.selection is None:
            raise StudyError(f"{str(self.folder.path)!r} has no complete trial yet")
        if asked is not None and asked not in self.complete:
            fault = "failed" if asked in self.trials else f"has not run; the trials go up to {max(self.trials)}"
            raise StudyError(f"trial {asked} {fault}")
        return self.selection.recommended if asked is None else int(asked)

    @property
    def close(self) -> tuple[int, ...]:
        return self.selection.close if self.selection else ()

    @property
    def top_k(self) -> int:
        return self.folder.spec.top_k or max(1, min(5, len(self.features) // 2))

    def batches_of(self, *purposes: str) -> list[Batch]:
        return [batch for batch in (self.batches if "search" in purposes else self._later) if batch.purpose in purposes]

    def batch_of(self, purpose: str) -> Batch | None:
        """The batch of a purpose that has only one, once it has run."""
        return next(iter(self.batches_of(purpose)), None)

    def profiles(self, batch: Batch | None) -> dict[str, Profiles]:
        """By kind."""
        if batch is not None and batch not in self._profiles:
            self._profiles[batch] = read_profiles(self.folder, batch)
        return {} if batch is None else self._profiles[batch]

    def search_profiles(self, trial: int) -> dict[str, Profiles]:
        """Every kind that the fits of a trial's search have, with those that were added later."""
        return self.records[trial].profiles | self.profiles(self._added.get(trial))

    def solutions(self, kind: str) -> dict[int, Profiles]:
        """By close-to-optimum trial, for those that have this kind of profile."""
        return {trial: found for trial in self.close if (found := self.search_profiles(trial).get(kind))}

    def stacked(self, kind: str) -> Floats:
        """(solutions, features)."""
        return np.vstack([np.empty((0, len(self.features))), *(own.values for own in self.solutions(kind).values())])

    def predicted(self, trials: Iterable[int]) -> Classes:
        """(trials, repeats, seeds, rows)."""
        return np.stack([self.records[trial].predicted for trial in trials])

    def gather(self, name: str, batches: Iterable[Batch], columns: list[str]) -> pd.DataFrame:
        """One table of many batches, with the batch in front. `columns` are those of an empty result."""
        parts = [
            table.assign(purpose=b.purpose, trial=b.trial, shuffle=pd.array([b.shuffle] * len(table), "Int64"))
            for b in batches
            if (table := self.folder.table(b, name)) is not None
        ]
        if not parts:
            return pd.DataFrame(columns=[*BATCH, *KEY, *columns])
        whole = pd.concat(parts, ignore_index=True)
        return whole[list(dict.fromkeys([*BATCH, *whole.columns]))]


def cached_across_epsilon(method: Callable[[Any], _Value]) -> "cached_property[_Value]":
    """A cached property, of a class with a `_study`, whose value is the same at every ε."""
    return cached_property(lambda self: self._study.cached(method, lambda: method(self)))
