"""A family's default search space in Tune's terms."""

from ray import tune
from ray.tune.search.sample import Domain

from trainables.core.family import Parameter
from trainables.registry import FAMILIES

NAMES = ("gmlvq", "panvae", "protovae")
FLOOR = 100  # a range by ratio cannot reach 0, so one that starts there runs down to high / FLOOR


def search_space(name: str) -> dict[str, Domain]:
    """Give the ranges that a study searches by default, as a `param_space` for a `Tuner`.

    Whole numbers are spread evenly, and others by ratio. Unlike a study's range, one by ratio does not hold 0.

    Parameters
    ----------
    name : {"gmlvq", "panvae", "protovae"}
        The family.

    Returns
    -------
    dict
        A new dictionary from the names of parameters to Tune's ranges. Any other parameter can be added.

    Examples
    --------
    >>> space = search_space("panvae") | {"epochs": 20}
    >>> list(space)
    ['prototypes_per_class', 'volume_scale', 'epochs']
    """
    if name not in NAMES:
        raise ValueError(f"there is no trainable {name!r}; choose from {', '.join(NAMES)}")
    return {parameter.name: _domain(parameter) for parameter in FAMILIES[name].parameters if parameter.searched}


def _domain(parameter: Parameter) -> Domain:
    assert parameter.searched is not None
    low, high = parameter.searched
    domain: Domain
    if parameter.number is int:
        domain = tune.randint(int(low), int(high) + 1)  # Tune leaves the upper end out
    else:
        domain = tune.loguniform(low or parameter.least_searched or high / FLOOR, high)
    return domain
