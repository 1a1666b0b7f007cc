"""The scores, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import study


@pytest.mark.parametrize(
    ("name", "reference"), [("accuracy", accuracy_score), ("balanced_accuracy", balanced_accuracy_score)]
)
def test_a_trials_score_follows_from_its_stored_predictions(finished, name, reference):
    results = study.load(finished)
    expected = []
    for _, of_trial in results.predictions.query("purpose == 'search'").groupby("trial"):
        fits = of_trial.groupby(["repeat", "fold"])
        expected.append(np.mean([reference(fit["label"], fit["predicted"]) for _, fit in fits]))
    assert results.trials[name].tolist() == pytest.approx(expected)
