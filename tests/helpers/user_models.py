"""Models as a user might write them, sound and faulty. `path_of` names one for a study."""

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

svm = make_pipeline(StandardScaler(copy=False), SVC())
regressor = make_pipeline(StandardScaler(), Ridge())
one_module = nn.Linear(2, 2)
number = 3


def path_of(name):
    return f"{__name__}:{name}"


def mlp(layers=(4,)):
    return MLPClassifier(layers, solver="lbfgs", max_iter=30)


def needs_a_value(strength):
    return LogisticRegression(C=strength)


def broken():
    raise RuntimeError("no licence")


def network(n_inputs, n_classes, width=16):
    size = int(np.prod(n_inputs))
    return nn.Sequential(nn.Flatten(), nn.Linear(size, width), nn.Tanh(), nn.Dropout(0.1), nn.Linear(width, n_classes))


def convolutional(shape, outputs):
    channels, height, width = shape
    layers = [nn.Conv2d(channels, 2, 3, padding=1), nn.BatchNorm2d(2), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(2 * height * width, outputs))


def one_logit(n_inputs, n_classes):
    return nn.Linear(n_inputs, 1)


class PrototypeNetwork(nn.Module):
    def __init__(self, n_inputs, n_classes):
        super().__init__()
        self.prototypes_ = nn.Parameter(torch.randn(n_classes, n_inputs) / 10)
        self.register_buffer("prototype_labels_", torch.arange(n_classes))

    def forward(self, rows):
        return -torch.cdist(rows, self.prototypes_)


class Centroids(ClassifierMixin, BaseEstimator):
    """It offers its class means as prototypes, and a matrix that weighs each input by how far those differ."""

    def __init__(self, power=1):
        self.power = power

    def fit(self, rows, labels):
        self.classes_ = self.prototype_labels_ = np.unique(labels)
        self.prototypes_ = np.array([rows[labels == label].mean(axis=0) for label in self.classes_])
        self.lambda_ = np.diag(self.prototypes_.var(axis=0) ** self.power)
        return self

    def predict(self, rows):
        distances = np.square(rows[:, None] - self.prototypes_) @ np.diag(self.lambda_)
        return self.classes_[distances.argmin(axis=1)]


class Fussy(NearestCentroid):
    def __init__(self, works=True):
        super().__init__()
        self.works = works

    def fit(self, rows, labels):
        if not self.works:
            raise ArithmeticError("the matrix\nis singular")
        return super().fit(rows, labels)


class Guesser:
    """It owes nothing to scikit-learn. Its weights come from NumPy's global generator, or from no seed at all."""

    def __init__(self, seeded=True):
        self.seeded = seeded

    def fit(self, rows, labels):
        draw = np.random.normal if self.seeded else np.random.default_rng().normal
        self.weights = draw(size=(rows.shape[1], labels.max() + 1))

    def predict(self, rows):
        return (rows @ self.weights).argmax(axis=1)

    def decision_function(self, rows):
        return rows @ self.weights
