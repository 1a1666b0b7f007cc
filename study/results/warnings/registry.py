"""Every kind of warning. One that is listed here is in `Results.warnings` and in the summary."""

from study.results.snapshot import Snapshot
from study.results.statements import StudyWarning
from study.results.warnings import data, explanations, prototypes, run, scores, search_space

# In the order in which users read them.
WARNINGS: list[type[StudyWarning]] = [
    run.Unfinished,
    scores.ConfirmationDiverged,
    scores.NoBetterThanChance,
    scores.NoBetterThanMajority,
    scores.MissedClasses,
    data.AboutTheData,
    explanations.StabilityAtChance,
    explanations.MatrixNearIdentity,
    explanations.MatrixCollapsed,
    explanations.ManyCategories,
    explanations.TiedPfi,
    explanations.SmallFolds,
    explanations.FewExplainedImages,
    prototypes.NoCoverage,
    prototypes.NoArea,
    data.SmallGroups,
    search_space.BestAtEdge,
    run.FailedTrials,
    run.DivergedFits,
    run.DivergedShuffles,
    run.UnconvergedFits,
    run.OlderTrials,
    run.ChangedVersions,
]


def warnings_of(study: Snapshot) -> list[StudyWarning]:
    """All that the study deserves."""
    return [warning for kind in WARNINGS for warning in kind.find(study)]
