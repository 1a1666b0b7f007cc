"""The tables and figures that can be exported, by name."""

from collections.abc import Callable
from functools import partial

from study.reporting.panels import (
    class_profiles,
    disagreement,
    fairness,
    families,
    features,
    latent,
    prototypes,
    scores,
    search,
    stability,
)
from study.reporting.panels.base import Panel
from study.reporting.panels.clinical import confounders, few_features, performance, sample_size
from study.reporting.panels.cohort import beeswarm, effects
from study.reporting.panels.images import examples, heat_maps
from study.results.model_file import SUFFIX

# Each is a property of `Results`.
OF_GROUPS = ("fairness", "gaps", "group_pairs", "group_rates", "test_gaps")  # these need a sensitive column
TABLES = (
    "people",
    "row_flow",
    "pareto",
    "trials",
    "scores",
    "performance",
    "confusion",
    "probabilities",
    "covariates",
    "sites",
    "panels",
    "panel_features",
    "learning_curve",
    "instability",
    "fits",
    "predictions",
    "prototypes",
    "prototype_values",
    "maps",
    "near_duplicates",
    "epochs",
    "verdicts",
    "effects",
    "clusters",
    "families",
    "family_features",
    "orderings",
    "features",
    "profiles",
    "class_profiles",
    "reproducibility",
    "stability",
    "agreement",
    "variation",
    "strategies",
    "multiplicity",
    "cases",
    *OF_GROUPS,
)

_BY_SET_OF_ROWS = {
    "roc": performance.roc,
    "precision_recall": performance.precision_recall,
    "confusion": performance.confusion,
    "calibration": performance.calibration,
    "decision_curve": performance.decision_curve,
}

# A panel gets the export command's --axes, --trial, --profile, --attribute and --towards if it has such a parameter.
FIGURES: dict[str, Callable[..., Panel]] = {
    "pareto": search.front,
    "scores": scores.against_yardsticks,
    **{name: partial(panel, test=False) for name, panel in _BY_SET_OF_ROWS.items()},
    **{f"test_{name}": partial(panel, test=True) for name, panel in _BY_SET_OF_ROWS.items()},
    "covariates": confounders.covariates,
    "sites": confounders.sites,
    "panels": few_features.curve,
    "panel_features": few_features.how_often_chosen,
    "learning_curve": sample_size.learning_curve,
    "instability": sample_size.instability,
    "search_map": search.space_map,
    "history": search.history,
    "parameters": search.parameter_importance,
    "folds": stability.folds,
    "features": features.ranks,
    "verdicts": features.ranks,
    "reliance": features.reliance,
    "class_profiles": class_profiles.by_class,
    "effects": effects.differences,
    "beeswarm": beeswarm.towards_class,
    "families": families.scores,
    "family_features": families.features,
    "reproducibility": stability.in_another_sample,
    "stability": stability.against_chance,
    "variation": stability.variation,
    "strategies": stability.strategies,
    "prototypes": prototypes.decoded,
    "prototype_values": prototypes.refitted,
    "nearest_images": examples.nearest_to_prototypes,
    "maps": heat_maps.of_predictions,
    "prototype_maps": heat_maps.of_prototypes,
    "near_duplicates": examples.near_duplicates,
    "latent": latent.latent_map,
    "epochs": prototypes.epochs,
    "fairness": fairness.by_group,
    "gaps": fairness.gaps,
    "test_gaps": fairness.gaps_on_test_rows,
    "recalls": fairness.within_classes,
    "gap_by_trial": fairness.across_front,
    "representation": fairness.representation,
    "multiplicity": disagreement.multiplicity,
}

# What is neither a table nor a figure, with the suffixes of its file.
OTHERS = {"report": [".html"], "model": [SUFFIX]}
