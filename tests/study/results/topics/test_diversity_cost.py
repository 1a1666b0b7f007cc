"""What a study says about the cost of diversity."""

import pytest

from tests.helpers.studies import planted, run_here

SPACE = {"prototypes_per_class": [1, 5], "volume_scale": 0.3, "max_steps": 60}
FIELDS = {"target": "y", "search": "grid", "epsilon": 0.2, "explain_trials": 1, "verdict_trials": 0}


def study_of(folder, shift, space=SPACE):
    return run_here(folder, data=planted(2, shift, count=300).iloc[:, [0, 1, 2, -1]], space=space, **FIELDS)


def test_between_clear_classes_diversity_is_nearly_free(tmp_path):
    results = study_of(tmp_path, shift=8)
    found = results.findings["diversity"].tradeoff
    assert (found.trial, found.verdict) == (1, "nearly free")
    assert found.diversity == results.trials["diversity"][1]


def test_the_cost_is_the_difference_in_held_out_accuracy(tmp_path):
    results = study_of(tmp_path, shift=1)
    found = results.summary["diversity_cost"]
    assert found["cost"] == pytest.approx(results.trials["accuracy"][0] - results.trials["accuracy"][1])
    assert found["verdict"] != "nearly free"


@pytest.mark.parametrize(
    ("shift", "space"), [(0, SPACE), (8, SPACE | {"prototypes_per_class": 5})], ids=["no signal", "no choice"]
)
def test_nothing_is_said_where_there_is_nothing_to_weigh(tmp_path, shift, space):
    results = study_of(tmp_path, shift, space)
    assert results.summary["diversity_cost"] is None
    assert "diversity" not in results.findings
