"""The values of a parameter of the user's own model, of which nothing is known but what the spec says."""

import ast
import contextlib
import math
from typing import Any

from trainables.core.fit import Scalar, Value

WORDS: dict[str, Scalar] = {"true": True, "false": False, "null": None, "none": None, "~": None}


def user_values(name: str, entry: Any) -> tuple[Value, ...]:
    """From one value or a list of them. A list within that list is a tuple, and so is text in round brackets.

    Examples
    --------
    >>> user_values("layers", [["64"], ["64", "32"]])
    ((64,), (64, 32))
    >>> user_values("layers", "(64, 32)")
    ((64, 32),)
    >>> user_values("shrinking", ["true", "false"])
    (True, False)
    """
    listed = entry if isinstance(entry, list) else [entry]
    if not listed:
        raise ValueError(f"{name} has an empty list of values")
    values = [_value(name, given) for given in listed]
    distinct = tuple(dict.fromkeys(values))
    # To scikit-learn, max_features of 1 and of 1.0 are different. To a search they would be one configuration.
    if len(distinct) < len({repr(value) for value in values}):
        raise ValueError(f"{name} has values that count as equal, such as 1, 1.0 and true; keep one of them")
    return distinct


def _value(name: str, given: Any) -> Value:
    if isinstance(given, str) and (given.startswith("(") or given.endswith(")")):
        try:
            given = ast.literal_eval(given)
        except (ValueError, SyntaxError):
            raise ValueError(f"{name} has the value {given!r}; write a list of tuples as [[64], [64, 32]]") from None
        if not isinstance(given, tuple):
            given = (given,)
    if isinstance(given, list | tuple):
        return tuple(_scalar(name, item) for item in given)
    return _scalar(name, given)


def _scalar(name: str, given: Any) -> Scalar:
    """Text from a flag or a YAML file becomes the number, boolean or null that it spells."""
    if isinstance(given, str):
        for number_type in (int, float):
            with contextlib.suppress(ValueError):
                given = number_type(given)
                break
    if isinstance(given, str):
        return WORDS.get(given.lower(), given)
    if given is None or isinstance(given, int) or (isinstance(given, float) and math.isfinite(given)):
        return given
    raise ValueError(
        f"{name} takes finite numbers, text, booleans, null and tuples of those; got {given!r}. "
        "Name a function that makes anything else from such a value"
    )
