"""What all figures share: colours, sizes and the treatment of names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt

# Okabe and Ito's colours, which colour-blind readers can tell apart. All show on a light and on a dark page.
BLUE = "#0072B2"
ORANGE = "#D55E00"
GREEN = "#009E73"
SKY = "#56B4E9"
PINK = "#CC79A7"
AMBER = "#E69F00"
GREY = "#8C8C8C"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, AMBER, GREY)  # for series that mean nothing but themselves, as classes

# Where a colour judges, it means the same in every figure.
CHOSEN = BLUE  # the recommended model, and what it is shown to rely on
NEUTRAL = GREY  # a yardstick, chance, and whatever is not shown
UNSETTLED = AMBER  # it depends on the model, or may have another cause
ALARMING = ORANGE  # a gap between groups that was detected
ON_TEST_ROWS = PINK
ON_THE_FRONT = GREEN
WITH_ITS_CLUSTER = "#785EF0"  # violet, since each of the colours above has another meaning

WIDTH = 620  # pixels
HEIGHT = 340
LONGEST_NAME = 90  # characters
DARK_SHARE = 0.6  # beyond this share of a diverging scale's limit, a cell is too dark for black text


def short(names: Iterable[str], longest: int = LONGEST_NAME) -> list[str]:
    """Return names that fit an axis and are still distinct.

    A name of more than `longest` characters loses its middle. Names that end up equal get their positions added.
    """
    shortened = [_without_middle(_on_one_line(name), longest) for name in names]
    counts = Counter(shortened)
    return [name if counts[name] == 1 else f"{name} ({position})" for position, name in enumerate(shortened, start=1)]


def _on_one_line(name: str) -> str:
    """Replace each run of white space and unprintable characters by one space."""
    printable = "".join(character if character.isprintable() else " " for character in name)
    return " ".join(printable.split())


def _without_middle(name: str, longest: int) -> str:
    if len(name) <= longest:
        return name
    n_leading = longest // 2
    n_trailing = n_leading - 1  # the ellipsis takes one place
    return f"{name[:n_leading]}…{name[-n_trailing:]}"


def names_axis(**more: Any) -> alt.Axis:
    """Return an axis that shows every label in full."""
    return alt.Axis(title=None, labelLimit=0, labelOverlap=False, labelFlush=False, ticks=False, **more)


def legend(**more: Any) -> alt.Legend:
    """Return a legend above the chart that shows every label in full."""
    return alt.Legend(title=None, orient="top", labelLimit=0, symbolOpacity=1, **more)


def coloured(field: str, names: Sequence[str], colours: Sequence[str] = COLOURS, **for_legend: Any) -> alt.Color:
    """Give the series that a field names their colours, in order. A single unnamed series gets no legend."""
    scale = alt.Scale(domain=list(names), range=list(colours[: len(names)]))
    return alt.Color(f"{field}:N", scale=scale, legend=legend(**for_legend) if any(names) else None)


def diverging(field: str, title: str, limit: float) -> alt.Color:
    """Colour a field of numbers from blue at −`limit` to red at +`limit`."""
    scale = alt.Scale(scheme="redblue", reverse=True, domain=[-limit, limit])
    return alt.Color(
        f"{field}:Q", title=title, scale=scale, legend=alt.Legend(orient="top", titleLimit=0, gradientLength=140)
    )


def legible_text_colour(field: str, limit: float) -> Any:
    """Colour the text on cells that `diverging` has filled: white on the dark ones, and black on the others."""
    is_dark = alt.when(f"abs(datum.{field}) > {DARK_SHARE * limit}")
    return is_dark.then(alt.value("white")).otherwise(alt.value("black"))
