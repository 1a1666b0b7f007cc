"""For the methods text: how heat maps were drawn and checked."""

from collections.abc import Iterator

from analysis.images.map_checks import HIDDEN_SHARE, MIN_FAITHFUL, PIXEL_GRID
from analysis.performance.selection import MIN_MAP_HALVES
from study.reporting.panels.base import StudyView
from study.results.topics.images.heat_maps import HeatMaps


def heat_map_methods(view: StudyView) -> Iterator[str]:
    """Yield the sentences, if any maps were checked."""
    verdicts = list(view.snapshot.topic(HeatMaps).verdicts.values())
    if not verdicts:
        return
    yield "A heat map showed where an image favoured a class over the best of the other classes."
    if view.data.kind.pixel_inputs:
        yield (
            "It was drawn by integrated gradients (Sundararajan, Taly and Yan 2017) from a blurred copy of the image, "
            f"and averaged in {PIXEL_GRID} × {PIXEL_GRID} cells for the checks."
        )
    else:
        yield (
            "That margin was split over the encoder's patches: exactly for GMLVQ, GLVQ and linear models, and for "
            "other models by its mean slope on the way from the average embedding."
        )
    yield (
        f"Maps were checked on {verdicts[0].images} held-out images of fresh splits. For reproducibility (halves), two "
        "models were fitted to disjoint halves of a split's training images, and their maps for each image's true "
        "class were compared by Spearman's correlation. For faithfulness, the hottest "
        f"{HIDDEN_SHARE:.0%} of the map for the predicted class was blurred, and then the same shape elsewhere; the "
        "figure is the share of images in which the first lowered the margin more. Maps passed at "
        f"{MIN_MAP_HALVES} and {MIN_FAITHFUL}, which are conventions of protostudy."
    )
