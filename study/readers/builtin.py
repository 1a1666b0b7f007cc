"""The tables that come with scikit-learn."""

import numpy as np
import pandas as pd

from study.config.named_data import TARGET


def builtin_frame(name: str) -> pd.DataFrame:
    """Load a built-in table by its name: the features, and the class in the column `target`."""
    from sklearn import datasets  # slow to import, and a user's own table does not need it

    if name == "diabetes":
        # Its target is a measure of progression, so the classes are the halves below and above the median.
        bunch = datasets.load_diabetes(as_frame=True, scaled=False)
        labels = np.where(bunch.target > bunch.target.median(), "high", "low")
    else:
        load = getattr(datasets, f"load_{name}")
        bunch = load(as_frame=True)
        labels = np.asarray(bunch.target_names)[bunch.target]
    return pd.DataFrame(bunch.data).assign(**{TARGET: labels})
