"""Ranges in Optuna's terms, above all those by ratio that start at 0."""

import pytest
from optuna.trial import create_trial

from study.config.space import Range
from study.search.distributions import distribution, from_optuna, to_optuna
from study.search.importance import importances
from tests.study.search.proposals import search, values_of
from trainables.registry import FAMILIES

IMAGE_ROW = (8, 8, 1)
WHOLE = Range(low=0, high=4, log=True)
REAL = Range(low=0.0, high=1.0, log=True)
FROM_ZERO = [
    (family.name, parameter.name)
    for family in FAMILIES.values()
    for parameter in family.parameters
    if parameter.number is not None and parameter.low == 0
]


@pytest.mark.parametrize(
    ("domain", "values"),
    [
        (WHOLE, [0, 1, 4]),
        (Range(low=2, high=8, log=True), [2, 8]),
        (Range(low=0, high=4, log=False), [0, 4]),
        (REAL, [0.0, 0.01, 0.123, 1.0]),
        (REAL, [0, 1]),  # as a family may spell its defaults
        (Range(low=0.0, high=1.0, log=False), [0.0, 0.001, 1.0]),
        ((None, 2, "balanced"), [None, 2, "balanced"]),
    ],
)
def test_a_value_is_one_that_optuna_takes_and_comes_back_unchanged(domain, values):
    for value in values:
        sent = to_optuna(domain, value)
        create_trial(params={"x": sent}, distributions={"x": distribution(domain)}, value=0)  # it refuses other values
        assert from_optuna(domain, sent) == value


def test_a_sampled_number_keeps_three_digits_and_stays_in_its_range():
    assert from_optuna(REAL, 0.123456) == 0.123
    assert from_optuna(Range(low=0.1234, high=1.0, log=True), 0.12341) == 0.1234


def test_a_shift_by_ratio_from_zero_takes_every_whole_number():
    space = {"shift": {"low": 0, "high": 3, "log": True}}
    trials = search(16, shape=IMAGE_ROW, model="panvae", window=1, space=space)
    assert set(values_of("shift", trials)) == {0, 1, 2, 3}


@pytest.mark.parametrize(("model", "name"), FROM_ZERO)
def test_every_parameter_that_may_be_zero_can_be_searched_by_ratio_from_there(model, name):
    parameters = {parameter.name: parameter for parameter in FAMILIES[model].parameters}
    space = {name: {"low": 0, "high": min(2, parameters[name].high), "log": True}}
    if "learning_rate" in parameters:  # so that there are five configurations, whatever else has an effect
        space["learning_rate"] = {"low": 0.01, "high": 0.1}
    values = values_of(name, search(5, shape=IMAGE_ROW, model=model, window=1, space=space))
    assert len(values) == 5
    assert all(0 <= value <= 2 for value in values)


def test_such_a_parameter_gets_its_importance():
    space = {"shift": {"low": 0, "high": 4, "log": True}, "weight_decay": {"low": 0, "high": 1}}
    trials = search(30, lambda trial: None, shape=IMAGE_ROW, model="blackbox", space=space)
    found = importances({"shift": WHOLE, "weight_decay": REAL}, [(trial, -trial.params["shift"]) for trial in trials])
    assert found["shift"] > found["weight_decay"]
