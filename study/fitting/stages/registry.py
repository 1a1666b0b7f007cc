"""Every stage, by name. A stage that is listed here is scheduled, stored, checked and resumed."""

from analysis.performance.selection import Selection
from study.config.spec import Spec
from study.fitting.stages import confirm, explain, halves, logistic, maps, refit, reseed, search, shuffle, yardsticks
from study.fitting.stages.base import Shortlist, Stage
from study.fitting.stages.clinical import bootstrap, covariates, learning_curve, panels, sites
from study.storage.keys import Batch
from study.storage.manifest import FORMAT_VERSION

# In the order in which their batches start: the longest first, so that no worker is left with one at the end.
_ALL: tuple[Stage, ...] = (
    search.Search(),
    confirm.Confirm(),
    maps.Maps(),
    reseed.Reseed(),
    explain.ShapleyValues(),
    yardsticks.Yardsticks(),
    covariates.Covariates(),
    sites.Sites(),
    panels.Panels(),
    learning_curve.FewerPeople(),
    shuffle.Shuffle(),
    halves.Halves(),
    bootstrap.Bootstrap(),
    explain.RelianceOnFeatures(),
    explain.Pfi(),
    logistic.Logistic(),
    refit.Refit(),
)
STAGES = {stage.name: stage for stage in _ALL}


def follow_up(spec: Spec, selection: Selection, format_version: int = FORMAT_VERSION) -> list[Batch]:
    """The batches that the search's selection calls for."""
    explained = selection.to_explain(spec.explain_trials)
    tested = selection.close[: spec.verdict_trials]
    if spec.verdict_trials and format_version > 1:
        tested += selection.best_of_families  # for the comparison of families
    judged = tuple(trial for trial in dict.fromkeys(tested) if trial not in explained)
    return batches_for(spec, Shortlist(selection.recommended, explained, judged, selection.to_map), format_version)


def batches_for(spec: Spec, shortlist: Shortlist, format_version: int = FORMAT_VERSION) -> list[Batch]:
    """The batches of every stage that a folder of that format has."""
    stages = [stage for stage in STAGES.values() if stage.since_format <= format_version <= stage.until_format]
    if spec.encoder is not None:
        stages = [stage for stage in stages if not stage.needs_features]
    return [batch for stage in stages for batch in stage.batches(spec, shortlist)]
