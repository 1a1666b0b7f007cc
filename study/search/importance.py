"""Which parameters of a search matter."""

from collections.abc import Sequence

import optuna
from optuna.trial import create_trial

from study.config.space import Space
from study.search.distributions import distribution, to_optuna
from study.search.sampler import inactive_parameters
from study.storage.keys import Trial


def importances(space: Space, scored: Sequence[tuple[Trial, float]]) -> dict[str, float]:
    """Optuna's importance of each parameter of `space` for a score of which more is better. They sum to 1."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    for trial, score in scored:
        # A parameter without effect takes its lowest value, which would earn the credit of the one that idles it.
        inactive = inactive_parameters(trial.model, trial.params)
        active = {name: domain for name, domain in space.items() if name not in inactive}
        params = {name: to_optuna(domain, trial.params[name]) for name, domain in active.items()}
        distributions = {name: distribution(domain) for name, domain in active.items()}
        study.add_trial(create_trial(params=params, distributions=distributions, value=score))
    return optuna.importance.get_param_importances(study)
