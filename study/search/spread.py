"""Configurations that are spread over a space without a look at any score."""

import math
from collections.abc import Iterator

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy.stats import qmc

from study.config.space import Domain, Space, varying
from study.search.distributions import distribution, from_optuna
from trainables.core.protocols import Value

N_POINTS = 2**15  # over three times the most trials. Sobol's points are balanced in powers of two


def spread_over(space: Space, seed: int, evenly: bool) -> Iterator[dict[str, Value]]:
    """The points of a scrambled Sobol sequence if `evenly`, and else independent random ones."""
    axes = varying(space)
    if not axes:
        return
    rng = np.random.default_rng(seed)
    points = qmc.Sobol(len(axes), rng=rng).random(N_POINTS) if evenly else rng.random((N_POINTS, len(axes)))
    for point in points.tolist():
        shares = dict(zip(axes, point, strict=True))
        yield {name: _value_at(domain, shares.get(name, 0.0)) for name, domain in space.items()}


def _value_at(domain: Domain, share: float) -> Value:
    """The value that lies that share of the way through a domain, on the scale that TPE samples from."""
    scale = distribution(domain)
    if isinstance(scale, CategoricalDistribution):
        return from_optuna(domain, scale.choices[int(share * len(scale.choices))])
    if isinstance(scale, IntDistribution):
        # Half a step more at both ends gives the first and the last number their full chance.
        nearest = round(_between(scale.low - 0.5, scale.high + 0.5, share, scale.log))
        return from_optuna(domain, min(max(nearest, scale.low), scale.high))
    assert isinstance(scale, FloatDistribution)
    return from_optuna(domain, _between(scale.low, scale.high, share, scale.log))


def _between(low: float, high: float, share: float, by_ratio: bool) -> float:
    return low * math.pow(high / low, share) if by_ratio else low + share * (high - low)
