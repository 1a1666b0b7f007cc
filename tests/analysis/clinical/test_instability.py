"""The comparison of models on the rows that they left out."""

import itertools

import numpy as np
import pytest

from analysis.clinical.instability import instability, mean_over_people


def test_it_equals_a_loop_over_the_pairs_of_models_that_left_a_row_out():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(3), size=(6, 30))
    predicted = probabilities.argmax(axis=-1)
    left_out = rng.random((6, 30)) < 0.4
    found = instability(np.where(left_out[..., None], probabilities, np.nan), predicted)

    assert {0, 1, 3} <= set(found.n_models)
    for row in range(30):
        pairs = list(itertools.combinations(np.flatnonzero(left_out[:, row]), 2))
        if not pairs:
            assert np.isnan([found.differences[row], found.disagreements[row]]).all()
            continue
        moved = [np.clip(probabilities[one, row] - probabilities[other, row], 0, 1).sum() for one, other in pairs]
        assert found.differences[row] == pytest.approx(np.mean(moved))
        assert found.disagreements[row] == np.mean([len(set(predicted[pair, row])) == 2 for pair in pairs])
        assert found.highest[row].tolist() == probabilities[left_out[:, row], row].max(axis=0).tolist()


def test_a_person_counts_once_however_many_rows_they_have():
    assert mean_over_people(np.array([1, 1, 1, 0, np.nan]), np.array([0, 0, 0, 1, 2])) == pytest.approx(0.5)
