import numpy as np
import pytest

from analysis.prototypes.unusual_rows import far_outside

RNG = np.random.default_rng(0)
SHAPE = (300, 200)
COLUMNS = {
    "normal": RNG.normal(size=SHAPE),
    "uniform": RNG.random(SHAPE),
    "log-normal": RNG.lognormal(size=SHAPE),
    "mostly zero": RNG.exponential(size=SHAPE) * (RNG.random(SHAPE) < 0.3),
}


def outside(new, known):
    return far_outside(np.asarray(new, float), known.min(axis=0), np.median(known, axis=0), known.max(axis=0))


@pytest.mark.parametrize("kind", COLUMNS)
def test_further_values_of_the_same_kind_are_hardly_ever_outside(kind):
    known, new = np.split(COLUMNS[kind], [100])
    assert outside(new, known).mean() < 0.0005


@pytest.mark.parametrize("factor", [0, 1 / 1000, 1 / 18, 18, 1000, -1])
def test_a_measurement_in_another_unit_is_outside(factor):
    glucose = np.random.default_rng(1).lognormal(np.log(100), 0.2, (200, 1))
    assert outside(glucose * factor, glucose).all()


def test_zero_is_not_outside_a_column_that_comes_close_to_it():
    assert not outside([[0]], np.array([[0.05], [1], [9]])).any()


def test_neither_a_gap_nor_a_value_of_a_constant_column_is_outside():
    assert not outside([[np.nan, 99]], np.array([[1.0, 5], [2, 5], [3, 5]])).any()
