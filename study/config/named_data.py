"""The real data sets that have a name. The tables come with scikit-learn."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


BUILTIN = ("wine", "breast_cancer", "diabetes", "digits", "iris")
IMAGE_SETS = ("mnist", "fashion-mnist", "quickdraw")  # study.image_sets finds or fetches these
TARGET = "target"
