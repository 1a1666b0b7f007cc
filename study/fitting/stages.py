"""The stages of a study."""

from collections.abc import Iterable

from analysis.performance.selection import Selection
from study.config.spec import Spec
from study.storage.keys import Batch, explain_key


def follow_up(spec: Spec, selection: Selection) -> list[Batch]:
    """The batches that a selection calls for."""
    explained = selection.to_explain(spec.explain_trials)
    judged = [trial for trial in selection.close[: spec.verdict_trials] if trial not in explained]
    return after_search(spec, selection.recommended, explained, judged)


def after_search(spec: Spec, chosen: int, explained: Iterable[int], judged: Iterable[int]) -> list[Batch]:
    """The longest come first. The `judged` trials get PFI alone."""
    key = explain_key(spec)
    return [
        Batch("confirm", chosen, key),
        *([Batch("reseed", chosen, key)] if spec.verdict_trials else []),
        *(Batch("explain", trial, key) for trial in explained),
        *([Batch("yardsticks", 0)] if spec.yardsticks else []),
        *(Batch("shuffle", chosen, key, number) for number in range(spec.shuffles)),
        *(Batch("pfi", trial, key) for trial in judged),
        Batch("refit", chosen),
    ]
