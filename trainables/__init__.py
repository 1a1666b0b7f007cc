"""Prototype classifiers for scikit-learn. They load on first use, so that importing needs neither torch nor Ray."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trainables import released_pickles

if TYPE_CHECKING:
    from trainables.estimators.lvq import GLVQ, GMLVQ, LGMLVQ
    from trainables.estimators.vae import PanVAE, ProtoVAE
    from trainables.quiet_ray import private_ray

released_pickles.keep_loading()

__all__ = ["GLVQ", "GMLVQ", "LGMLVQ", "PanVAE", "ProtoVAE", "private_ray"]

_MODULE_OF = {
    "GLVQ": "trainables.estimators.lvq",
    "GMLVQ": "trainables.estimators.lvq",
    "LGMLVQ": "trainables.estimators.lvq",
    "PanVAE": "trainables.estimators.vae",
    "ProtoVAE": "trainables.estimators.vae",
    "private_ray": "trainables.quiet_ray",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)
