"""What all figures share: colours, sizes and the treatment of names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt

# Okabe and Ito's colours, which colour-blind readers can tell apart. All show on a light and on a dark page.
BLUE, ORANGE, GREEN, SKY, PINK, AMBER, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#56B4E9",
    "#CC79A7",
    "#E69F00",
    "#8C8C8C",
)
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, AMBER, GREY)
WIDTH, HEIGHT = 620, 340
LONGEST_NAME = 90


def short(names: Iterable[str], longest: int = LONGEST_NAME) -> list[str]:
    """Names that fit an axis and are still distinct. A longer one loses its middle."""
    whole = [" ".join("".join(c if c.isprintable() else " " for c in name).split()) for name in names]
    cut = [name if len(name) <= longest else f"{name[: longest // 2]}…{name[1 - longest // 2 :]}" for name in whole]
    counts = Counter(cut)
    return [name if counts[name] == 1 else f"{name} ({place})" for place, name in enumerate(cut, 1)]


def names_axis(**more: Any) -> alt.Axis:
    """An axis that shows every label in full."""
    return alt.Axis(title=None, labelLimit=0, labelOverlap=False, labelFlush=False, ticks=False, **more)


def legend(**more: Any) -> alt.Legend:
    return alt.Legend(title=None, orient="top", labelLimit=0, symbolOpacity=1, **more)


def coloured(field: str, names: Sequence[str], colours: Sequence[str] = COLOURS) -> alt.Color:
    """A single unnamed series gets no legend."""
    scale = alt.Scale(domain=list(names), range=list(colours[: len(names)]))
    return alt.Color(f"{field}:N", scale=scale, legend=legend() if any(names) else None)


def diverging(field: str, title: str, limit: float) -> alt.Color:
    scale = alt.Scale(scheme="redblue", reverse=True, domain=[-limit, limit])
    return alt.Color(f"{field}:Q", title=title, scale=scale, legend=alt.Legend(titleLimit=0, gradientLength=110))
