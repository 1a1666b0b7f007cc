"""A search space in Optuna's terms, and values there and back.

Optuna's ranges by ratio cannot hold 0. For whole numbers it gets the range moved up by one. For other numbers it gets
a stretch below the least positive value, all of which stands for 0.
"""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from study.config.space import Domain, Range, nearest_in
from trainables.core.fit import Scalar, Value

ZERO_STRETCH = 2  # the factor below `Range.least` that stands for exactly 0


def distribution(domain: Domain) -> BaseDistribution:
    """What Optuna samples a parameter from."""
    if not isinstance(domain, Range):
        return CategoricalDistribution([_as_choice(value) for value in domain])
    if isinstance(domain.low, int):
        offset = _offset(domain)
        return IntDistribution(domain.low + offset, int(domain.high) + offset, log=bool(domain.log))
    return FloatDistribution(_lowest(domain), domain.high, log=bool(domain.log))


def to_optuna(domain: Domain, value: Value) -> Value:
    """A trial's value as one of the domain's distribution."""
    if not isinstance(domain, Range):
        return _as_choice(value)
    assert isinstance(value, int | float)
    if isinstance(domain.low, int):
        return value + _offset(domain)
    return max(value, _lowest(domain))


def from_optuna(domain: Domain, value: Value) -> Value:
    """A sampled value as one of the domain."""
    if not isinstance(domain, Range):
        return next(listed for listed in domain if _as_choice(listed) == value)
    assert isinstance(value, int | float)
    if isinstance(domain.low, int):
        return value - _offset(domain)
    if _is_ratio_from_zero(domain) and value < domain.least:
        return 0.0
    # Three digits, so that the printed value is the one that ran.
    return nearest_in(domain, float(f"{value:.3g}"))


def _as_choice(value: Value) -> Scalar:
    """Optuna takes no tuples."""
    return repr(value) if isinstance(value, tuple) else value


def _is_ratio_from_zero(span: Range) -> bool:
    return bool(span.log) and span.low == 0


def _offset(span: Range) -> int:
    return 1 if _is_ratio_from_zero(span) else 0


def _lowest(span: Range) -> float:
    return span.least / ZERO_STRETCH if _is_ratio_from_zero(span) else span.low
