"""Every kind of warning. One that is listed here is in `Results.warnings` and in the summary."""

from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.warnings import data, explanations, images, prototypes, run, scores, search_space

# Users read them by severity, and within one severity in this order.
WARNINGS: list[type[StudyWarning]] = [
    run.Unfinished,
    scores.ConfirmationDiverged,
    scores.NoBetterThanChance,
    scores.NoBetterThanMajority,
    data.PossibleLeak,
    images.NearDuplicatesCross,
    images.NearDuplicatesInTest,
    data.SitePredictsClass,
    images.UntrustedMaps,
    scores.MissedClasses,
    data.SmallGroups,
    run.OlderFormat,
    explanations.NonlinearVerdicts,
    explanations.StabilityAtChance,
    explanations.MatricesAtChance,
    explanations.MatrixNearIdentity,
    explanations.MatrixCollapsed,
    explanations.DoubtfulTextColumns,
    explanations.TiedPfi,
    explanations.SmallFolds,
    explanations.FewExplainedImages,
    prototypes.NoCoverage,
    prototypes.NoArea,
    data.AboutTheData,
    search_space.BestAtEdge,
    run.FailedTrials,
    run.DivergedFits,
    run.DivergedShuffles,
    run.UnconvergedFits,
    data.ReadingNote,
    run.OlderTrials,
    run.ChangedVersions,
]


def warnings_of(study: Snapshot) -> list[StudyWarning]:
    """All that the study deserves, the gravest first."""
    found = [warning for kind in WARNINGS if kind.applies_to(study) for warning in kind.find(study)]
    return sorted(found, key=lambda warning: list(Severity).index(warning.severity))
