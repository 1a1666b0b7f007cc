"""Which values of an array stand for black and white. One answer holds for all of a study's arrays of a type."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from study.config.spec import ImageOptions
from study.errors import StudyError
from study.readers.images.listing import Source

Levels: TypeAlias = tuple[float, float]
OVERSHOOT = 0.125  # of a range: resampling and noise leave values a little outside it
MIN_OF_255 = 16  # values that stay under this, but pass 1, have been scaled in some other way
ADVICE = "Set images.black and images.white to the values that stand for them."


def type_of(values: NDArray[Any]) -> str:
    return "float" if values.dtype.kind == "f" else values.dtype.name


def given_levels(options: ImageOptions) -> Levels | None:
    return None if options.white is None else (options.black or 0, options.white)


def array_levels(sources: Sequence[Source], options: ImageOptions, known: Mapping[str, Levels]) -> dict[str, Levels]:
    """`known`, and the levels of each further type among the sources' arrays."""
    by_type = defaultdict(list)
    for values in {id(source[0]): source[0] for source in sources if not isinstance(source, Path)}.values():
        by_type[type_of(values)].append(values)
    levels = dict(known)
    for name, arrays in by_type.items():
        # The first values of bytes tell enough, which spares a pass over a large file.
        seen = [values[:1000] if name == "uint8" else values for values in arrays]
        low, high = (float(pick([pick(values) for values in seen])) for pick in (np.min, np.max))
        usual: list[Levels] = [(0, 65535)] if name == "uint16" else [(0, 1), (-1, 1)]
        usual += [(0, 255)] if high >= MIN_OF_255 or name != "float" else []
        if given := given_levels(options):
            fitting = [given] if options.black is not None or _within(low, low, given) else []
        else:
            fitting = [pair for pair in ([levels[name]] if name in levels else usual) if _within(low, high, pair)]
        if not fitting:
            unlike = f", unlike the study's from {levels[name][0]:g} to {levels[name][1]:g}" if name in known else ""
            raise StudyError(f"the images have values from {low:g} to {high:g}{unlike}. {ADVICE}")
        levels[name] = fitting[0]
    return levels


def _within(low: float, high: float, levels: Levels) -> bool:
    margin = OVERSHOOT * (levels[1] - levels[0])
    return levels[0] - margin <= low and high <= levels[1] + margin
