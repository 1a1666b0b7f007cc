"""The tables and figures that can be exported, by name."""

from collections.abc import Callable

from study.reporting.panels import disagreement as cases
from study.reporting.panels import fairness, prototypes, search, stability
from study.reporting.panels.base import Panel
from study.results.model import SUFFIX

OF_GROUPS = ("fairness", "gaps", "group_pairs")
TABLES = (
    *("pareto", "trials", "scores", "fits", "predictions", "prototypes", "epochs"),
    *("verdicts", "clusters", "orderings", "features", "profiles"),
    *("stability", "agreement", "variation", "strategies", "multiplicity", "cases", *OF_GROUPS),
)
FIGURES: dict[str, Callable[..., Panel]] = {
    "pareto": search.front,
    "scores": search.scores,
    "search_map": search.space_map,
    "history": search.history,
    "parameters": search.parameters,
    "folds": stability.folds,
    "features": stability.ranks,
    "verdicts": stability.ranks,
    "stability": stability.against_chance,
    "variation": stability.variation,
    "strategies": stability.strategies,
    "prototypes": prototypes.decoded,
    "latent": prototypes.latent_map,
    "epochs": prototypes.epochs,
    "fairness": fairness.by_group,
    "gaps": fairness.gaps,
    "gap_by_trial": fairness.across_front,
    "representation": fairness.representation,
    "multiplicity": cases.multiplicity,
}
OTHERS = {"report": [".html"], "model": [SUFFIX]}
