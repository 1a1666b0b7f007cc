"""Shapley values with a class's direction: a positive value speaks for that class, in every row."""

from collections.abc import Sequence

import numpy as np

from analysis.arrays import Floats, Mask
from study.data.names import known_name
from study.errors import StudyError


def favoured_class(name: str, classes: Sequence[str], profile: str) -> int:
    """The number of the class that the user means, provided that the profile can be turned towards it."""
    number = classes.index(known_name(str(name), classes, "towards"))
    if profile == "shap_out" and len(classes) > 2:
        raise StudyError(f"with {len(classes)} classes, towards needs profile='shap_cost'")
    return number


def turned_towards(profile: str, values: Floats, totals: Floats, is_favoured: Mask) -> tuple[Floats, Floats]:
    """Turn Shapley values (rows, features), and what each row gets with all its features, towards a class.

    Those of `shap_cost` must be taken at that class. `is_favoured` says which rows the model gives that class.
    """
    if profile == "shap_cost":
        return -values, -totals
    return towards_prediction(values, is_favoured), is_favoured.astype(float)


def towards_prediction(values: Floats, is_favoured: Mask) -> Floats:
    """From the values (rows, features) of keeping one's class, those of getting the favoured one of two classes.

    A row of the other class gets the favoured one exactly when it does not keep its own, so its signs change.
    """
    return np.where(is_favoured[:, None], values, -values)
