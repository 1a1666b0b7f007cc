"""The product's rule of stopping, played on the stored fits of a full search, and what a study would then report."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, Mask
from analysis.performance.multiplicity import multiplicity
from analysis.performance.score_intervals import ScoredRows, ScoreInterval
from analysis.performance.scores import corrected_error
from analysis.performance.selection import ROUNDING, Selection, select
from analysis.performance.selection_bias import corrected_scores
from analysis.performance.stopping import MARGIN, stopping_points
from benchmarks.stopping.full_searches import FIGURES, FullSearch
from study.config.spec import Spec
from study.metrics.registry import metrics_named
from study.search.stopping import Standing, stopping_for
from study.search.window import Window
from study.storage.keys import Trial
from study.storage.trial_scores import DIGITS

BOTH = ("accuracy", "diversity")


@dataclass(frozen=True)
class Replay:
    """A search in which each trial got its first `n_fits`. `figures` (trials, `FIGURES`) are means or estimates."""

    search: FullSearch
    objectives: tuple[str, ...]
    n_fits: Ints
    figures: Floats

    @property
    def is_complete(self) -> Mask:
        return self.n_fits == self.search.n_splits

    @property
    def gains(self) -> Floats:
        """(trials, objectives)."""
        return self.figures[:, : len(self.objectives)]

    @cached_property
    def errors(self) -> Floats:
        """(trials, objectives): the standard errors of the full search. The score's is at least one row's share."""
        by_split = self.search.figures[:, :, : len(self.objectives)]
        errors = np.apply_along_axis(corrected_error, 1, by_split, self.search.n_folds)
        errors[:, 0] = errors[:, 0].clip(min=1 / len(self.search.labels))
        return errors

    @cached_property
    def selection(self) -> Selection:
        """Among the complete trials."""
        return self._select(self.is_complete, epsilon=None)

    def corrected(self, rng: np.random.Generator, with_stopped: bool = True) -> ScoreInterval:
        """The recommended trial's corrected accuracy. A study counts the stopped trials in."""
        search = self.search
        competes = self.is_complete | with_stopped
        split_of_row = search.folds + search.n_folds * np.arange(len(search.folds))[:, None]
        was_predicted = split_of_row < self.n_fits[:, None, None]
        correct = np.ma.array(search.predicted == search.labels, mask=~was_predicted).mean(axis=1).filled(np.nan)
        rule = self._select(competes, self.selection.epsilon).rule
        position = int(competes[: self.selection.recommended].sum())
        rows = ScoredRows(search.labels, search.people, balanced=False)
        return corrected_scores(rows, correct[competes], rule.choose, position, search.n_folds, rng)[0]

    def n_disputed_rows(self) -> int:
        """The rows on which a close trial disagrees with the recommended one."""
        close = list(self.selection.close)
        predicted = self.search.predicted[close][:, :, None]
        reference = close.index(self.selection.recommended)
        return int(multiplicity(predicted, reference, np.zeros(len(close)), self.search.folds).curve["rows"].iloc[-1])

    def _select(self, competes: Mask, epsilon: float | None) -> Selection:
        table = pd.DataFrame(self.figures, columns=FIGURES).assign(
            trial=np.arange(len(self.figures)),
            error_over_splits=self.errors[:, 0],
            prototypes_per_class=self.search.prototypes_per_class,
            complexity=0,
        )
        return select(table[competes], metrics_named(self.objectives), epsilon, len(self.search.labels))


def in_full(search: FullSearch, objectives: tuple[str, ...] = BOTH) -> Replay:
    """With no trial stopped."""
    n_fits = np.full(len(search.figures), search.n_splits)
    return Replay(search, objectives, n_fits, search.figures.mean(axis=1).round(DIGITS))


def with_stopping(search: FullSearch, objectives: tuple[str, ...] = BOTH, margin: float = MARGIN) -> Replay:
    """With the same trials in the same order. Another `margin` gives a rule that was a candidate."""
    spec = Spec(objectives=objectives, folds=search.n_folds, repeats=len(search.folds))
    full = in_full(search, objectives)
    n_fits = full.n_fits.copy()
    figures = full.figures.copy()
    rivals: list[Standing] = []
    for number, count in enumerate(search.prototypes_per_class.tolist()):
        trial = Trial(number, "gmlvq", {"prototypes_per_class": count})
        by_split = search.figures[number, :, : len(objectives)]
        seen = Window.for_workers(spec).seen_by(number, ended=range(number))
        earlier = [rival for rival in rivals if rival.trial.number in seen]
        stopping = stopping_for(trial, earlier, spec, len(search.labels))
        for n_done in stopping_points(search.n_splits) if stopping else ():
            estimate = stopping.bar.estimate(by_split[:n_done])
            if replace(stopping.bar, margin=margin).stopped_by(estimate) is not None:
                n_fits[number] = n_done
                figures[number] = search.figures[number, :n_done].mean(axis=0)
                figures[number, : len(objectives)] = estimate
                break
        else:
            rivals.append(Standing(trial, {}, full.gains[number].tolist(), by_split))
    return Replay(search, objectives, n_fits, figures)


def loses_best(full: Replay, kept: Floats) -> bool:
    """Whether all `kept` gains, (trials, objectives), score over a standard error under the full search's best."""
    best = full.selection.best
    return bool(kept[:, 0].max() < full.gains[best, 0] - full.errors[best, 0] - ROUNDING)


def loses_front(full: Replay, kept: Floats) -> bool:
    """Whether a trial of the full search's front has no kept one within its standard error in every objective."""
    lowest = (full.gains - full.errors - ROUNDING)[list(full.selection.front)]
    return not (kept >= lowest[:, None]).all(axis=2).any(axis=1).all()
