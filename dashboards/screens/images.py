"""Heat maps: where a model looks, and whether another sample would show the same."""

from dashboards.controls import Context
from dashboards.panels import show
from study.reporting.panels.images import examples, heat_maps
from study.results.topics.images.heat_maps import HeatMaps


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    trial = context.require_trial()
    context.say_findings("maps")
    show(heat_maps.checks, view)
    if not view.data.kind.has_pictures:
        return
    show(heat_maps.of_predictions, view, trial=trial)
    trusted = view.snapshot.topic(HeatMaps).best_trusted
    if trusted is not None and trusted.trial != trial:
        show(heat_maps.of_predictions, view, trial=trusted.trial)
    show(heat_maps.of_prototypes, view)
    if view.data.encoder is not None:
        show(examples.near_duplicates, view)
