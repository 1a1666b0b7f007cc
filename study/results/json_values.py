"""Results as the values that JSON has."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np


def as_json_values(value: Any) -> Any:
    """A copy made of dicts, lists, text and plain numbers, with None for what is undefined."""
    if isinstance(value, Mapping):
        return {key: as_json_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_values(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and math.isnan(value):
        return None
    return value


def defined(value: float) -> float | None:
    """A plain float, or None for NaN."""
    return None if math.isnan(value) else float(value)
