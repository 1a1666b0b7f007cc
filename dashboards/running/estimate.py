"""Roughly how long a study of a table takes. The constants were fitted to `python -m benchmarks.estimates`."""

import os
from collections.abc import Sequence

from study.config.data_kinds import DataSize
from study.wording import counted

START_SECONDS = 9
MAX_WORKERS = 6
# The work of a standard study of GMLVQ on a table of this size, in seconds of one core.
USUAL_SECONDS = 48
USUAL_ROWS = 569
USUAL_INPUTS = 30
ROWS_POWER = 0.6
INPUTS_POWER = 0.7
BY_PRESET = {"quick": 0.13, "standard": 1.0, "thorough": 2.8}
BY_MODEL = {"glvq": 0.7, "lgmlvq": 9, "panvae": 25, "protovae": 25, "forest": 15, "boosting": 8}


def estimated_seconds(size: DataSize, models: Sequence[str], preset: str) -> float:
    """The models take turns, so the work is their mean."""
    by_size = (size.n_rows / USUAL_ROWS) ** ROWS_POWER * (size.n_inputs / USUAL_INPUTS) ** INPUTS_POWER
    by_model = sum(BY_MODEL.get(model, 1.0) for model in models) / len(models)
    work = USUAL_SECONDS * by_size * by_model * BY_PRESET[preset]
    return float(START_SECONDS + work / min(os.cpu_count() or 1, MAX_WORKERS))


def in_words(seconds: float) -> str:
    """Say a time no more exactly than it is known.

    Examples
    --------
    >>> [in_words(seconds) for seconds in (12, 50, 400, 20_000)]
    ['about 10 seconds', 'about 1 minute', 'about 7 minutes', 'about 6 hours']
    """
    if seconds < 45:
        return f"about {max(10, round(seconds, -1)):.0f} seconds"
    if seconds < 90 * 60:
        return f"about {counted(max(1, round(seconds / 60)), 'minute')}"
    return f"about {round(seconds / 3600)} hours"
