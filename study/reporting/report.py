"""`report.html`: a draft of a study's paper, in one file that opens offline.

It is meant to be passed on, so it shows no row of a table and no ID. It shows some images, if the spec allows.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import resources

import jinja2
import pandas as pd

from study.reporting.figure_files import Draughtsman, data_url
from study.reporting.glossary import Explainer
from study.reporting.panels import (
    class_profiles,
    disagreement,
    fairness,
    families,
    features,
    prototypes,
    scores,
    search,
    stability,
)
from study.reporting.panels.answers import figure_of
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.clinical import confounders, few_features, performance, sample_size
from study.reporting.panels.cohort import beeswarm, effects, people
from study.reporting.panels.images import examples, heat_maps
from study.reporting.paper.checklist import checklist
from study.reporting.paper.limits import limits
from study.reporting.paper.methods_text import methods_by_heading
from study.reporting.readable import as_texts
from study.results.statements import Severity
from study.results.topics.images.heat_maps import HeatMaps

TEMPLATE = "report.html.jinja"
MAX_TABLE_ROWS = 30
MAX_TABLE_COLUMNS = 28
PAGE_CHARACTERS = 105  # that a printed table has room for, side by side
MAX_COLUMN_CHARACTERS = 18  # a longer cell wraps
CELL_PADDING = 2  # characters
FOLDS_ON_A_PAGE = 3


@dataclass(frozen=True)
class Section:
    """What stands under one heading: first the paragraphs, then the panels. One `for_supplement` comes last."""

    title: str
    paragraphs: list[str]
    panels: list[Panel]
    for_supplement: bool = False

    @property
    def texts(self) -> list[str]:
        """All that it says in words."""
        return [*self.paragraphs, *(f"{panel.title} {panel.caption}" for panel in self.panels)]


def report(view: StudyView, draughtsman: Draughtsman | None = None) -> bytes:
    """Return the content of the file."""
    view.require_trials()
    source = resources.files("study.reporting").joinpath(TEMPLATE).read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    draughtsman = draughtsman or Draughtsman()
    environment.filters.update(image_url=partial(_image_url, draughtsman), beginning=_beginning, as_html=_as_html)
    answers = [(answer, figure_of(view, answer)) for answer in view.results.answers]
    _prepare(draughtsman, [panel for _, panel in answers if panel is not None])
    filled = []
    for section in sections(view):
        if section.paragraphs or section.panels:
            filled.append(section)
        _prepare(draughtsman, section.panels)
    methods = methods_by_heading(view)
    warnings = view.results.warnings
    explainer = Explainer()
    page = environment.from_string(source).render(
        name=view.data_name,
        answers=answers,
        shows_images=_shows_images(view),
        critical=[warning.sentence for warning in warnings if warning.severity is Severity.CRITICAL],
        warnings=[warning.sentence for warning in warnings if warning.severity is not Severity.CRITICAL],
        results=[section for section in filled if not section.for_supplement],
        supplement=[section for section in filled if section.for_supplement],
        methods=methods,
        limits=limits(view).values(),
        checklist=checklist({*(section.title for section in filled), *methods, "Limits"}),
        new_terms=explainer.new_terms,
        explained_terms=explainer.all_explained,
    )
    return page.encode()


def _prepare(draughtsman: Draughtsman, panels: list[Panel]) -> None:
    for panel in panels:
        if panel.chart is not None:
            draughtsman.prepare(panel)


def sections(view: StudyView) -> Iterator[Section]:
    """Yield the report's sections in order. One may be empty."""

    def available(*makers: Callable[[StudyView], Panel]) -> list[Panel]:
        panels = []
        for make in makers:
            with contextlib.suppress(NotAvailable):
                panels.append(make(view))
        return panels

    yield Section("The data", [], available(people.flow, people.by_class))
    yield Section(
        "The model and its accuracy", view.findings("search", "accuracy"), available(scores.against_yardsticks)
    )
    # Test rows are the better evidence, so the curves are theirs where there are any.
    test = bool(view.data.n_test_rows)
    yield Section(
        "Telling the classes apart",
        view.findings("performance"),
        available(
            performance.measures,
            partial(performance.roc, test=test),
            partial(performance.precision_recall, test=test),
            partial(performance.confusion, test=test),
        ),
    )
    yield Section(
        "Probabilities and decisions",
        view.findings("calibration"),
        available(partial(performance.calibration, test=test), partial(performance.decision_curve, test=test)),
    )
    yield Section("Beyond the known predictors", view.findings("covariates"), available(confounders.covariates))
    yield Section("Other sites", view.findings("sites"), available(confounders.sites))
    yield Section(
        "The search",
        view.findings("diversity", "costs"),
        available(search.front, search.space_map, search.stopped, search.failed),
        for_supplement=True,
    )
    if view.data.kind.has_pictures:
        yield Section("Heat maps", view.findings("maps"), available(heat_maps.checks, *_pictures_of_maps(view)))
    yield Section(
        "Features", view.findings("features"), available(features.reliance, features.ranks, features.clusters)
    )
    yield Section("Features by class", [], available(class_profiles.by_class))
    beeswarms = [partial(beeswarm.towards_class, towards=name) for name in beeswarm.leading_classes(view)]
    yield Section("Directions and effects", view.findings("effects"), available(effects.differences, *beeswarms))
    yield Section(
        "The families compared",
        view.findings("prototype_cost", "families"),
        available(families.scores, families.features),
    )
    yield Section(
        "Panels of few features", view.findings("panels"), available(few_features.curve, few_features.how_often_chosen)
    )
    yield Section(
        "Enough people?",
        view.findings("instability", "learning_curve"),
        available(sample_size.instability, sample_size.learning_curve),
    )
    yield Section(
        "Another sample", view.findings("reproducibility", "orderings"), available(stability.in_another_sample)
    )
    yield Section(
        "Stability",
        view.findings("stability", "stand_in"),
        available(stability.against_chance, partial(stability.folds, max_folds=FOLDS_ON_A_PAGE)),
        for_supplement=True,
    )
    yield Section(
        "Why explanations vary",
        view.findings("variation", "strategies"),
        available(stability.variation, stability.strategies),
        for_supplement=True,
    )
    paragraphs = [prototypes.finding(view)]
    shown_trial = _trial_with_prototypes(view)
    if shown_trial != view.trial():
        paragraphs.append(f"The best trial with prototypes is shown instead. {prototypes.finding(view, shown_trial)}")
    prototype_panels = available(partial(prototypes.refitted, real_rows=False))
    if not prototype_panels:
        prototype_panels = available(partial(prototypes.decoded, trial=shown_trial, real_rows=False))
    if _shows_images(view):
        prototype_panels += available(
            partial(examples.nearest_to_prototypes, trial=shown_trial), heat_maps.of_prototypes
        )
    if prototype_panels or "prototypes" in view.family_of(shown_trial).missing:
        yield Section("Prototypes", paragraphs, prototype_panels)
    yield Section("Disputed rows", view.findings("cases"), available(disagreement.multiplicity), for_supplement=True)
    columns = view.folder.manifest.roles.sensitive
    recalls = [partial(fairness.within_classes, attribute=column) for column in columns]
    accuracies = [partial(fairness.by_group, attribute=column) for column in columns]
    fairness_panels = available(*recalls, *accuracies, fairness.gaps, fairness.gaps_on_test_rows)
    yield Section("Fairness", view.findings("fairness"), fairness_panels)


def _shows_images(view: StudyView) -> bool:
    return view.data.kind.has_pictures and view.spec.images.in_report


def _pictures_of_maps(view: StudyView) -> list[Callable[[StudyView], Panel]]:
    """Those of the recommended trial, and of one whose maps passed the checks."""
    if not _shows_images(view):
        return []
    trusted = view.snapshot.topic(HeatMaps).best_trusted
    trials = dict.fromkeys([view.trial(), view.trial() if trusted is None else trusted.trial])
    return [partial(heat_maps.of_predictions, trial=trial) for trial in trials]


def _trial_with_prototypes(view: StudyView) -> int:
    """The recommended trial, unless it has no prototypes and the best trial of another family has."""
    assert view.snapshot.selection is not None
    for trial in (view.trial(), *view.snapshot.selection.best_of_families):
        if "prototypes" not in view.family_of(trial).missing:
            return trial
    return view.trial()


def _image_url(draughtsman: Draughtsman, panel: Panel) -> str:
    """As an image, an SVG can run no script and clash with no other."""
    if panel.picture is not None:
        return data_url(panel.picture, ".png")
    return data_url(draughtsman.svg(panel), ".svg")


def _beginning(panel: Panel) -> pd.DataFrame:
    return panel.table if panel.shown_whole else panel.table.iloc[:MAX_TABLE_ROWS, :MAX_TABLE_COLUMNS]


def _as_html(table: pd.DataFrame) -> str:
    """pandas escapes the text of every cell."""
    return "".join(block.to_html(index=False, border=0) for block in in_blocks(as_texts(table)))


def in_blocks(texts: pd.DataFrame) -> list[pd.DataFrame]:
    """Cut a table that is wider than a page into several, each of which repeats its first column."""
    widths = []
    for header, cells in texts.items():
        longest_word = max(map(len, str(header).split()), default=0)
        longest_cell = min(max(map(len, cells), default=0), MAX_COLUMN_CHARACTERS)
        widths.append(max(longest_word, longest_cell) + CELL_PADDING)

    blocks = [[0]]
    for position in range(1, len(widths)):
        if sum(widths[column] for column in blocks[-1]) + widths[position] > PAGE_CHARACTERS:
            blocks.append([0])
        blocks[-1].append(position)
    return [texts.iloc[:, positions] for positions in blocks]
