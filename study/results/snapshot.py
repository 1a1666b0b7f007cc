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
from study.fitting.stages.registry import STAGES, follow_up
from study.metrics.registry import accuracy_beside
from study.storage.folder import StudyFolder
from study.storage.index import read_index
from study.storage.keys import KEY, Batch
from study.storage.trial_records import TrialRecord, read_profiles, read_table, read_trial
from study.storage.trial_scores import choose

BATCH = ["purpose", "trial", "shuffle"]  # the columns that name a batch
MAX_DEFAULT_TOP_K = 5
_Value = TypeVar("_Value")


class Snapshot:
    """The trials and batches that a folder held when it was opened, and what is selected among them.

    Batches left from an earlier recommendation or other explain settings stay in the folder but are not
    listed, so a study's results do not depend on the way by which it reached its size.

    Parameters
    ----------
    folder
        The study.
    known
        Records that need not be read again, by trial. By default those of the folder's index.

    Attributes
    ----------
    features
        Their names.
    trials, records, rows
        By number, for each trial whose search is stored: its configuration, its record, and its row of figures.
    complete, stopped, failed
        The numbers of the trials with each status. Only the complete ones have figures.
    selection
        The best, recommended and close-to-optimum trials. None until a trial is complete.
    study_epsilon
        The ε of the study itself, which `at` leaves as it is.
    batches, later_batches
        All that are stored, and those of them that follow the search.
    later_progress
        How many batches that follow the search are stored, and how many the selection calls for.
    finished
        Whether every batch has run.
    """

    def __init__(self, folder: StudyFolder, known: Mapping[int, TrialRecord] | None = None) -> None:
        if known is None:
            known = read_index(folder)
        self.folder = folder
        self.features = folder.manifest.roles.features

        proposed = folder.trials()
        self.trials = {trial.number: trial for trial in proposed if folder.has(Batch("search", trial.number))}
        search_batches = [Batch("search", number) for number in self.trials]
        check_whole(folder, search_batches, proposed)
        self.records = {number: known.get(number) or read_trial(folder, trial) for number, trial in self.trials.items()}
        self.rows = {number: record.row for number, record in self.records.items()}
        self.complete = [number for number, row in self.rows.items() if row["status"] == "complete"]
        self.stopped = [number for number, row in self.rows.items() if row["status"] == "stopped"]
        self.failed = [number for number, row in self.rows.items() if row["status"] == "failed"]

        self.selection: Selection | None = choose(folder, self.rows.values(), folder.spec.epsilon)
        self.study_epsilon = self.selection.epsilon if self.selection else None

        wanted = follow_up(folder.spec, self.selection, folder.manifest.format_version) if self.selection else []
        self.later_batches = [batch for batch in wanted if folder.has(batch)]
        check_whole(folder, self.later_batches, proposed)
        self.batches = [*search_batches, *self.later_batches]
        self.later_progress = (len(self.later_batches), len(wanted))
        self.finished = len(self.trials) == folder.spec.trials and len(self.later_batches) == len(wanted)

        self._across_epsilon: dict[Hashable, Any] = {}
        self._topics: dict[Hashable, Any] = {}

    def at(self, epsilon: float) -> "Snapshot":
        """With the close-to-optimum set of another ε. The recommendation stays, since only it is confirmed."""
        if not 0 <= epsilon <= 1:
            raise StudyError(f"epsilon must be from 0 to 1; got {epsilon}")
        other = copy.copy(self)
        other._topics = {}
        chosen_there = choose(self.folder, self.rows.values(), epsilon)
        if self.selection and chosen_there:
            other.selection = replace(
                self.selection, epsilon=epsilon, close=chosen_there.close, most_diverse=chosen_there.most_diverse
            )
        return other

    def topic(self, kind: Callable[["Snapshot"], _Value]) -> _Value:
        """The one instance of a topic's class at this ε, so that its work is done once."""
        if kind not in self._topics:
            self._topics[kind] = kind(self)
        topic: _Value = self._topics[kind]
        return topic

    def cached(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """A value that is the same at every ε, computed once for all of them."""
        if key not in self._across_epsilon:
            self._across_epsilon[key] = compute()
        value: _Value = self._across_epsilon[key]
        return value

    def complete_trial(self, asked: int | None) -> int:
        """The trial asked for, or else the recommended one."""
        if self.selection is None:
            raise StudyError(f"{str(self.folder.path)!r} has no complete trial yet")
        if asked is None:
            return self.selection.recommended
        if asked not in self.trials:
            raise StudyError(f"trial {asked} has not run; the trials go up to {max(self.trials)}")
        if asked in self.stopped:
            raise StudyError(f"trial {asked} was stopped early; a study with stop_early=false finishes every trial")
        if asked not in self.complete:
            raise StudyError(f"trial {asked} failed")
        return int(asked)

    @property
    def score(self) -> str:
        """The name of the metric by which trials are ranked."""
        return self.folder.spec.objectives[0]

    @property
    def accuracy(self) -> str:
        """The name of the accuracy in which two trials are compared: the score, unless that is one of probabilities."""
        return accuracy_beside(self.score)

    @property
    def close(self) -> tuple[int, ...]:
        """The close-to-optimum trials, best first."""
        return self.selection.close if self.selection else ()

    @property
    def top_k(self) -> int:
        """How many features count as the leading ones."""
        half = max(1, len(self.features) // 2)
        return self.folder.spec.top_k or min(half, MAX_DEFAULT_TOP_K)

    @cached_property
    def added_to_search(self) -> list[Batch]:
        """The batches that explain the fits of a trial's search, and train none of their own."""
        return [batch for batch in self.later_batches if STAGES[batch.purpose].reads_search]

    def batches_of(self, *purposes: str) -> list[Batch]:
        """The stored batches of the stages with those names."""
        candidates = self.batches if "search" in purposes else self.later_batches  # a search can be long
        return [batch for batch in candidates if batch.purpose in purposes]

    def batch_of(self, purpose: str) -> Batch | None:
        """The batch of a stage that has only one, once it has run."""
        return next(iter(self.batches_of(purpose)), None)

    def profiles(self, batch: Batch | None) -> dict[str, Profiles]:
        """The profiles of a batch's complete fits, by kind."""
        if batch is None:
            return {}
        if batch.purpose == "search":
            return self.records[batch.trial].profiles
        return self.cached(("profiles", batch), lambda: read_profiles(self.folder, batch))

    def search_profiles(self, trial: int) -> dict[str, Profiles]:
        """Every kind that the fits of a trial's search have, with those that were added later."""
        by_kind = dict(self.records[trial].profiles)
        for batch in self.added_to_search:
            if batch.trial == trial:
                by_kind |= self.profiles(batch)
        return by_kind

    def solutions(self, kind: str) -> dict[int, Profiles]:
        """By close-to-optimum trial, for those that have this kind of profile. A solution is one of their fits."""
        by_trial = {trial: self.search_profiles(trial) for trial in self.close}
        return {trial: by_kind[kind] for trial, by_kind in by_trial.items() if kind in by_kind}

    def stacked(self, kind: str) -> Floats:
        """(solutions, features): the profiles of all solutions."""
        by_trial = [profiles.values for profiles in self.solutions(kind).values()]
        return np.vstack(by_trial) if by_trial else np.empty((0, len(self.features)))

    def predicted(self, trials: Iterable[int]) -> Classes:
        """(trials, repeats, seeds, rows): the held-out predictions of their searches."""
        return np.stack([self.records[trial].predicted for trial in trials])

    def gather(self, name: str, batches: Iterable[Batch], columns: list[str]) -> pd.DataFrame:
        """The table of that name from the batches that have it, with the batch in front.

        `columns` are those of an empty result.
        """
        parts = []
        for batch in batches:
            table = read_table(self.folder, batch, name)
            if table is not None:
                shuffle = pd.array([batch.shuffle] * len(table), "Int64")
                parts.append(table.assign(purpose=batch.purpose, trial=batch.trial, shuffle=shuffle))
        if not parts:
            return pd.DataFrame(columns=[*BATCH, *KEY, *columns])
        whole = pd.concat(parts, ignore_index=True)
        return whole[[*BATCH, *whole.columns.drop(BATCH)]]


def cached_across_epsilon(method: Callable[[Any], _Value]) -> "cached_property[_Value]":
    """A cached property of a topic, whose value is the same at every ε."""

    def shared(topic: Any) -> _Value:
        study: Snapshot = topic._study
        return study.cached(method, lambda: method(topic))

    shared.__doc__ = method.__doc__
    return cached_property(shared)
