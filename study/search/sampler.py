"""Propose trials. A proposal depends only on the seed, the earlier trials and the scores that it is shown."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from study.config.data_kinds import kind_of
from study.config.space import Range, Space, corners, nearest_in
from study.config.spec import Spec
from study.seeds import Stream, seed_of
from study.storage.keys import Trial
from trainables.core.family import Family
from trainables.core.images import Shape
from trainables.core.protocols import Params, Value
from trainables.registry import family_named

if TYPE_CHECKING:
    from study.search.tpe import Tpe

Gains: TypeAlias = Mapping[int, Sequence[float] | None]
Configuration: TypeAlias = dict[str, Value]


class Sampler:
    """The search of one study, in which the models take turns.

    Parameters
    ----------
    spec, spaces
        The study, and each model's space.
    shape
        Of one row. Configurations that cannot train on such rows are passed over.
    earlier
        The trials of earlier runs.

    Attributes
    ----------
    trials
        Every trial so far.
    """

    def __init__(self, spec: Spec, spaces: Mapping[str, Space], shape: Shape, earlier: Sequence[Trial] = ()) -> None:
        self._spec = spec
        self._searches = {model: _ModelSearch(spec, model, spaces[model], shape) for model in spec.model}
        self.trials: list[Trial] = []
        for trial in earlier:
            self._add(trial)

    def propose(self, gains: Gains) -> Trial | None:
        """Add the next trial and return it, or return None if every configuration has been tried.

        `gains` has the objectives of the trials that this proposal may see, each signed so that more is better. A
        trial that failed has None, and an objective that is undefined is NaN.
        """
        number = len(self.trials)
        models = self._spec.model
        unseen = tuple(earlier for earlier in range(number) if earlier not in gains) if self._spec.learns else None
        for turn in range(len(models)):
            model = models[(number + turn) % len(models)]
            params = self._searches[model].next_configuration(number, gains)
            if params is not None:
                self._add(Trial(number, model, params, unseen))
                return self.trials[-1]
        return None

    def _add(self, trial: Trial) -> None:
        self.trials.append(trial)
        self._searches[trial.model].add(trial)


class _ModelSearch:
    """The part of a search that is one model's."""

    def __init__(self, spec: Spec, model: str, space: Space, shape: Shape) -> None:
        self._spec = spec
        self._space = space
        self._shape = shape
        self._family = kind_of(shape, has_encoder=spec.encoder is not None).family(model)
        self._trials: list[Trial] = []
        self._tried: set[frozenset[tuple[str, Value]]] = set()
        self._tpe: Tpe | None = None
        # A resumed search walks this from its start, and passes over what it has tried.
        self._sequence = corners(space) if spec.search == "grid" else self._settled(self._blind_sequence())

    def add(self, trial: Trial) -> None:
        self._trials.append(trial)
        self._tried.add(frozenset(trial.params.items()))

    def next_configuration(self, number: int, gains: Gains) -> Configuration | None:
        candidates = self._settled(self._learned_candidates(number, gains)) if self._spec.learns else self._sequence
        for params in candidates:
            is_new = frozenset(params.items()) not in self._tried
            if is_new and self._family.why_infeasible(self._family.model_params(params), self._shape) is None:
                return params
        return None

    def _learned_candidates(self, number: int, gains: Gains) -> Iterator[Configuration]:
        """Configurations for trial `number`, the most wanted first."""
        yield from _initial(self._family, self._space)

        from study.search.tpe import Tpe  # the opening trials need not wait for Optuna's import

        self._tpe = self._tpe or Tpe(self._space, len(self._spec.objectives))
        yield from self._tpe.candidates(self._trials, gains, seed_of(self._spec.seed, Stream.PROPOSAL, number))
        yield from corners(self._space)

    def _blind_sequence(self) -> Iterator[Configuration]:
        """Every configuration of a Sobol or a random search, in order."""
        from study.search.spread import spread_over  # it needs Optuna and SciPy's statistics, too

        seed = seed_of(self._spec.seed, Stream.SPREAD, self._spec.model.index(self._family.name))
        points = spread_over(self._space, seed, evenly=self._spec.search == "sobol")
        yield from itertools.chain(_initial(self._family, self._space), points, corners(self._space))

    def _settled(self, candidates: Iterator[Configuration]) -> Iterator[Configuration]:
        """Give each parameter without effect its first value, so that equal models count as one configuration."""
        for params in candidates:
            settled = dict(params)
            for name in inactive_parameters(self._family.name, params):
                domain = self._space[name]
                settled[name] = domain.low if isinstance(domain, Range) else domain[0]
            yield settled


def inactive_parameters(model: str, params: Params) -> list[str]:
    """Those that have no effect, given the others."""
    parameters = family_named(model).parameters
    return [parameter.name for parameter in parameters if parameter.inactive_if and parameter.inactive_if(params)]


def _initial(family: Family, space: Space) -> Iterator[Configuration]:
    """The family's first trials, moved into the space."""
    defaults = {parameter.name: parameter.default for parameter in family.parameters}
    for changes in family.initial_trials:
        yield {name: nearest_in(space[name], changes.get(name, default)) for name, default in defaults.items()}
