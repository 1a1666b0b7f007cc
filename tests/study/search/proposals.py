"""A search without fits."""

from study.config.data_kinds import kind_of
from study.config.space import resolve
from study.config.spec import Spec
from study.search.sampler import propose

TABLE_ROW = (9,)


def search(count, gains_of=lambda trial: [0.0, 0.0], shape=TABLE_ROW, **fields):
    """Up to `count` trials, each of which `gains_of` scores at once."""
    spec = Spec.parse(fields)
    spaces = resolve(spec, kind_of(shape))
    trials = []
    gains = {}
    while len(trials) < count:
        trial = propose(spec, spaces, trials, gains, shape)
        if trial is None:
            break
        trials.append(trial)
        gains[trial.number] = gains_of(trial)
    return trials


def values_of(name, trials):
    return [trial.params[name] for trial in trials]
