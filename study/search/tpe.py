"""Optuna's tree-structured Parzen estimator (TPE), which proposes configurations near the best so far."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import optuna
from optuna.trial import TrialState, create_trial

from analysis.arrays import Floats
from study.config.space import Space
from study.search.distributions import distribution, from_optuna, to_optuna
from study.storage.keys import Trial
from trainables.core.protocols import Value

STARTUP = 8  # finished trials before TPE takes over from random proposals
TPE_TRIES = 8
RANDOM_TRIES = 200


class Tpe:
    """One model's Optuna study, which lives as long as the run, and is told only what is new.

    It keeps no random state, so one that replays the trials after a resume proposes the same.
    """

    def __init__(self, space: Space, n_objectives: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._space = space
        self._distributions = {name: distribution(domain) for name, domain in space.items()}
        self._n_objectives = n_objectives
        self._begin(n_objectives)

    def candidates(
        self, trials: Sequence[Trial], gains: Mapping[int, Sequence[float] | None], seed: int
    ) -> Iterator[dict[str, Value]]:
        """TPE's proposals, which keep away from the trials without `gains`; then random ones, as TPE repeats itself."""
        self._catch_up(trials, gains)
        self._study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP, constant_liar=True)
        yield from self._asked_of(self._study, TPE_TRIES)
        yield from self._asked_of(optuna.create_study(sampler=optuna.samplers.RandomSampler(seed)), RANDOM_TRIES)

    def _asked_of(self, study: optuna.Study, tries: int) -> Iterator[dict[str, Value]]:
        for _ in range(tries):
            asked = study.ask(self._distributions)
            study.tell(asked, state=TrialState.FAIL)  # so that it does not count as pending
            yield {name: from_optuna(domain, asked.params[name]) for name, domain in self._space.items()}

    def _begin(self, n_directions: int) -> None:
        self._study = optuna.create_study(directions=["maximize"] * n_directions)
        self._number_in_optuna: dict[int, int] = {}
        self._told: dict[int, list[float] | None] = {}

    def _catch_up(self, trials: Sequence[Trial], gains: Mapping[int, Sequence[float] | None]) -> None:
        seen = {trial.number: gains[trial.number] for trial in trials if trial.number in gains}
        complete = {number: values for number, values in seen.items() if values is not None}
        values = comparable(np.array(list(complete.values()), float).reshape(-1, self._n_objectives))
        to_tell = dict.fromkeys(seen) | dict(zip(complete, values.tolist(), strict=True))

        # Optuna takes nothing back. But a new worst trial changes the values that stand in for undefined ones.
        still_holds = self._told.items() <= to_tell.items()
        if not still_holds or values.shape[1] != len(self._study.directions):
            self._begin(values.shape[1])

        for trial in trials[len(self._number_in_optuna) :]:
            self._add_as_pending(trial)
        for number in to_tell.keys() - self._told.keys():
            state = TrialState.FAIL if to_tell[number] is None else TrialState.COMPLETE
            self._study.tell(self._number_in_optuna[number], to_tell[number], state)
        self._told = to_tell

    def _add_as_pending(self, trial: Trial) -> None:
        params = {name: to_optuna(self._space[name], value) for name, value in trial.params.items()}
        self._number_in_optuna[trial.number] = len(self._study.get_trials(deepcopy=False))
        self._study.add_trial(create_trial(state=TrialState.RUNNING, params=params, distributions=self._distributions))


def comparable(gains: Floats) -> Floats:
    """(trials, objectives) of one model, without NaN, so that TPE learns from every complete trial.

    An objective that no trial has, such as a black box's diversity, is left out. Where only some trials lack it, as
    those with a single live prototype lack Davies-Bouldin, they count as no better than the worst.

    Examples
    --------
    >>> comparable(np.array([[0.9, np.nan, 2.0], [0.8, np.nan, np.nan], [0.7, np.nan, 5.0]])).tolist()
    [[0.9, 2.0], [0.8, 2.0], [0.7, 5.0]]
    """
    if not len(gains):
        return gains
    defined = gains[:, ~np.isnan(gains).all(axis=0)]
    return np.where(np.isnan(defined), np.nanmin(defined, axis=0), defined)
