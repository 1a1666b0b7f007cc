"""Importing, building, examining and fitting the user's own models."""

import numpy as np
import pytest
from sklearn.base import clone

from tests.helpers import user_models
from tests.helpers.problems import blobs, pictures
from tests.helpers.user_models import path_of
from trainables.adapters.user.examine import examine
from trainables.adapters.user.family import UnknownParameter, UserModel, UserModelError

PROBLEM = blobs(40, 3, classes=3)


def train(path, problem=PROBLEM, is_network=False, **params):
    [fitted] = UserModel(path, is_network).family().train([problem], params, "cpu")
    return fitted


@pytest.mark.parametrize(
    ("path", "params", "cause"),
    [
        ("no_such_module:svm", {}, "No module named"),
        (path_of("absent"), {}, "has no 'absent'"),
        ("__main__:svm", {}, "cannot import __main__"),
        (path_of("number"), {}, "is of type int"),
        ("sklearn.linear_model:Ridge", {}, "is a regressor"),
        (path_of("regressor"), {}, "is a regressor"),
        ("sklearn.cluster:KMeans", {}, "is a clusterer"),
        ("sklearn.preprocessing:StandardScaler", {}, "no method predict"),
        (path_of("one_module"), {}, "each fit needs a new one"),
        (path_of("needs_a_value"), {}, "needs a value for 'strength'"),
        (path_of("broken"), {}, "cannot be built: RuntimeError: no licence"),
        (path_of("network"), {"epochs": 0}, "epochs must be a whole number"),
        (path_of("Guesser"), {"seeded": False}, "two different models"),
    ],
)
def test_a_model_that_no_trial_could_use_is_refused(path, params, cause):
    with pytest.raises(UserModelError, match=cause):
        examine(path, PROBLEM, [params])


@pytest.mark.parametrize(("name", "known"), [("svm", "svc__C"), ("mlp", "layers"), ("network", "width")])
def test_a_parameter_that_the_model_lacks_is_refused_with_those_that_it_has(name, known):
    with pytest.raises(UnknownParameter) as refusal:
        examine(path_of(name), PROBLEM, [{"colour": 1}])
    assert known in refusal.value.known


@pytest.mark.parametrize(
    ("name", "traits"),
    [
        ("svm", (False, False, False)),
        ("Guesser", (False, False, False)),
        ("Centroids", (False, True, True)),
        pytest.param("network", (True, False, False), marks=pytest.mark.slow),
        pytest.param("PrototypeNetwork", (True, True, False), marks=pytest.mark.slow),
    ],
)
def test_it_finds_out_what_a_model_is_and_offers(name, traits):
    found = examine(path_of(name), PROBLEM, [{}])
    assert (found.is_network, found.has_prototypes, found.has_matrix) == traits


def test_a_pipeline_answers_as_it_does_alone_and_neither_it_nor_the_rows_change():
    rows = PROBLEM.rows.copy()
    model = train(path_of("svm"), svc__C=0.2).model
    predicted = model.predict(PROBLEM.rows)
    np.testing.assert_array_equal(PROBLEM.rows, rows)
    assert user_models.svm.get_params()["svc__C"] == 1
    alone = clone(user_models.svm).set_params(svc__C=0.2).fit(rows.copy(), PROBLEM.labels)
    np.testing.assert_array_equal(predicted, alone.predict(rows))


def test_a_function_gets_the_parameters_that_it_names_and_its_estimator_the_others():
    estimator = train(path_of("mlp"), layers=(3, 2), alpha=0.5).model._estimator
    assert (estimator.hidden_layer_sizes, estimator.alpha, estimator.random_state) == ((3, 2), 0.5, PROBLEM.seed)


def test_an_error_in_the_fit_is_its_reason():
    fitted = train(path_of("Fussy"), works=False)
    assert (fitted.model, fitted.reason) == (None, "the model raised ArithmeticError: the matrix is singular.")


def test_so_is_an_error_that_shows_only_when_it_predicts():
    assert "n_neighbors" in train("sklearn.neighbors:KNeighborsClassifier", n_neighbors=99).reason


@pytest.mark.slow
def test_a_module_that_gives_the_wrong_shape_fails_and_stays_failed_when_it_is_loaded():
    family = UserModel(path_of("one_logit"), is_network=True).family()
    fit = family.start(PROBLEM, {}, "cpu")
    fit.step()
    loaded = family.start(PROBLEM, {}, "cpu")
    loaded.load(fit.state())
    assert "a logit for each row and class" in loaded.result().reason


@pytest.mark.slow
def test_a_module_gets_images_with_their_channels_first():
    problem = pictures(33, shape=(8, 12, 3))  # with batches of 8, one image would be left over
    model = train(path_of("convolutional"), problem, is_network=True, epochs=10, batch_size=8).model
    np.testing.assert_array_equal(model.predict(problem.rows[:]), problem.labels)


def test_an_offered_matrix_is_scaled_to_trace_one_and_sets_the_distances_to_the_prototypes():
    model = train(path_of("Centroids")).model
    means = np.array([PROBLEM.rows[PROBLEM.labels == label].mean(axis=0) for label in range(3)])
    weights = means.var(axis=0) / means.var(axis=0).sum()
    factor = model.relevance_factor()
    np.testing.assert_allclose(factor.T @ factor, np.diag(weights), atol=1e-12)
    expected = np.square(PROBLEM.rows[:, None] - means) @ weights
    np.testing.assert_allclose(model.as_prototypes().distances(PROBLEM.rows), expected)


def test_a_fit_fails_if_it_lacks_the_prototypes_that_its_family_has():
    [fitted] = UserModel(path_of("svm"), has_prototypes=True).family().train([PROBLEM], {}, "cpu")
    assert fitted.model is None
    assert "lacks the prototypes" in fitted.reason
