"""Effects: in which direction each feature goes, how few features would do, and who was studied."""

from functools import partial

from dashboards.controls import Context
from dashboards.panels import show
from dashboards.widgets import menu, on_request, part
from study.reporting.panels.base import StudyView
from study.reporting.panels.clinical import few_features
from study.reporting.panels.cohort import beeswarm, effects, people


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    context.require_trial()
    context.say_findings("effects")
    show(effects.differences, context.at_epsilon)
    if view.data.kind.has_pictures:
        _draw_people(view)
        return
    _draw_beeswarm(view)
    on_request("Would a few features do?", partial(_draw_panels, context))
    on_request("Who was studied", partial(_draw_people, view))


@part
def _draw_beeswarm(view: StudyView) -> None:
    classes = dict.fromkeys([*beeswarm.leading_classes(view), *view.data.classes])
    show(beeswarm.towards_class, view, towards=menu("What speaks for the class", "towards", classes))


def _draw_panels(context: Context) -> None:
    context.say_findings("panels")
    show(few_features.curve, context.view)
    show(few_features.how_often_chosen, context.view)


def _draw_people(view: StudyView) -> None:
    show(people.by_class, view)
    show(people.flow, view)
