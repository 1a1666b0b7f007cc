"""Prototype classifiers for scikit-learn. They load on first use, so that importing needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainables.estimators import GLVQ, GMLVQ

__all__ = ["GLVQ", "GMLVQ"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("trainables.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
