"""From the spec's `space` to the space of each model."""

import pytest

from study.config.space import check_feasible, planned_trials, resolve
from study.config.spec import Spec


def test_a_grid_plans_one_trial_a_combination():
    spec = Spec(search="grid", space={"prototypes_per_class": {"low": 1, "high": 3}, "volume_scale": [0, 0.01]})
    assert planned_trials(spec, resolve(spec)) == 6


@pytest.mark.parametrize(("score", "weights"), [("accuracy", (None,)), ("balanced_accuracy", (None, "balanced"))])
def test_class_weights_are_searched_only_for_balanced_accuracy(score, weights):
    assert resolve(Spec(objectives=[score]))["gmlvq"]["class_weight"] == weights


@pytest.mark.parametrize(("counts", "n_notes"), [([2, 3], 0), ([2, 17], 1)])
def test_a_space_of_which_only_part_can_train_gets_a_note(counts, n_notes):
    spaces = resolve(Spec(model="panvae", space={"prototypes_per_class": counts}))
    assert len(list(check_feasible(spaces, shape=(5,)))) == n_notes


@pytest.mark.parametrize("model", ["gmlvq", "glvq"])
@pytest.mark.parametrize(
    ("space", "ends"),
    [
        ({}, (0, 0.003, 10)),
        ({"volume_scale": {"high": 0.02}}, (0, 0.0002, 0.02)),
        ({"volume_loss": "unanchored"}, (0, 0.0005, 0.05)),
    ],
)
def test_the_range_of_the_volume_scale_suits_the_loss(model, space, ends):
    scale = resolve(Spec(model=model, space=space))[model]["volume_scale"]
    assert (scale.low, scale.least, scale.high) == pytest.approx(ends)


def test_gmlvq_and_panvae_in_one_study_keep_their_own_losses_and_ranges():
    spaces = resolve(Spec(model=["gmlvq", "panvae"], space={"volume_form": "paper", "volume_loss": "unanchored"}))
    assert (spaces["gmlvq"]["volume_loss"], spaces["gmlvq"]["volume_scale"].high) == (("unanchored",), 0.05)
    assert (spaces["panvae"]["volume_form"], spaces["panvae"]["volume_scale"].high) == (("paper",), 0.3)
