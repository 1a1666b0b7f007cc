"""The content of `summary.json`, which docs/results.md describes."""

from typing import Any, TypeAlias

from study.results.findings.registry import findings_of
from study.results.json_values import as_json_values
from study.results.snapshot import Snapshot
from study.results.topics.base import Topic
from study.results.topics.clinical.covariates import Covariates
from study.results.topics.clinical.instability import PredictionInstability
from study.results.topics.clinical.learning_curve import LearningCurve
from study.results.topics.clinical.panels import Panels
from study.results.topics.clinical.performance import Performance
from study.results.topics.clinical.sites import Sites
from study.results.topics.disagreement import Disagreement
from study.results.topics.diversity_cost import DiversityCost
from study.results.topics.explanations.halves import Halves
from study.results.topics.explanations.orderings import Orderings
from study.results.topics.explanations.paper_claims import Claims
from study.results.topics.explanations.stability import Stability
from study.results.topics.explanations.variation import Variation
from study.results.topics.explanations.verdicts import Verdicts
from study.results.topics.fairness import Fairness
from study.results.topics.families import Families
from study.results.topics.images.heat_maps import HeatMaps
from study.results.topics.prototypes import Prototypes
from study.results.topics.scores import Scores
from study.results.topics.trials import Trials
from study.results.warnings.registry import warnings_of
from study.storage.manifest import FORMAT_VERSION

Summary: TypeAlias = dict[str, Any]

# The topics that have a part in the summary, in the order of their keys.
TOPICS: tuple[type[Topic], ...] = (
    Trials,
    Scores,
    Performance,
    Covariates,
    Sites,
    Panels,
    PredictionInstability,
    LearningCurve,
    Halves,
    Orderings,
    Stability,
    Variation,
    Prototypes,
    HeatMaps,
    DiversityCost,
    Verdicts,
    Families,
    Claims,
    Disagreement,
    Fairness,
)


def summarise(study: Snapshot) -> Summary:
    """The summary of a study, finished or not."""
    data = study.folder.data
    warnings = warnings_of(study)
    entries: Summary = {
        "format_version": FORMAT_VERSION,
        "finished": study.finished,
        "findings": {code: finding.sentence for code, finding in findings_of(study).items()},
        "warnings": [warning.sentence for warning in warnings],
        "warning_codes": [warning.code for warning in warnings],
        "data": {"rows": data.n_study_rows, "features": study.features, "classes": data.class_sizes},
        "objectives": study.folder.spec.objectives,
    }
    for topic in TOPICS:
        entries |= study.topic(topic).summary()
    summary: Summary = as_json_values(entries)
    return summary
