"""Ordinary classifiers on the study's splits, for its scores to be read against."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from analysis.arrays import Floats, by_block
from analysis.performance import scores
from study.data.dataset import Dataset
from study.fitting.jobs import FitPlan
from study.fitting.prototype_measures import PLANE_SIDE
from study.seeds import Stream, generator, sample
from trainables.core.images import Pixels

COMPONENTS, COMPONENT_ROWS = 64, 2000


def score_yardsticks(data: Dataset, plan: FitPlan, balanced: bool) -> pd.DataFrame:
    """One row a classifier. All are untuned; they weigh the classes equally if the study's score does."""
    weights = "balanced" if balanced else None
    classifiers = {
        "majority class": DummyClassifier(),
        "logistic regression": LogisticRegression(max_iter=2000, class_weight=weights),
        "gradient boosting": HistGradientBoostingClassifier(
            early_stopping=False, class_weight=weights, random_state=plan.seed
        ),
    }
    training, held_out = _inputs(data, plan)
    labels, rows = data.labels[plan.held_out], []
    for name, classifier in classifiers.items():
        predicted = classifier.fit(training, data.labels[plan.training]).predict(held_out)
        recalls = scores.recalls(labels, predicted, len(data.classes))
        figures = {
            "accuracy": np.mean(predicted == labels),
            "balanced_accuracy": scores.balanced_accuracy(recalls[None]),
        }
        rows.append(
            {
                **plan.key._asdict(),
                "model": name,
                "test": plan.held_out[0] >= data.n_study_rows,
                **figures,
                "recalls": recalls,
            }
        )
    return pd.DataFrame(rows)


def _inputs(data: Dataset, plan: FitPlan) -> tuple[Floats, Floats]:
    """The rows as the study's models get them; images as their first principal components, for speed."""
    coding = data.coding(plan.training)
    training, held_out = data.coded(coding, plan.training), data.coded(coding, plan.held_out)
    if not (isinstance(training, Pixels) and isinstance(held_out, Pixels)):
        return training[:], held_out[:]
    training, held_out = training.within(PLANE_SIDE), held_out.within(PLANE_SIDE)
    some = training[sample(len(training), COMPONENT_ROWS, generator(plan.seed, Stream.SAMPLE))]
    components = PCA(min(COMPONENTS, *some.shape), random_state=plan.seed).fit(some)
    return by_block(components.transform, training), by_block(components.transform, held_out)
