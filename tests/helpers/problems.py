"""Small classification problems, and a short way to fit them."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from trainables.core.images import Pixels
from trainables.core.protocols import TrainingData
from trainables.registry import FAMILIES


def wine(columns=13, seed=0):
    """The 178 wines of three classes, sorted by class, with their first columns standardised."""
    rows, labels = load_wine(return_X_y=True)
    return TrainingData(scale(rows[:, :columns]), labels, seed)


def blobs(count, width, classes=2, seed=0):
    """Rows that scatter normally round a random centre for each class."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    noise = rng.normal(size=(count, width))
    centres = rng.normal(size=(classes, width))
    return TrainingData(noise + centres[labels], labels, seed)


def rare_class(count):
    """Two overlapping classes, of which class 1 has one row in 20."""
    labels = (np.arange(count) % 20 == 0).astype(int)
    rows = np.random.default_rng(0).normal(size=(count, 2)) + labels[:, None]
    return TrainingData(rows, labels, 0)


def bars(count=60, shape=(8, 8, 1), classes=2, seed=0):
    """Noisy images and their labels. Class k is bright in the k-th patch of the top quarter, and nowhere else."""
    height, width = shape[:2]
    labels = np.arange(count) % classes
    images = np.random.default_rng(seed).integers(0, 60, (count, *shape), np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[: height // 4, label * width // 4 : (label + 1) * width // 4] += 180
    return images, labels


def pictures(count=60, shape=(8, 8, 1), seed=0):
    """`bars` as the problem of a fit."""
    images, labels = bars(count, shape, seed=seed)
    return TrainingData(Pixels.from_images(images), labels, seed)


def settled(problem, family, **params):
    """The family's defaults for the problem's kind of data, under those of `params` that it knows."""
    record = FAMILIES[family].on(images=isinstance(problem.rows, Pixels))
    return {parameter.name: params.get(parameter.name, parameter.default) for parameter in record.parameters}


def fit(problem, family="gmlvq", device="cpu", **params):
    """Train one model with `settled` parameters, and return its `Fitted`."""
    (fitted,) = FAMILIES[family].train([problem], settled(problem, family, **params), device)
    return fitted
