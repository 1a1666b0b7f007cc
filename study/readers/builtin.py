"""The tables that come with scikit-learn."""

from typing import TYPE_CHECKING

from study.config.named_data import TARGET

if TYPE_CHECKING:
    import pandas as pd


def builtin_frame(name: str) -> "pd.DataFrame":
    """The features, and the class in the column `target`."""
    import numpy as np  # these are slow to import, and --help needs only the names
    import pandas as pd
    from sklearn import datasets

    if name == "diabetes":
        # Its target is a measure of progression, so the classes are the halves below and above the median.
        bunch = datasets.load_diabetes(as_frame=True, scaled=False)
        labels = np.where(bunch.target > bunch.target.median(), "high", "low")
    else:
        bunch = getattr(datasets, f"load_{name}")(as_frame=True)
        labels = np.asarray(bunch.target_names)[bunch.target]
    return pd.DataFrame(bunch.data).assign(**{TARGET: labels})
