"""How results, models and figures show themselves in a notebook. Nothing here loads anything from the network."""

import inspect
import io
import os
from html import escape
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
from PIL import Image

from study.errors import StudyError
from study.reporting.catalogue import FIGURES
from study.reporting.figure_files import FORMATS, data_url, figure_file
from study.reporting.glossary import terms_in
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.results.snapshot import Snapshot
from study.storage.safe_write import write_file
from study.wording import hint

# Jupyter would take text between two dollar signs for a formula, unless it stands in an element of these classes.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


class Figure:
    """One figure of a study. Get it from `Results.figure`. A notebook shows it with its caption.

    Parameters
    ----------
    panel : Panel
        What was computed for it. This is internal.

    Attributes
    ----------
    title, caption : str
    table : DataFrame
        The numbers behind it.
    chart : altair.Chart or None
        For you to restyle, unless the figure is a picture.
    picture : PIL.Image.Image or None
        For figures that are made of images, such as heat maps.

    Examples
    --------
    >>> import study
    >>> figure = study.load("runs/iris").figure("confusion")
    >>> round(figure.table["count"].sum())
    150
    """

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self.title = panel.title
        self.caption = panel.caption
        self.table: pd.DataFrame = panel.table.copy()
        self.chart: alt.TopLevelMixin | None = panel.chart
        self.picture: Image.Image | None = None if panel.picture is None else Image.open(io.BytesIO(panel.picture))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure to a file, without its title and caption.

        Parameters
        ----------
        path : str or Path
            It must end in `.png`, `.svg` or `.pdf`. A file that is there is replaced.

        Returns
        -------
        None

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").figure("roc").save("roc.svg")
        """
        path = Path(path).expanduser()
        if path.suffix.lower() not in FORMATS:
            raise StudyError(f"a figure's file must end in {', '.join(FORMATS)}; got {path.name!r}")
        write_file(path, figure_file(self._panel, path.suffix.lower()))

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"

    def _repr_html_(self) -> str:
        suffix = ".svg" if self.picture is None else ".png"
        source = data_url(figure_file(self._panel, suffix), suffix)
        image = f'<img src="{source}" alt="{escape(self.title)}" style="background: white; max-width: 100%">'
        return _block(image, f"<p><b>{escape(self.title)}.</b> {escape(self.caption)}</p>")


def figure_named(study: Snapshot, name: str, options: dict[str, Any]) -> Figure:
    """Make the catalogue's figure of that name."""
    if name not in FIGURES:
        raise StudyError(f"there is no figure {name!r}. {hint(name, FIGURES)}")
    known = list(inspect.signature(FIGURES[name]).parameters)[1:]
    for option in options:
        if option not in known:
            raise StudyError(f"the figure {name!r} has no option {option!r}; it takes {', '.join(known) or 'none'}")
    panel = FIGURES[name](StudyView(study), **options)
    if not panel.has_figure:
        raise NotAvailable(f"{panel.title}: there is nothing to draw, only a table")
    return Figure(panel)


def results_as_html(study: Snapshot) -> str:
    """The four answers and the warnings, with their terms on request."""
    view = StudyView(study)
    answers = view.results.answers
    parts = [f"<h3>Study of {escape(view.data_name)}</h3>"]
    if not answers:
        parts.append("<p>No trial is complete.</p>")
    for answer in answers:
        parts.append(f"<p><b>{escape(answer.question)}</b><br>{escape(answer.text)} <i>{escape(answer.trust)}</i></p>")
    warnings = view.summary["warnings"]
    if warnings:
        parts.append("<p><b>Warnings</b></p>" + _as_list(list(map(escape, warnings))))
    terms = terms_in(*map(str, answers), *warnings)
    meanings = [f"<b>{escape(term.name)}:</b> {escape(term.meaning)}" for term in terms]
    parts.append(f"<details><summary>Terms</summary>{_as_list(meanings)}</details>")
    return _block(*parts)


def _as_list(items: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"


def _block(*parts: str) -> str:
    return f'<div class="{NO_FORMULAS}">{"".join(parts)}</div>'
