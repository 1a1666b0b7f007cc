"""Every kind of finding. One that is listed here is in `Results.findings` and in the summary."""

from collections.abc import Collection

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


def findings_of(study: Snapshot, codes: Collection[str] | None = None) -> dict[str, Finding]:
    """By code: all of them, or only those with these `codes`. There are none until a trial is complete."""
    if study.selection is None:
        return {}
    known = study.topic(_known_findings)
    wanted = [kind for kind in FINDINGS if kind.applies_to(study) and (codes is None or kind.code in codes)]
    for kind in wanted:
        if kind not in known:
            known[kind] = kind.find(study, study.selection)
    return {finding.code: finding for finding in map(known.get, wanted) if finding is not None}


def _known_findings(study: Snapshot) -> dict[type[Finding], Finding | None]:
    """What has been found at one ε so far."""
    return {}
