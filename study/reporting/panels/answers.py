"""The one figure that goes with each of the four answers."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from study.reporting.panels import disagreement, fairness, features, scores, search
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.panels.cohort import effects
from study.reporting.panels.images import heat_maps
from study.results.answers.base import Answer
from study.results.findings.fairness import FairnessFinding

MAX_FEATURES = 10


def figure_of(view: StudyView, answer: Answer) -> Panel | None:
    """Return the first of the answer's figures that the study can fill. It shows no row of a table."""
    for make in _candidates(view, answer.code):
        with contextlib.suppress(NotAvailable):
            return replace(make(view), name=f"answer-{answer.code}")
    return None


def _candidates(view: StudyView, code: str) -> Sequence[Callable[[StudyView], Panel]]:
    by_code: dict[str, Sequence[Callable[[StudyView], Panel]]] = {
        "model": [scores.at_a_glance],
        "features": [partial(effects.differences, max_features=MAX_FEATURES), _maps, features.reliance],
        "diversity": [search.accuracy_against_diversity],
        "people": [_clearest_groups, disagreement.by_class],
    }
    return by_code[code]


def _maps(view: StudyView) -> Panel:
    if not view.spec.images.in_report:
        raise NotAvailable("The spec keeps the images out of the report.")
    return heat_maps.of_predictions(view)


def _clearest_groups(view: StudyView) -> Panel:
    """The recalls by the attribute that has the clearest gap."""
    finding = FairnessFinding.from_topic(fairness.of_trial(view))
    clearest = next(iter(finding.examples), finding.nearest)
    return fairness.within_classes(view, attribute=None if clearest is None else clearest.attribute)
