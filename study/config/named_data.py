"""The real data sets that have a name. The tables come with scikit-learn."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

BUILTIN = ("wine", "breast_cancer", "diabetes", "digits", "iris")
IMAGE_SETS = ("mnist", "fashion-mnist", "quickdraw")  # study.image_sets finds or fetches these
TARGET = "target"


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
