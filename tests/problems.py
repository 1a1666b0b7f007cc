"""Small classification problems shared by the model tests."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from trainables.contract import Problem
from trainables.families import FAMILIES


def wine(columns=13, seed=0):
    rows, labels = load_wine(return_X_y=True)
    return Problem(scale(rows[:, :columns]), labels, seed)


def blobs(count, width, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    return Problem(rng.normal(size=(count, width)) + rng.normal(size=(classes, width))[labels], labels, seed)


def fit(problem, family="gmlvq", device="cpu", **params):
    return FAMILIES[family].train([problem], params, device)[0]
