"""Prototype classifiers for scikit-learn. They load on first use, so that importing needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trainables import released_pickles

if TYPE_CHECKING:
    from trainables.estimators.lvq import GLVQ, GMLVQ
    from trainables.estimators.vae import PanVAE, ProtoVAE

released_pickles.keep_loading()

__all__ = ["GLVQ", "GMLVQ", "PanVAE", "ProtoVAE"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        home = "estimators.vae" if name.endswith("VAE") else "estimators.lvq"
        return getattr(import_module(f"trainables.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
