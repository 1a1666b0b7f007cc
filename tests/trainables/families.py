"""The cases of the shared suites: every family on a table and on images, and a family with only what is required."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from scipy.special import softmax

from tests.helpers.problems import pictures, settled, wine
from tests.helpers.user_models import path_of
from trainables.adapters.family import RIVALS
from trainables.adapters.user.family import UserModel
from trainables.core.family import Family, Parameter
from trainables.core.protocols import Fit, Fitted, FittedModel, TimeEstimate, Trainer
from trainables.registry import FAMILIES


class LinearModel(FittedModel):
    """A model with only the required members."""

    def __init__(self, weights, classes):
        self._weights = weights
        self._classes = classes

    @classmethod
    def restore(cls, arrays, params, device):
        return cls(arrays["weights"], arrays["classes"])

    @property
    def classes(self):
        return self._classes

    def probabilities(self, rows):
        return softmax(rows @ self._weights, axis=1)

    def arrays(self):
        return {"weights": self._weights, "classes": self._classes}


class LinearFit(Fit):
    """Gradient descent on the cross-entropy, with only the required members."""

    def __init__(self, problem, params):
        self.problem = problem
        self.params = params
        self.classes = np.unique(problem.labels)
        shape = (problem.rows[:].shape[1], len(self.classes))
        self.weights = np.random.default_rng(problem.seed).normal(0, 0.01, shape)
        self.history = np.empty((0, 2))  # the loss and the measured `accuracy` after each epoch

    @property
    def done(self):
        return len(self.history) == self.params["epochs"]

    def state(self):
        return safetensors.numpy.save({"weights": self.weights, "history": self.history})

    def load(self, state):
        stored = safetensors.numpy.load(state)
        self.weights = stored["weights"]
        self.history = stored["history"]

    def _model(self):
        return LinearModel(self.weights, self.classes)

    def _step(self):
        rows = self.problem.rows[:]
        errors = self._model().probabilities(rows) - (self.problem.labels[:, None] == self.classes)
        self.weights = self.weights - 0.5 * rows.T @ errors / len(rows)
        loss = self._model().cost(rows, self.problem.labels).mean()
        accuracy = self.problem.on_epoch(self._model())["accuracy"] if self.problem.on_epoch else 0
        self.history = np.vstack([self.history, [loss, accuracy]])

    def _result(self):
        history = tuple(
            {"epoch": epoch, "loss": loss, "accuracy": accuracy}
            for epoch, (loss, accuracy) in enumerate(self.history, start=1)
        )
        return Fitted(self._model(), True, len(history), history[-1]["loss"], 0, "cpu", history)


class LinearTrainer(Trainer):
    def start(self, problem, params, device):
        return LinearFit(problem, params)

    def pace(self, problem, params, device):
        return TimeEstimate(fit=1e-3, row=1e-6)


LINEAR_TRAINER = LinearTrainer()
MINIMAL = Family(
    name="minimal",
    title="a linear model",
    parameters=(Parameter("epochs", 15, int),),
    trainer=f"{__name__}:LINEAR_TRAINER",
    model=f"{__name__}:LinearModel",
    missing=dict.fromkeys(("cip", "relevance", "prototypes"), "it has only what is required"),
)

USERS = {
    "user's classifier": UserModel("sklearn.linear_model:LogisticRegression").family(),
    "user's network": UserModel(path_of("network"), is_network=True).family(),
}
RECORDS = {**FAMILIES, **USERS, "minimal": MINIMAL}
IN_ONE_STEP = [*(family.name for family in RIVALS), "user's classifier"]
PROBLEMS = {"table": wine(), "images": pictures()}
SMALL = {"prototypes_per_class": 2, "epochs": 15, "batch_size": 32, "latent_size": 8, "n_estimators": 15}
BRIEF = {**SMALL, "epochs": 2, "max_steps": 20}

BUILT_IN_CASES = [case for case in itertools.product(FAMILIES, PROBLEMS) if case != ("protopnet", "table")]
PROTOTYPE_CASES = [case for case in BUILT_IN_CASES if "prototypes" not in FAMILIES[case[0]].missing]
CASES = [*BUILT_IN_CASES, *itertools.product(USERS, PROBLEMS), ("minimal", "table")]
STEPPED_CASES = [case for case in CASES if case[0] not in IN_ONE_STEP]


def each_of(cases):
    """The adapted families load scikit-learn's ensembles and compile kernels, which is too slow for the quick suite."""
    adapted = [*IN_ONE_STEP, *USERS]
    marked = [pytest.param(*case, marks=[pytest.mark.slow] if case[0] in adapted else []) for case in cases]
    return pytest.mark.parametrize(("family", "kind"), marked)


every_case = each_of(CASES)
every_stepped_case = each_of(STEPPED_CASES)
every_one_step_case = each_of([case for case in CASES if case not in STEPPED_CASES])
every_stored_case = each_of([case for case in CASES if RECORDS[case[0]].kept_fits != "none"])
every_built_in_case = each_of([case for case in BUILT_IN_CASES if case in STEPPED_CASES])  # those that use a GPU
every_prototype_case = pytest.mark.parametrize(("family", "kind"), PROTOTYPE_CASES)


def params_for(family, problem, changes):
    """The family's defaults for the problem, under those of the changes that it knows."""
    if family == "minimal":
        return {"epochs": changes["epochs"]}
    if family == "user's classifier":
        return {}
    if family == "user's network":
        return {"epochs": changes["epochs"], "learning_rate": 0.02}
    return settled(problem, family, **changes)


def train(family, problem, changes, device="cpu"):
    (fitted,) = RECORDS[family].train([problem], params_for(family, problem, changes), device)
    return fitted


def with_history(problem):
    """The problem, with a callback that measures the accuracy on its own rows."""

    def measure(model):
        return {"accuracy": float(np.mean(model.predict(problem.rows[:]) == problem.labels))}

    return replace(problem, on_epoch=measure)


@functools.cache
def trained(family, kind):
    """One fit of each case, which the tests share."""
    return train(family, with_history(PROBLEMS[kind]), SMALL)
