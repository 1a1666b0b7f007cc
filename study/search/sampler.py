"""Propose trials. Optuna keeps no state here: each proposal rebuilds its study from earlier trials."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from study.config.space import Domain, Range, Space, corners
from study.config.spec import Spec
from study.seeds import Stream, seed_of
from study.storage.keys import Trial
from trainables.core.family import Family
from trainables.core.images import Shape
from trainables.core.protocols import Value
from trainables.registry import FAMILIES

STARTUP = 8  # finished trials before TPE takes over from random proposals
TPE_TRIES, RANDOM_TRIES = 8, 200
ZERO_STRETCH = 2  # the factor below `Range.least` that stands for exactly 0


def visible(spec: Spec, number: int) -> range:
    """The trials whose scores the proposal of trial `number` waits for and uses."""
    return range(0 if spec.search == "grid" else max(0, number - spec.window + 1))


def propose(
    spec: Spec,
    spaces: Mapping[str, Space],
    earlier: Sequence[Trial],
    scores: Mapping[int, Sequence[float] | None],
    shape: Shape,
) -> Trial | None:
    """The trial after `earlier`, or None if every configuration has been tried. Models take turns.

    `scores` holds the objectives of at least the visible trials, None for one that failed. Configurations that
    cannot train on rows of `shape` are passed over.
    """
    number = len(earlier)
    for turn in range(len(spec.model)):
        model = spec.model[(number + turn) % len(spec.model)]
        space, own = spaces[model], [trial for trial in earlier if trial.model == model]
        family = FAMILIES[model].on(images=len(shape) > 1)
        if spec.search == "grid":
            candidates = corners(space)
        else:
            seen = [(t, scores[t.number]) for t in own if t.number in visible(spec, number)]
            pending = [t for t in own if t.number not in visible(spec, number)]
            sampled = _sampled(space, seen, pending, len(spec.objectives), seed_of(spec.seed, Stream.PROPOSAL, number))
            ordered = itertools.chain(_openers(family, space), sampled, corners(space))
            candidates = (_settle(model, space, params) for params in ordered)
        tried = {frozenset(trial.params.items()) for trial in own}
        for params in candidates:
            if frozenset(params.items()) not in tried and family.why_infeasible(params, shape) is None:
                return Trial(number, model, params)
    return None


def importances(space: Space, scored: Sequence[tuple[Trial, float]]) -> dict[str, float]:
    """Optuna's importance of each parameter of `space` for a score of which more is better. They sum to 1."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    distributions = {name: _distribution(domain) for name, domain in space.items()}
    study = optuna.create_study(direction="maximize")
    for trial, value in scored:
        # A parameter without effect takes its lowest value, which would earn the credit of the one that idles it.
        idle = [p.name for p in FAMILIES[trial.model].parameters if p.inactive_if and p.inactive_if(trial.params)]
        params = {name: _to_optuna(domain, trial.params[name]) for name, domain in space.items() if name not in idle}
        used = {name: distributions[name] for name in params}
        study.add_trial(create_trial(params=params, distributions=used, value=value))
    return optuna.importance.get_param_importances(study)


def _openers(family: Family, space: Space) -> Iterator[dict[str, Value]]:
    """The family's first trials, moved into the space."""
    for changes in family.initial_trials:
        yield {p.name: _nearest(space[p.name], changes.get(p.name, p.default)) for p in family.parameters}


def _nearest(domain: Domain, value: Value) -> Value:
    if isinstance(domain, Range):
        return min(max(value, domain.low), domain.high) if isinstance(value, int | float) else domain.high
    return value if value in domain else domain[0]


def _sampled(
    space: Space,
    seen: Sequence[tuple[Trial, Sequence[float] | None]],
    pending: Sequence[Trial],
    objectives: int,
    seed: int,
) -> Iterator[dict[str, Value]]:
    """TPE's proposals, which keep away from pending trials; then random ones, since TPE repeats itself."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    distributions = {name: _distribution(domain) for name, domain in space.items()}
    history = [(trial, values, TrialState.COMPLETE) for trial, values in seen if values is not None]
    tpe = optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP, constant_liar=True)
    for sampler, tries in ((tpe, TPE_TRIES), (optuna.samplers.RandomSampler(seed), RANDOM_TRIES)):
        study = optuna.create_study(directions=["maximize"] * objectives, sampler=sampler)
        for trial, values, state in [*history, *((trial, None, TrialState.RUNNING) for trial in pending)]:
            params = {name: _to_optuna(space[name], value) for name, value in trial.params.items()}
            study.add_trial(create_trial(state=state, params=params, distributions=distributions, values=values))
        for _ in range(tries):
            asked = study.ask(distributions)
            study.tell(asked, state=TrialState.FAIL)
            yield {name: _from_optuna(domain, asked.params[name]) for name, domain in space.items()}


def _settle(model: str, space: Space, params: dict[str, Value]) -> dict[str, Value]:
    """Give each parameter without effect its first value, so that equal models count as one configuration."""
    idle = {p.name: space[p.name] for p in FAMILIES[model].parameters if p.inactive_if and p.inactive_if(params)}
    return params | {name: domain.low if isinstance(domain, Range) else domain[0] for name, domain in idle.items()}


def _distribution(domain: Domain) -> BaseDistribution:
    if not isinstance(domain, Range):
        return CategoricalDistribution(domain)
    if isinstance(domain.low, int):
        return IntDistribution(domain.low, int(domain.high), log=bool(domain.log))
    return FloatDistribution(_lowest(domain), domain.high, log=bool(domain.log))


def _lowest(span: Range) -> float:
    return span.least / ZERO_STRETCH if span.log and span.low == 0 else span.low


def _to_optuna(domain: Domain, value: Value) -> Value:
    return max(value, _lowest(domain)) if isinstance(domain, Range) and isinstance(value, float) else value


def _from_optuna(domain: Domain, value: Value) -> Value:
    if not (isinstance(domain, Range) and isinstance(value, float)):
        return value
    if domain.log and domain.low == 0 and value < domain.least:
        return 0.0
    # Three digits, so that the printed value is the one that ran.
    return _nearest(domain, float(f"{value:.3g}"))
