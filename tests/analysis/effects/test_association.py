"""Whether a feature is related to the class, on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from analysis.effects.association import association

LABELS = np.arange(100) % 4 // 3  # a quarter are of the second class
PEOPLE = np.arange(100)


@pytest.mark.parametrize("rows_a_person", [1, 3])
def test_skewed_noise_is_seldom_associated(rows_a_person):
    noise = pd.DataFrame(np.random.default_rng(0).lognormal(size=(100, 1000)).repeat(rows_a_person, axis=0))
    p_values = association(noise.add_prefix("x"), LABELS.repeat(rows_a_person), PEOPLE.repeat(rows_a_person))
    assert 0.01 < np.mean(p_values <= 0.05) <= 0.05


def test_text_is_tested_and_a_constant_is_not():
    features = pd.DataFrame({"text": np.where(LABELS, "yes", "no"), "constant": 2.0})
    of_text, of_constant = association(features, LABELS, PEOPLE)
    assert of_text < 1e-6
    assert of_constant == 1


def test_a_cluster_has_its_clearest_member_adjusted_for_their_number():
    features = pd.DataFrame(np.random.default_rng(0).normal(np.outer(LABELS, [0, 2, 0]))).add_prefix("x")
    p_values = association(features, LABELS, PEOPLE, clusters=[[0, 1]])
    assert p_values[3] == 2 * p_values[1] < 0.05
