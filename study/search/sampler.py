"""Propose trials. Optuna keeps no state here: each proposal rebuilds its study from earlier trials."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState, create_trial

from analysis.arrays import Floats
from study.config.data_kinds import kind_of
from study.config.space import Range, Space, corners
from study.config.spec import Spec
from study.search.distributions import distribution, from_optuna, nearest_in, to_optuna
from study.seeds import Stream, seed_of
from study.storage.keys import Trial
from trainables.core.family import Family
from trainables.core.images import Shape
from trainables.core.protocols import Params, Value
from trainables.registry import family_named

STARTUP = 8  # finished trials before TPE takes over from random proposals
TPE_TRIES = 8
RANDOM_TRIES = 200

Gains: TypeAlias = Mapping[int, Sequence[float] | None]


def visible(spec: Spec, number: int) -> range:
    """The trials whose scores the proposal of trial `number` waits for and uses."""
    if spec.search == "grid":
        return range(0)
    return range(max(0, number - spec.window + 1))


def propose(
    spec: Spec, spaces: Mapping[str, Space], earlier: Sequence[Trial], gains: Gains, shape: Shape
) -> Trial | None:
    """The next trial. Models take turns.

    Parameters
    ----------
    spec, spaces
        The study, and each model's space.
    earlier
        Every trial so far.
    gains
        The objectives of at least the visible trials, each signed so that more is better. A trial that failed has
        None, and an objective that is undefined is NaN.
    shape
        Of one row. Configurations that cannot train on such rows are passed over.

    Returns
    -------
    Trial or None
        None if every configuration has been tried.
    """
    number = len(earlier)
    for turn in range(len(spec.model)):
        model = spec.model[(number + turn) % len(spec.model)]
        family = kind_of(shape, has_encoder=spec.encoder is not None).family(model)
        of_model = [trial for trial in earlier if trial.model == model]
        tried = {frozenset(trial.params.items()) for trial in of_model}
        for params in _candidates(spec, family, spaces[model], of_model, gains, number):
            is_new = frozenset(params.items()) not in tried
            if is_new and family.why_infeasible(family.model_params(params), shape) is None:
                return Trial(number, model, params)
    return None


def inactive_parameters(model: str, params: Params) -> list[str]:
    """Those that have no effect, given the others."""
    parameters = family_named(model).parameters
    return [parameter.name for parameter in parameters if parameter.inactive_if and parameter.inactive_if(params)]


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


def _candidates(
    spec: Spec, family: Family, space: Space, earlier: Sequence[Trial], gains: Gains, number: int
) -> Iterator[dict[str, Value]]:
    """Configurations for trial `number`, the most wanted first. `earlier` are the trials of this family."""
    if spec.search == "grid":
        yield from corners(space)
        return
    known = visible(spec, number)
    complete = [trial for trial in earlier if trial.number in known and gains[trial.number] is not None]
    pending = [trial for trial in earlier if trial.number not in known]
    values = np.array([gains[trial.number] for trial in complete], float).reshape(-1, len(spec.objectives))
    sampled = _sampled(space, complete, comparable(values), pending, seed_of(spec.seed, Stream.PROPOSAL, number))
    for params in itertools.chain(_initial(family, space), sampled, corners(space)):
        yield _without_idle_choices(family.name, space, params)


def _initial(family: Family, space: Space) -> Iterator[dict[str, Value]]:
    """The family's first trials, moved into the space."""
    defaults = {parameter.name: parameter.default for parameter in family.parameters}
    for changes in family.initial_trials:
        yield {name: nearest_in(space[name], changes.get(name, default)) for name, default in defaults.items()}


def _sampled(
    space: Space, complete: Sequence[Trial], gains: Floats, pending: Sequence[Trial], seed: int
) -> Iterator[dict[str, Value]]:
    """TPE's proposals, which keep away from pending trials; then random ones, since TPE repeats itself."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    distributions = {name: distribution(domain) for name, domain in space.items()}

    def as_optuna(trial: Trial, state: TrialState, values: list[float] | None) -> FrozenTrial:
        params = {name: to_optuna(space[name], value) for name, value in trial.params.items()}
        return create_trial(state=state, params=params, distributions=distributions, values=values)

    history = [as_optuna(trial, TrialState.COMPLETE, row) for trial, row in zip(complete, gains.tolist(), strict=True)]
    history += [as_optuna(trial, TrialState.RUNNING, None) for trial in pending]

    tpe = optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP, constant_liar=True)
    for sampler, tries in ((tpe, TPE_TRIES), (optuna.samplers.RandomSampler(seed), RANDOM_TRIES)):
        study = optuna.create_study(directions=["maximize"] * gains.shape[1], sampler=sampler)
        study.add_trials(history)
        for _ in range(tries):
            asked = study.ask(distributions)
            study.tell(asked, state=TrialState.FAIL)  # so that the next try does not count it as pending
            yield {name: from_optuna(domain, asked.params[name]) for name, domain in space.items()}


def _without_idle_choices(model: str, space: Space, params: dict[str, Value]) -> dict[str, Value]:
    """Give each parameter without effect its first value, so that equal models count as one configuration."""
    settled = dict(params)
    for name in inactive_parameters(model, params):
        domain = space[name]
        settled[name] = domain.low if isinstance(domain, Range) else domain[0]
    return settled
