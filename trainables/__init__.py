"""Prototype classifiers for scikit-learn. They load on first use, so that importing needs no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainables.estimators import GLVQ, GMLVQ
    from trainables.vae_estimators import PanVAE, ProtoVAE

__all__ = ["GLVQ", "GMLVQ", "PanVAE", "ProtoVAE"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        home = "vae_estimators" if name.endswith("VAE") else "estimators"
        return getattr(import_module(f"trainables.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
