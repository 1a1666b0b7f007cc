"""Which trial is proposed next."""

import numpy as np
import pytest

from study.config.space import resolve
from study.config.spec import Spec
from study.search.sampler import Sampler
from study.search.tpe import comparable
from tests.study.search.proposals import TABLE_ROW, search, values_of


@pytest.fixture(scope="module")
def within_ranges():
    """A search that gains by a small `logdet_weight`."""
    space = {"prototypes_per_class": {"low": 2, "high": 4}, "volume_scale": {"low": 0.01, "high": 0.02}, "rank": 2}
    return search(25, lambda trial: [-trial.params["logdet_weight"], 0.0], space=space)


def test_proposals_are_distinct(within_ranges):
    assert len({tuple(trial.params.values()) for trial in within_ranges}) == 25


def test_proposals_stay_within_their_ranges(within_ranges):
    assert set(values_of("prototypes_per_class", within_ranges)) == {2, 3, 4}
    assert all(0.01 <= value <= 0.02 for value in values_of("volume_scale", within_ranges))
    assert set(values_of("rank", within_ranges)) == {2}


def test_a_range_by_ratio_reaches_zero(within_ranges):
    assert min(values_of("logdet_weight", within_ranges)) == 0


def test_the_search_closes_in_on_an_optimum():
    def miss(trial):
        return abs(np.log10(trial.params["logdet_weight"] + 1e-4) + 1)

    trials = search(
        40, lambda trial: [-miss(trial)], objectives="accuracy", window=2, space={"prototypes_per_class": 1}
    )
    misses = [miss(trial) for trial in trials]
    assert np.median(misses[-15:]) < np.median(misses[:9]) / 2


def test_the_search_opens_with_plain_models():
    trials = search(3)
    assert values_of("prototypes_per_class", trials) == [1, 1, 1]
    assert values_of("logdet_weight", trials) == [0.1, 0.3, 1]


def test_the_opening_models_are_moved_into_the_space():
    trials = search(3, space={"prototypes_per_class": [3, 4], "logdet_weight": {"high": 0.5}})
    assert values_of("prototypes_per_class", trials) == [3, 3, 3]
    assert values_of("logdet_weight", trials) == [0.1, 0.3, 0.5]


def uneven_gains(trial):
    """Some trials fail, and some lack an objective, whose worst value keeps falling."""
    if trial.number % 7 == 3:
        return None
    return [-trial.params["logdet_weight"], np.nan if trial.number % 5 == 0 else -(trial.number // 12)]


@pytest.mark.parametrize("kind", ["tpe", "sobol", "random"])
def test_a_sampler_that_replays_the_trials_proposes_what_one_did_that_stayed_alive(kind):
    spec = Spec(search=kind)
    trials = search(30, uneven_gains, search=kind)
    for trial in trials[::4]:
        resumed = Sampler(spec, resolve(spec), TABLE_ROW, trials[: trial.number])
        assert resumed.propose({number: uneven_gains(trials[number]) for number in trial.seen}) == trial


def test_a_trial_records_which_scores_its_proposal_saw():
    sampler = Sampler(Spec(), resolve(Spec()), TABLE_ROW, search(5))
    trial = sampler.propose({0: [0.9, 0.1], 3: None})
    assert (trial.seen, trial.unseen) == ([0, 3], (1, 2, 4))


@pytest.mark.parametrize("kind", ["sobol", "random"])
def test_a_blind_search_does_not_depend_on_any_score(kind):
    trials = search(20, uneven_gains, search=kind)
    assert trials == search(20, search=kind)
    assert trials != search(20, search=kind, seed=1)
    assert trials[-1].seen == []


def test_sobol_puts_one_of_64_trials_in_each_64th_of_a_range():
    space = {"learning_rate": {"low": 0.1, "high": 0.74, "log": False}}
    trials = search(65, search="sobol", model="glvq", space=space | {"prototypes_per_class": 1})
    rates = np.sort(values_of("learning_rate", trials[1:]))  # the first is the opening trial
    np.testing.assert_allclose(rates, 0.105 + 0.01 * np.arange(64), atol=0.0056)


def test_a_random_search_gives_each_whole_number_the_same_chance():
    space = {"prototypes_per_class": {"low": 2, "high": 5}}
    counts = np.bincount(values_of("prototypes_per_class", search(1000, search="random", space=space)))
    np.testing.assert_allclose(counts[2:], 250, atol=45)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sobol", "random"])
def test_a_blind_search_uses_up_a_finite_space(kind):
    space = {"prototypes_per_class": [1, 2], "volume_scale": [0, 0.01], "logdet_weight": 0}
    assert len(search(9, search=kind, space=space)) == 3


def test_a_finite_space_is_used_up_without_equal_models():
    space = {"prototypes_per_class": [1, 2], "volume_scale": [0, 0.01], "logdet_weight": 0}
    trials = search(20, model=["gmlvq", "glvq"], space=space)
    found = [(trial.model, trial.params["prototypes_per_class"], trial.params["volume_scale"]) for trial in trials]
    # With one prototype a class, the volume has no effect.
    assert sorted(found) == [(model, *values) for model in ("glvq", "gmlvq") for values in ((1, 0), (2, 0), (2, 0.01))]


def test_a_grid_runs_every_combination_with_the_rest_at_their_defaults():
    trials = search(20, search="grid", space={"prototypes_per_class": {"low": 1, "high": 3}, "volume_scale": [0, 0.01]})
    assert values_of("prototypes_per_class", trials) == [1, 1, 2, 2, 3, 3]
    assert values_of("volume_scale", trials) == [0, 0.01] * 3
    assert set(values_of("logdet_weight", trials)) == {0.1}


LEARNING_RATES = {"learning_rate": {"low": 1e-5, "high": 1}}


def decades_off(trial):
    """How far a trial's learning rate is from the best one, 0.1."""
    return abs(np.log10(trial.params["learning_rate"]) + 1)


def test_a_black_box_beside_prototypes_learns_from_its_score_alone():
    def gains_of(trial):
        return [-decades_off(trial), np.nan if trial.model == "blackbox" else 0.5]

    trials = search(60, gains_of, model=["panvae", "blackbox"], window=1, space=LEARNING_RATES)
    misses = [decades_off(trial) for trial in trials if trial.model == "blackbox"]
    assert np.median(misses[-15:]) < np.median(misses[:8]) / 2


def test_an_objective_that_no_trial_has_changes_no_proposal():
    fields = {"model": "blackbox", "window": 1, "space": LEARNING_RATES}
    undefined = search(12, lambda trial: [-decades_off(trial), np.nan], **fields)
    assert undefined == search(12, lambda trial: [-decades_off(trial)], objectives="accuracy", **fields)
    assert undefined != search(12, lambda trial: None, **fields)


def test_a_trial_that_alone_lacks_an_objective_counts_as_the_worst_in_it():
    gains = np.array([[0.7, -2.0], [0.9, np.nan], [0.8, -5.0]])
    assert comparable(gains).tolist() == [[0.7, -2.0], [0.9, -5.0], [0.8, -5.0]]


def test_the_volume_scale_is_tried_at_0_and_over_its_whole_range():
    scales = sorted(values_of("volume_scale", search(60, window=60, space={"prototypes_per_class": 3})))
    above_zero = [scale for scale in scales if scale]
    assert scales[0] == 0
    assert 0.003 <= above_zero[0] < 0.01
    assert 3 < above_zero[-1] <= 10
