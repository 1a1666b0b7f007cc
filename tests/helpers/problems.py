"""Small classification problems shared by the model tests."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from trainables.core.images import Pixels
from trainables.core.protocols import TrainingData
from trainables.registry import FAMILIES


def wine(columns=13, seed=0):
    rows, labels = load_wine(return_X_y=True)
    return TrainingData(scale(rows[:, :columns]), labels, seed)


def blobs(count, width, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    return TrainingData(rng.normal(size=(count, width)) + rng.normal(size=(classes, width))[labels], labels, seed)


def fit(problem, family="gmlvq", device="cpu", **params):
    return FAMILIES[family].train([problem], settled(problem, family, **params), device)[0]


def settled(problem, family, **params):
    """The family's defaults for the problem's kind of data, under those of `params` that it knows."""
    record = FAMILIES[family].on(images=isinstance(problem.rows, Pixels))
    return {p.name: params.get(p.name, p.default) for p in record.parameters}


def bars(count=60, shape=(8, 8, 1), classes=2, seed=0):
    """Noisy images and their labels. Class k is bright in the k-th patch of the top quarter, and nowhere else."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % classes
    images = rng.integers(0, 60, (count, *shape), np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[: shape[0] // 4, label * shape[1] // 4 : (label + 1) * shape[1] // 4] += 180
    return images, labels


def pictures(count=60, shape=(8, 8, 1), seed=0):
    images, labels = bars(count, shape, seed=seed)
    return TrainingData(Pixels.from_images(images), labels, seed)
