"""A search without fits."""

from study.config.data_kinds import kind_of
from study.config.space import resolve
from study.config.spec import Spec
from study.search.sampler import Sampler
from study.search.window import Window

TABLE_ROW = (9,)


def search(count, gains_of=lambda trial: [0.0, 0.0], shape=TABLE_ROW, **fields):
    """Up to `count` trials, each of which `gains_of` scores at once."""
    spec = Spec.parse(fields)
    sampler = Sampler(spec, resolve(spec, kind_of(shape)), shape)
    gains = {}
    for number in range(count):
        seen = Window.for_workers(spec).seen_by(number, ended=gains) if spec.learns else []
        trial = sampler.propose({earlier: gains[earlier] for earlier in seen})
        if trial is None:
            break
        gains[number] = gains_of(trial)
    return sampler.trials


def values_of(name, trials):
    return [trial.params[name] for trial in trials]
