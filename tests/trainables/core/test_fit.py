"""What every `Fit` and `Trainer` must do."""

import functools
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.helpers.devices import needs_gpu
from tests.helpers.problems import blobs
from tests.trainables.families import (
    BRIEF,
    IN_ONE_STEP,
    PROBLEMS,
    RECORDS,
    SMALL,
    every_built_in_case,
    every_case,
    every_one_step_case,
    every_prototype_case,
    every_stepped_case,
    params_for,
    train,
    trained,
    with_history,
)

pytestmark = pytest.mark.slow

# Three steps of every family. A VAE draws random numbers in each of them.
THREE_STEPS = {**SMALL, "epochs": 3, "max_steps": 60, "latent": "sample", "prune": "during", "volume_scale": 0.02}
DIVERGING = {**BRIEF, "volume_scale": 1e308, "orthonormality_scale": 1e308, "weight_decay": 1e308}


class Checkpoints:
    """A checkpointer that begins with a state, and keeps all that it is offered."""

    def __init__(self, state=None):
        self.state = state
        self.offered = []

    def load(self):
        return self.state

    def save_if_due(self, state):
        self.offered.append(state())


def start(family, problem, changes=THREE_STEPS, device="cpu"):
    return RECORDS[family].start(with_history(problem), params_for(family, problem, changes), device)


def finish(fit):
    while not fit.done:
        fit.step()
    return fit.result()


@functools.cache
def unbroken(family, kind):
    """The outcome of `train`, and the states that it offered on the way."""
    checkpoints = Checkpoints()
    fitted = train(family, replace(with_history(PROBLEMS[kind]), checkpointer=checkpoints), THREE_STEPS)
    return fitted, checkpoints.offered


def assert_same_bits(actual, expected):
    assert replace(actual, model=None) == replace(expected, model=None)
    assert actual.model.arrays().keys() == expected.model.arrays().keys()
    for name, array in expected.model.arrays().items():
        np.testing.assert_array_equal(actual.model.arrays()[name], array, name, strict=True)


@every_stepped_case
def test_stepping_equals_train_whatever_happens_between_the_steps(family, kind):
    fit = start(family, PROBLEMS[kind])
    for _ in range(3):
        torch.rand(1)
        with torch.no_grad():
            fit.step()
    assert fit.done
    assert_same_bits(fit.result(), unbroken(family, kind)[0])


@every_stepped_case
def test_a_new_fit_goes_on_from_the_state_before_and_after_every_step(family, kind):
    fit = start(family, PROBLEMS[kind])
    for has_step_left in (True, True, True, False):
        state = fit.state()
        fit = start(family, PROBLEMS[kind])
        fit.load(state)
        assert fit.done != has_step_left
        if has_step_left:
            fit.step()
    assert_same_bits(fit.result(), unbroken(family, kind)[0])


@every_stepped_case
def test_train_offers_a_state_between_steps_and_goes_on_from_one(family, kind):
    expected, states = unbroken(family, kind)
    checkpoints = Checkpoints(states[0])
    resumed = train(family, replace(with_history(PROBLEMS[kind]), checkpointer=checkpoints), THREE_STEPS)
    assert len(states) == 2
    assert checkpoints.offered == states[1:]
    assert_same_bits(resumed, expected)


@every_stepped_case
def test_asking_for_the_result_changes_no_state(family, kind):
    fit = start(family, PROBLEMS[kind])
    fit.load(unbroken(family, kind)[1][-1])
    fit.step()
    state = fit.state()
    fit.result()
    assert fit.state() == state


@every_prototype_case
def test_an_interim_changes_no_fit_and_no_later_step_changes_it(family, kind):
    rows = PROBLEMS[kind].rows[:]
    fit = start(family, PROBLEMS[kind])
    fit.step()
    first = fit.interim()
    answers = first.model.probabilities(rows)
    fitted = finish(fit)
    assert_same_bits(fitted, unbroken(family, kind)[0])
    np.testing.assert_array_equal(first.model.probabilities(rows), answers)
    assert fit.interim().losses.items() < fitted.history[-1].items()


@pytest.mark.parametrize("family", ["gmlvq", "lgmlvq", "glvq"])
def test_a_fit_on_drawn_rows_goes_on_with_the_same_draws_and_stalls(family):
    problem = blobs(1100, 3)
    fit = start(family, problem, SMALL)
    while not fit.done:
        fit.step()
        state = fit.state()
        fit = start(family, problem, SMALL)
        fit.load(state)
    assert fit.result().converged
    assert_same_bits(fit.result(), train(family, with_history(problem), SMALL))


@every_one_step_case
def test_a_fit_of_one_step_equals_train_also_from_its_state(family, kind):
    fit = start(family, PROBLEMS[kind])
    fit.load(start(family, PROBLEMS[kind]).state())
    fit.step()
    loaded = start(family, PROBLEMS[kind])
    loaded.load(fit.state())
    expected = unbroken(family, kind)[0]
    rows = PROBLEMS[kind].rows[:]
    for fitted in (fit.result(), loaded.result()):
        assert_same_bits(fitted, expected)
        np.testing.assert_array_equal(fitted.model.probabilities(rows), expected.model.probabilities(rows))


def test_a_fit_has_no_result_before_its_end():
    with pytest.raises(RuntimeError, match="not done"):
        start("minimal", PROBLEMS["table"]).result()


def test_a_fit_takes_no_step_after_its_end():
    fit = start("minimal", PROBLEMS["table"])
    finish(fit)
    with pytest.raises(RuntimeError, match="is done"):
        fit.step()


@every_case
def test_the_history_rises_in_epochs_and_ends_at_the_fitted_model(family, kind):
    problem = PROBLEMS[kind]
    fitted = trained(family, kind)
    assert np.all(np.diff([entry["epoch"] for entry in fitted.history]) > 0)
    assert fitted.history[-1]["loss"] == fitted.loss
    assert fitted.history[-1]["accuracy"] == np.mean(fitted.model.predict(problem.rows[:]) == problem.labels)


@every_prototype_case
def test_the_callback_sees_the_prototypes(family, kind):
    seen = []

    def remember(model):
        seen.append(model.as_prototypes())
        return {}

    model = train(family, replace(PROBLEMS[kind], on_epoch=remember), BRIEF).model.as_prototypes()
    np.testing.assert_array_equal(seen[-1].prototypes, model.prototypes)
    np.testing.assert_array_equal(seen[-1].prototype_labels, model.prototype_labels)


@every_case
def test_a_fit_depends_on_its_seed_and_not_on_the_fits_beside_it_or_on_a_callback(family, kind):
    problem = PROBLEMS[kind]
    problems = [replace(problem, seed=1), problem]
    other_seed, same_seed = RECORDS[family].train(problems, params_for(family, problem, THREE_STEPS), "cpu")
    alone, _ = unbroken(family, kind)
    assert_same_bits(replace(same_seed, history=alone.history), alone)
    given = (problem.rows[:], problem.labels)
    draws_nothing = family in IN_ONE_STEP and family != "forest"
    assert draws_nothing == np.allclose(other_seed.model.cost(*given), alone.model.cost(*given), rtol=0.01)


@every_built_in_case
def test_a_diverged_fit_has_no_model_and_stays_done_when_it_is_loaded(family, kind):
    fit = start(family, PROBLEMS[kind], DIVERGING)
    fitted = finish(fit)
    assert (fitted.model, fitted.converged) == (None, False)
    loaded = start(family, PROBLEMS[kind], DIVERGING)
    loaded.load(fit.state())
    assert (loaded.result().model, loaded.result().steps) == (None, fitted.steps)


@every_case
def test_its_pace_is_a_time(family, kind):
    pace = RECORDS[family].pace(PROBLEMS[kind], params_for(family, PROBLEMS[kind], SMALL), "cpu")
    assert math.inf > pace.fit > pace.row > 0


@needs_gpu
@pytest.mark.parametrize("family", ["gmlvq", "glvq"])
@pytest.mark.parametrize(("first", "second"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_the_state_of_lvq_goes_on_with_or_without_a_gpu(family, first, second):
    before = start(family, PROBLEMS["table"], device=first)
    before.step()
    after = start(family, PROBLEMS["table"], device=second)
    after.load(before.state())
    np.testing.assert_allclose(finish(after).model.decoded, finish(before).model.decoded, atol=1e-5)
