"""Every stage, by name. A stage that is listed here is scheduled, stored, checked and resumed."""

from analysis.performance.selection import Selection
from study.config.spec import Spec
from study.fitting.stages import confirm, explain, refit, reseed, search, shuffle, yardsticks
from study.fitting.stages.base import Shortlist, Stage
from study.storage.keys import Batch

# In the order in which their batches start: the longest first, so that no worker is left with one at the end.
_ALL: tuple[Stage, ...] = (
    search.Search(),
    confirm.Confirm(),
    reseed.Reseed(),
    explain.ShapleyAndPfi(),
    yardsticks.Yardsticks(),
    shuffle.Shuffle(),
    explain.Pfi(),
    refit.Refit(),
)
STAGES = {stage.name: stage for stage in _ALL}


def follow_up(spec: Spec, selection: Selection) -> list[Batch]:
    """The batches that the search's selection calls for."""
    explained = selection.to_explain(spec.explain_trials)
    judged = tuple(trial for trial in selection.close[: spec.verdict_trials] if trial not in explained)
    return batches_for(spec, Shortlist(selection.recommended, explained, judged))


def batches_for(spec: Spec, shortlist: Shortlist) -> list[Batch]:
    """The batches of every stage."""
    return [batch for stage in STAGES.values() for batch in stage.batches(spec, shortlist)]
