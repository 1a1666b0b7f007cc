import pickle

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.helpers.problems import wine
from trainables import GLVQ, GMLVQ, LGMLVQ


def test_gmlvq_has_its_fitted_attributes():
    model = GMLVQ(rank=2, random_state=0).fit(wine().rows, wine().labels)
    assert model.omega_.shape == (2, 13)
    assert np.trace(model.lambda_) == pytest.approx(1)
    assert model.converged_


def test_a_pickled_model_gives_each_prototype_its_label():
    model = GMLVQ(rank=2, random_state=0).fit(wine().rows, np.array(["a", "b", "c"])[wine().labels])
    assert pickle.loads(pickle.dumps(model)).predict(model.prototypes_).tolist() == ["a", "b", "c"]


def test_a_fit_that_runs_out_of_steps_warns():
    with pytest.warns(ConvergenceWarning):
        model = GLVQ(max_steps=5).fit(wine().rows, wine().labels)
    assert (model.converged_, model.n_iter_) == (False, 5)


def test_the_matrix_of_glvq_is_the_identity_at_trace_one():
    model = GLVQ(random_state=0).fit(wine().rows, wine().labels)
    np.testing.assert_allclose(model.lambda_, np.eye(13) / 13)


def test_a_wrong_parameter_is_named_with_what_it_takes():
    with pytest.raises(ValueError, match="rank must be a whole number of at least 1 or null; got 0"):
        GMLVQ(rank=0).fit(wine().rows, wine().labels)


def test_transform_projects_by_omega():
    model = GMLVQ(rank=2, random_state=0).fit(wine().rows, wine().labels)
    np.testing.assert_allclose(model.transform(wine().rows), wine().rows @ model.omega_.T)
    assert model.get_feature_names_out().tolist() == ["gmlvq0", "gmlvq1"]


def test_the_callback_sees_each_round_as_a_fit_that_ends_there():
    seen = []
    model = GMLVQ(random_state=0).fit(wine().rows, wine().labels, callback=lambda *given: seen.append(given))
    with pytest.warns(ConvergenceWarning):
        brief = GMLVQ(max_steps=40, random_state=0).fit(wine().rows, wine().labels)
    assert [losses["epoch"] for _, losses in seen] == list(range(20, model.n_iter_ + 1, 20))
    np.testing.assert_array_equal(seen[1][0].transform(wine().rows), brief.transform(wine().rows))


@parametrize_with_checks([GMLVQ(), GLVQ()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks([LGMLVQ()])
def test_scikit_learn_checks_of_lgmlvq(estimator, check):
    check(estimator)
