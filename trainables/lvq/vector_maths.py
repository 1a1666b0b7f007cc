"""Functions for the innermost loops of kernels, in forms that the compiler can vectorise."""

from trainables.lvq.jit import inlined


@inlined
def sigmoid(x: float) -> float:
    """Return the sigmoid within 10⁻¹⁴ for |x| up to 100, the most steepness. Unlike C's exp, this vectorises.

    exp(x / 8) is `numerator` / `denominator`, its Padé approximant of degree 6. Squaring three times gives exp(x).
    """
    square = (x / 8) ** 2
    even = 1 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = x / 8 * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    numerator = even + odd
    denominator = even - odd
    for _ in range(3):
        numerator = numerator * numerator
        denominator = denominator * denominator
    return numerator / (numerator + denominator)


@inlined
def lesser(first: float, second: float) -> float:
    """Return the lesser of two numbers."""
    return first if first < second else second  # this form vectorises; min() does not


@inlined
def lowered(stored: float, offer: float) -> float:
    """Return the lesser, for a value that is stored back in its place.

    Adding 0 keeps the compiler from storing only the values that change, which some CPUs do five times as slowly.
    """
    return lesser(offer, stored) + 0.0
