"""`report.html`: a study's findings, figures and methods in one file that opens offline.

It is meant to be passed on, so it shows no row of the data and no ID.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path

import jinja2

from study.reporting.figure_files import data_url, figure_file
from study.reporting.glossary import TERMS
from study.reporting.methods_text import methods
from study.reporting.panels import disagreement as cases
from study.reporting.panels import fairness, prototypes, search, stability
from study.reporting.panels.base import NotAvailable, Opened, Panel

TABLE_ROWS, TABLE_COLUMNS = 30, 14


@dataclass(frozen=True)
class Shown:
    """An exhibit as the template takes it. As an image, an SVG can run no script and clash with no other."""

    exhibit: Panel
    image: str | None
    table: str
    cut: bool

    @classmethod
    def of(cls, exhibit: Panel) -> "Shown":
        suffix, part = ".png" if exhibit.picture else ".svg", exhibit.table.iloc[:TABLE_ROWS, :TABLE_COLUMNS]
        image = data_url(figure_file(exhibit, suffix), suffix) if exhibit.picture or exhibit.chart else None
        cells = part.astype(object).where(part.notna(), "").map(lambda v: f"{v:.4g}" if isinstance(v, float) else v)
        return cls(exhibit, image, cells.to_html(index=False, border=0), part.shape != exhibit.table.shape)


def report(opened: Opened) -> bytes:
    opened.trial()
    summary, folder = opened.results.summary, opened.study.folder
    columns = folder.manifest.roles.sensitive
    plan: dict[str, tuple[tuple[str, ...], list[Callable[[Opened], Panel]]]] = {
        "Accuracy": (("accuracy",), [search.scores]),
        "The search": (("search", "costs"), [search.front, search.space_map, search.failed]),
        "Features": (("features",), [stability.ranks, stability.clusters]),
        "Stability": (("stability", "stand_in"), [stability.against_chance, stability.folds]),
        "Why explanations vary": (("variation", "strategies"), [stability.variation, stability.strategies]),
        "Prototypes": ((), [partial(prototypes.decoded, real=False)]),
        "Disputed rows": (("cases",), [cases.multiplicity]),
        "Fairness": (("fairness",), [*(partial(fairness.by_group, attribute=name) for name in columns), fairness.gaps]),
    }
    sections = []
    for title, (topics, makers) in plan.items():
        shown = []
        for make in makers:
            with contextlib.suppress(NotAvailable):
                shown.append(Shown.of(make(opened)))
        texts = [summary["findings"][topic] for topic in topics if topic in summary["findings"]]
        if texts or shown:
            sections.append((title, texts or [prototypes.finding(opened)] * (title == "Prototypes"), shown))
    template: jinja2.Template = jinja2.Template(
        resources.files("study.reporting").joinpath("report.html.jinja").read_text("utf-8"), autoescape=True
    )
    name = Path(folder.spec.data or "").name
    return template.render(
        name=name, summary=summary, sections=sections, terms=TERMS, methods=methods(opened.study, summary)
    ).encode()
