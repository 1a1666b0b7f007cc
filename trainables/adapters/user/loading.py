"""Import what a path names, and make an untrained model of it with a trial's parameters."""

import importlib
import inspect
import sys
from collections.abc import Collection, Mapping
from typing import Any

from trainables.adapters.outcome import in_one_line
from trainables.adapters.user.family import UserModelError
from trainables.core.fit import Params
from trainables.core.images import Shape

SIZES = ("n_inputs", "n_classes")  # what a network's builder is told of the data
TRAINING_PARAMETERS = ("epochs", "batch_size", "learning_rate", "weight_decay", "class_weight")  # of a network
WHAT_IT_TAKES = (
    "a scikit-learn classifier or pipeline, its class, a function that makes one, or a torch module's builder"
)


def load(path: str) -> Any:
    """Import the object at `package.module:object`."""
    module_name, _, name = path.partition(":")
    if module_name == "__main__":
        raise UserModelError(f"{path}: other processes cannot import __main__; name the module by its file instead")
    importlib.invalidate_caches()  # a notebook may just have written the file
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        message = f"{path} cannot be imported: {in_one_line(error)}"
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            message += ". Its module must be installed, or lie in the working folder or on PYTHONPATH"
        raise UserModelError(message) from error
    if not hasattr(module, name):
        raise UserModelError(f"{path} cannot be imported: the module {module_name} has no {name!r}")
    return getattr(module, name)


def is_torch_module(thing: object) -> bool:
    """Tell without importing torch, which whoever has made a module has done."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def build(
    path: str, params: Params, shape: Shape, n_classes: int, optional: Collection[str] = ()
) -> tuple[Any, Params]:
    """Make a fresh estimator or module.

    Parameters
    ----------
    path : str
        Names an estimator, which is cloned, or a class or function, which is called.
    params : dict
        A trial's parameters. A class or function gets those that its signature takes.
    shape : tuple of int
        Of one row: (inputs,), or (height, width, channels).
    n_classes : int
        The number of classes among the training rows.
    optional : collection of str
        Parameters that a class or function gets only if it names them, and not through `**kwargs`.

    Returns
    -------
    built
        The estimator or module.
    dict
        The parameters that are left for the caller to apply.
    """
    source = load(path)
    if is_torch_module(source):
        raise UserModelError(f"{path} is one torch module, but each fit needs a new one; name its class or a function")
    if hasattr(source, "fit") and not inspect.isclass(source):
        from sklearn.base import clone  # slow to import, and a wrong path should be refused at once

        return clone(source, safe=False), params
    if not callable(source):
        raise UserModelError(f"{path} is of type {type(source).__name__}; it must be {WHAT_IT_TAKES}")

    named = named_arguments(path)
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in _signature(path, source).values())
    given = {name: value for name, value in params.items() if name in named or (takes_any and name not in optional)}
    left_over = {name: value for name, value in params.items() if name not in given}
    return source(**given, **_sizes(path, named, given, shape, n_classes)), left_over


def named_arguments(path: str) -> dict[str, inspect.Parameter]:
    """Return the arguments that a class or function takes by name. An estimator has none."""
    source = load(path)
    if hasattr(source, "fit") and not inspect.isclass(source):
        return {}
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {name: argument for name, argument in _signature(path, source).items() if argument.kind in by_name}


def _signature(path: str, source: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(source).parameters
    except ValueError:  # as of some functions that are written in C
        raise UserModelError(f"{path} must be {WHAT_IT_TAKES}") from None


def _sizes(
    path: str, named: Mapping[str, inspect.Parameter], given: Params, shape: Shape, n_classes: int
) -> dict[str, Any]:
    """Tell a builder of the data: by the names of `SIZES`, or else through its two arguments that lack a value."""
    row_size = shape[0] if len(shape) == 1 else (shape[2], *shape[:2])  # torch has the channels first
    required = [name for name, argument in named.items() if argument.default is argument.empty and name not in given]
    names = required if len(required) == len(SIZES) and not set(required) & set(SIZES) else SIZES
    sizes = {name: size for name, size in zip(names, (row_size, n_classes), strict=True) if name in named}
    for name in required:
        if name not in sizes:
            raise UserModelError(
                f"{path} needs a value for {name!r}; give it one in the model's space, or a default. "
                f"A network's builder takes {' and '.join(SIZES)}"
            )
    return {name: size for name, size in sizes.items() if name not in given}
