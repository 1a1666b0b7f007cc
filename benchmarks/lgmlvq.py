"""What LGMLVQ's class profiles recover, and its accuracy beside GMLVQ's, both at their defaults.

python -m benchmarks.lgmlvq
"""

import time

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from trainables import GMLVQ, LGMLVQ

CLASSES = 4
FEATURES = 20
SAMPLES = 25
NEW_ROWS = 2000
# In feature k, class k has this mean and this standard deviation. All else has 0 and 1.
PLANTED = {"shifted": (2.0, 1.0), "narrow": (0.0, 0.3), "wide": (0.0, 3.0), "nothing": (0.0, 1.0)}
TABLES = {"iris": load_iris, "wine": load_wine, "breast cancer": load_breast_cancer, "digits": load_digits}


def planted(kind, n_rows, seed):
    """Rows and labels, in which class k differs from the others in feature k alone."""
    mean, deviation = PLANTED[kind]
    labels = np.arange(n_rows) % CLASSES
    rows = np.random.default_rng(seed).normal(size=(n_rows, FEATURES))
    in_class_feature = (np.arange(n_rows), labels)
    rows[in_class_feature] = mean + deviation * rows[in_class_feature]
    return rows, labels


def class_relevances(rows, labels):
    """(classes, features): the diagonals of the classes' matrices."""
    model = LGMLVQ(random_state=0).fit(scale(rows), labels)
    return model.class_lambdas_.diagonal(axis1=1, axis2=2)


def pipeline(estimator):
    return make_pipeline(StandardScaler(), estimator(device="cpu", random_state=0))


def print_recovery():
    print("| class k in feature k | rows a class | feature k leads | is last | top relevance | LGMLVQ | GMLVQ |")
    print("|---|---|---|---|---|---|---|")
    for kind in PLANTED:
        new_rows, new_labels = planted(kind, NEW_ROWS, seed=SAMPLES)
        for rows_a_class in (25, 100):
            figures = []
            for seed in range(SAMPLES):
                rows, labels = planted(kind, CLASSES * rows_a_class, seed)
                localised, shared = (pipeline(estimator).fit(rows, labels) for estimator in (LGMLVQ, GMLVQ))
                relevances = localised[-1].class_lambdas_.diagonal(axis1=1, axis2=2)
                leads = np.mean(relevances.argmax(axis=1) == np.arange(CLASSES))
                is_last = np.mean(relevances.argmin(axis=1) == np.arange(CLASSES))
                scores = [model.score(new_rows, new_labels) for model in (localised, shared)]
                figures.append([leads, is_last, relevances.max(axis=1).mean(), *scores])
            cells = " | ".join(f"{figure:.0%}" for figure in np.mean(figures, axis=0))
            print(f"| {kind} | {rows_a_class} | {cells} |", flush=True)


def print_accuracy():
    print("\n| table | LGMLVQ | seconds a fit | GMLVQ | seconds a fit |")
    print("|---|---|---|---|---|")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name, load in TABLES.items():
        cells = []
        for estimator in (LGMLVQ, GMLVQ):
            began = time.process_time()
            accuracy = cross_val_score(pipeline(estimator), *load(return_X_y=True), cv=folds).mean()
            cells += [f"{accuracy:.3f}", f"{(time.process_time() - began) / folds.n_splits:.2g}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print_recovery()
    print_accuracy()
