"""Overview: the four answers, and what not to conclude from them."""

from functools import lru_cache, partial

import streamlit as st

from dashboards.controls import Context
from dashboards.panels import draw_panel, file_stem, show
from dashboards.screens.links import link
from dashboards.widgets import download_button, explain, on_request, say
from study.reporting.data.spec_file import spec_of_study
from study.reporting.glossary import Explainer
from study.reporting.panels import families
from study.reporting.panels.answers import figure_of
from study.reporting.panels.base import StudyView
from study.reporting.paper.limits import limits
from study.reporting.report import report
from study.results.answers.base import Answer
from study.results.statements import Severity

# By the code of an answer, the screens with more on it.
FURTHER_READING = {
    "model": ["Performance"],
    "features": ["Effects", "Stability"],
    "diversity": ["Search", "Prototypes"],
    "people": ["Fairness", "Cases"],
}
_figure_of = lru_cache(maxsize=16)(figure_of)


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.at_epsilon
    warnings = view.results.warnings
    say("warning", *(warning.sentence for warning in warnings if warning.severity is Severity.CRITICAL))
    view.require_trials()

    explainer = Explainer()
    for number, answer in enumerate(view.results.answers, start=1):
        say("heading", f"{number}. {answer.question}")
        _draw_answer(view, answer, explainer)

    say("heading", "What not to conclude")
    doubts = [warning.sentence for warning in warnings if warning.severity is Severity.MAJOR]
    say("warning", *doubts)
    say("text", *limits(view).values())
    explain(explainer.new_terms([*doubts, *limits(view).values()]), is_open=True)

    say("heading", "Take it with you")
    with st.container(horizontal=True):
        report_name = f"{file_stem(view, 'report')}.html"
        download_button("The report, a draft of the paper", partial(report, view), report_name, is_main=True)
        spec_name = f"{file_stem(context.view, 'spec')}.yaml"
        download_button("The spec, to repeat the study", spec_of_study(view.spec).encode, spec_name, is_main=True)
    notes = [warning.sentence for warning in warnings if warning.severity is Severity.MINOR]
    if notes:
        on_request("Lesser warnings", partial(say, "absent", *notes))
    if len(view.spec.model) > 1:
        on_request("The kinds of model compared", partial(_draw_families, context))


def _draw_answer(view: StudyView, answer: Answer, explainer: Explainer) -> None:
    say("answer", answer.text)
    say("trust", answer.trust)
    say("text", " ".join(answer.details))
    panel = _figure_of(view, answer)
    texts = [answer.question, answer.text, answer.trust, *answer.details]
    if panel is not None:
        draw_panel(panel, view, {}, with_terms=False)
        texts.append(panel.caption)
    explain(explainer.new_terms(texts), is_open=True)

    titles = FURTHER_READING[answer.code]
    if answer.code == "features" and view.data.kind.has_pictures:
        titles = ["Maps"]
    with st.container(horizontal=True):
        for title in titles:
            link(title, f"More under {title}")


def _draw_families(context: Context) -> None:
    context.say_findings("prototype_cost", "families")
    show(families.scores, context.view)
    show(families.features, context.view)
