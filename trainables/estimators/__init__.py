"""The model families as scikit-learn classifiers."""

from trainables.released_pickles import finder

__getattr__ = finder(__name__)
