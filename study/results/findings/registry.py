"""Every kind of finding. One that is listed here is in `Results.findings` and in the summary."""

from study.results.findings import (
    disagreement,
    diversity,
    effects,
    fairness,
    families,
    features,
    heat_maps,
    paper_claims,
    performance,
    reproducibility,
    scores,
    stability,
    trials,
)
from study.results.findings.clinical import confounders, panels, sample_size
from study.results.snapshot import Snapshot
from study.results.statements import Finding

FINDINGS: list[type[Finding]] = [
    scores.AccuracyFinding,
    performance.PerformanceFinding,
    performance.CalibrationFinding,
    confounders.CovariatesFinding,
    confounders.SitesFinding,
    trials.SearchFinding,
    diversity.DiversityFinding,
    heat_maps.MapsFinding,
    features.FeaturesFinding,
    effects.EffectsFinding,
    families.PrototypeCostFinding,
    families.FamiliesFinding,
    panels.PanelsFinding,
    sample_size.InstabilityFinding,
    sample_size.LearningCurveFinding,
    reproducibility.ReproducibilityFinding,
    reproducibility.OrderingsFinding,
    stability.StabilityFinding,
    stability.VariationFinding,
    paper_claims.StrategiesFinding,
    paper_claims.StandInFinding,
    disagreement.CasesFinding,
    fairness.FairnessFinding,
    trials.CostsFinding,
]


def findings_of(study: Snapshot) -> dict[str, Finding]:
    """By code. There are none until a trial is complete."""
    if study.selection is None:
        return {}
    found = [kind.find(study, study.selection) for kind in FINDINGS if kind.applies_to(study)]
    return {finding.code: finding for finding in found if finding is not None}
