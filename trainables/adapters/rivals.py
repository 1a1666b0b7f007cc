"""Fit the built-in rivals with scikit-learn, and keep what they have learned as arrays."""

from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from analysis.arrays import Floats
from trainables.adapters.family import BOOSTING_FAMILY, FOREST_FAMILY, LOGISTIC_FAMILY, PLSDA_FAMILY
from trainables.adapters.linear import LinearScores
from trainables.adapters.one_step import OneStepTrainer
from trainables.adapters.tree_kernels import LEAF, Trees
from trainables.adapters.trees import TreeScores
from trainables.core.family import Family
from trainables.core.fit import Params, TrainingData

# SAGA stops when no weight moves by more than this share of the largest in an epoch. scikit-learn's default, a tenth
# of it, takes several times as long on a wide table.
SAGA_TOLERANCE = 1e-3
FIRST_NODE = np.zeros(1, np.int32)


def fit_logistic(problem: TrainingData, params: Params) -> LinearScores:
    """Fit multinomial logistic regression with an elastic net."""
    settings = _settings(LOGISTIC_FAMILY, params)
    solver = {"solver": "saga", "tol": SAGA_TOLERANCE} if settings["l1_ratio"] else {"solver": "lbfgs"}
    estimator = LogisticRegression(
        C=settings["C"],
        l1_ratio=settings["l1_ratio"],
        max_iter=settings["max_steps"],
        random_state=problem.seed,
        **solver,
    )
    estimator.fit(problem.rows[:], problem.labels, sample_weight=_row_weights(problem, settings))
    weights = _for_each_class(estimator.coef_.T)
    [intercepts] = _for_each_class(estimator.intercept_[None])
    return LinearScores(weights, intercepts, estimator.classes_)


def fit_plsda(problem: TrainingData, params: Params) -> LinearScores:
    """Regress an indicator of each class on the rows by partial least squares."""
    settings = _settings(PLSDA_FAMILY, params)
    classes = np.unique(problem.labels)
    rows = problem.rows[:]
    indicators = (problem.labels[:, None] == classes).astype(float)
    row_weights = problem.row_weights(settings["class_weight"])
    mean_row = np.average(rows, axis=0, weights=row_weights)
    class_shares = np.average(indicators, axis=0, weights=row_weights)

    def centred(values: Floats, mean: Floats) -> Floats:
        # PLSRegression takes no weights, and subtracts the plain mean. Beside its mirror image, a table has none.
        weighted = (values - mean) * np.sqrt(row_weights / row_weights.mean())[:, None]
        return np.vstack([weighted, -weighted])

    predictors = centred(rows, mean_row)
    n_components = min(settings["n_components"], np.linalg.matrix_rank(predictors))
    weights = np.zeros((rows.shape[1], len(classes)))
    if n_components:
        regression = PLSRegression(n_components, scale=False).fit(predictors, centred(indicators, class_shares))
        weights = regression.coef_.T
    # With this factor, the softmax of the scores is about the predicted indicators wherever those are about equal.
    factor = len(classes)
    return LinearScores(factor * weights, factor * (class_shares - mean_row @ weights), classes)


def fit_forest(problem: TrainingData, params: Params) -> TreeScores:
    """Fit a random forest, whose scores are its trees' mean probabilities."""
    settings = _settings(FOREST_FAMILY, params)
    estimator = RandomForestClassifier(
        settings["n_estimators"],
        max_features=settings["max_features"],
        min_samples_leaf=settings["min_samples_leaf"],
        max_depth=settings["max_depth"],
        random_state=problem.seed,
    )
    estimator.fit(problem.rows[:], problem.labels, sample_weight=_row_weights(problem, settings))
    trees = []
    for member in estimator.estimators_:
        tree = member.tree_
        # It compares inputs of single precision with thresholds of double precision. Rounding down changes no answer.
        nearest = tree.threshold.astype(np.float32)
        thresholds = np.where(nearest > tree.threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        votes = tree.value[:, 0] / len(estimator.estimators_)
        trees.append(Trees(FIRST_NODE, tree.children_left, tree.children_right, tree.feature, thresholds, votes))
    return TreeScores.from_trees(trees, estimator.classes_, are_votes=True)


def fit_boosting(problem: TrainingData, params: Params) -> TreeScores:
    """Fit histogram gradient boosting, whose scores are log odds."""
    settings = _settings(BOOSTING_FAMILY, params)
    estimator = HistGradientBoostingClassifier(
        max_iter=settings["n_estimators"],
        learning_rate=settings["learning_rate"],
        max_leaf_nodes=settings["max_leaf_nodes"],
        min_samples_leaf=settings["min_samples_leaf"],
        l2_regularization=settings["l2_regularization"],
        early_stopping=False,
        random_state=problem.seed,
    )
    estimator.fit(problem.rows[:], problem.labels, sample_weight=_row_weights(problem, settings))

    # scikit-learn has no public way to these trees. A test holds them against its own predictions.
    trees: list[Trees] = []
    for of_round in estimator._predictors:
        for column, predictor in enumerate(of_round):
            nodes = predictor.nodes
            values = np.zeros((len(nodes), len(of_round)))
            values[:, column] = nodes["value"]
            if not trees:  # every row reaches one leaf of the first tree, so those can carry the intercepts
                values += estimator._baseline_prediction
            left = np.where(nodes["is_leaf"], LEAF, nodes["left"].astype(np.int32))
            right = nodes["right"].astype(np.int32)
            trees.append(
                Trees(FIRST_NODE, left, right, nodes["feature_idx"], nodes["num_threshold"], _for_each_class(values))
            )
    return TreeScores.from_trees(trees, estimator.classes_, are_votes=False)


def _settings(family: Family, params: Params) -> dict[str, Any]:
    return {parameter.name: params.get(parameter.name, parameter.default) for parameter in family.parameters}


def _row_weights(problem: TrainingData, settings: dict[str, Any]) -> Floats | None:
    """Return weights of mean 1, which leave the strength of a penalty as it is; or None if none are asked for."""
    if settings["class_weight"] is None and problem.weights is None:
        return None
    weights = problem.row_weights(settings["class_weight"])
    return np.asarray(weights / weights.mean())


def _for_each_class(scores: Floats) -> Floats:
    """scikit-learn gives two classes one column, the log odds of the second. Each class gets half of that."""
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


LOGISTIC_TRAINER = OneStepTrainer(fit_logistic)
PLSDA_TRAINER = OneStepTrainer(fit_plsda)
FOREST_TRAINER = OneStepTrainer(fit_forest)
BOOSTING_TRAINER = OneStepTrainer(fit_boosting)
