"""Keep users' pickled classifiers loading.

A pickle names the module of each class in it. Released pickles name the modules below, which do not exist as files.
So each is registered as a stand-in that finds the class where it lives now. Keep this table true when you move or
rename one of these classes.
"""

import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

HOMES = {
    "trainables.estimators": {
        "GLVQ": "trainables.estimators.lvq:GLVQ",
        "GMLVQ": "trainables.estimators.lvq:GMLVQ",
    },
    "trainables.vae_estimators": {
        "PanVAE": "trainables.estimators.vae:PanVAE",
        "ProtoVAE": "trainables.estimators.vae:ProtoVAE",
    },
    "trainables.lvq_model": {"Lvq": "trainables.lvq.model:Lvq"},
    "trainables.vae": {"Vae": "trainables.networks.vae.training:Vae"},
    "trainables.vae_network": {"VaeNetwork": "trainables.networks.vae.network:VaeNetwork"},
    "trainables.network_backbones": {"_Residual": "trainables.networks.backbones:_Residual"},
}


def finder(module_name: str) -> Callable[[str], Any]:
    """Make the `__getattr__` of a module that released pickles name. It imports a class only when asked for it."""

    def find(class_name: str) -> Any:
        if class_name not in HOMES[module_name]:
            raise AttributeError(f"module {module_name!r} has no attribute {class_name!r}")
        return pkgutil.resolve_name(HOMES[module_name][class_name])

    return find


def keep_loading() -> None:
    """Register the stand-ins. Unpickling imports the package `trainables` first, which calls this."""
    for module_name in HOMES:
        if module_name == "trainables.estimators":
            continue  # a real package, which takes its `__getattr__` from `finder`
        stand_in = ModuleType(module_name)
        vars(stand_in)["__getattr__"] = finder(module_name)
        sys.modules[module_name] = stand_in
