"""The records of the built-in rivals. Importing them loads neither scikit-learn nor numba."""

import math
from dataclasses import replace

from analysis.explanations.profiles import CCM_KINDS
from trainables.core.family import CLASS_WEIGHT, Family, Parameter
from trainables.core.fit import Params
from trainables.core.images import Shape

MAX_IMAGE_VALUES = 3072
IMAGE_SIDE = 32  # a colour image of this side has MAX_IMAGE_VALUES values
# An exact Shapley value runs the whole model on every coalition.
EXPLAIN_SETTINGS = {"exact_features": 7, "background": 20, "rows": 100}


def _why_infeasible(params: Params, shape: Shape) -> str | None:
    is_image = len(shape) > 1
    if is_image and math.prod(shape) > MAX_IMAGE_VALUES:
        return f"it takes up to {MAX_IMAGE_VALUES:,} values an image, not {math.prod(shape):,}; lower images.size"
    return None


def _rival(name: str, title: str, parameters: tuple[Parameter, ...], model: str, complexity: int) -> Family:
    return Family(
        name=name,
        title=title,
        parameters=(*parameters, CLASS_WEIGHT),
        trainer=f"trainables.adapters.rivals:{name.upper()}_TRAINER",
        model=model,
        complexity=complexity,
        missing=dict.fromkeys((*CCM_KINDS, "prototypes"), f"{title} has neither prototypes nor a matrix"),
        why_infeasible=_why_infeasible,
        explain=EXPLAIN_SETTINGS,
        image_side=IMAGE_SIDE,
    )


def _linear(name: str, title: str, *parameters: Parameter, complexity: int) -> Family:
    family = _rival(name, title, parameters, "trainables.adapters.linear:LinearScores", complexity)
    return replace(family, linear_margin=True, has_gradient=True)


def _trees(name: str, title: str, *parameters: Parameter, complexity: int) -> Family:
    family = _rival(name, title, parameters, "trainables.adapters.trees:TreeScores", complexity)
    return replace(family, kept_fits="refit")  # a forest of a long table takes tens of megabytes


LOGISTIC_FAMILY = replace(
    _linear(
        "logistic",
        "logistic regression",
        Parameter("C", 1.0, float, low=1e-6, searched=(0.01, 10)),
        Parameter("l1_ratio", 0.0, float, high=1, listed=(0.0, 0.5, 1.0)),
        Parameter("max_steps", 2000, int, low=1),
        complexity=10,
    ),
    # On a wide table a sparse model is often the best, and a short search might not come upon one.
    initial_trials=({}, {"C": 0.1, "l1_ratio": 0.5}, {"C": 0.3, "l1_ratio": 1.0}),
)

PLSDA_FAMILY = _linear(
    "plsda",
    "PLS-DA",
    Parameter("n_components", 2, int, low=1, searched=(1, 8)),
    complexity=20,
)

FOREST_FAMILY = _trees(
    "forest",
    "a random forest",
    Parameter("n_estimators", 200, int, low=1),
    Parameter("max_features", "sqrt", float, low=1e-6, high=1, choices=("sqrt", "log2"), listed=("sqrt", 0.2, 0.5)),
    Parameter("min_samples_leaf", 1, int, low=1, searched=(1, 10)),
    Parameter("max_depth", None, int, low=1, choices=(None,)),
    complexity=55,
)

BOOSTING_FAMILY = _trees(
    "boosting",
    "gradient boosting",
    Parameter("n_estimators", 100, int, low=1),
    Parameter("learning_rate", 0.1, float, low=1e-6, high=1, searched=(0.02, 0.3)),
    Parameter("max_leaf_nodes", 31, int, low=2, searched=(2, 31)),
    Parameter("min_samples_leaf", 20, int, low=1, searched=(2, 30)),
    Parameter("l2_regularization", 0.0, float),
    complexity=60,
)

RIVALS = (LOGISTIC_FAMILY, PLSDA_FAMILY, FOREST_FAMILY, BOOSTING_FAMILY)
