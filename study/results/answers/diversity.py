"""Which settings trade accuracy against prototype diversity?"""

from collections.abc import Iterator, Mapping

from analysis.performance.diversity_cost import MIN_GAIN, CostVerdict
from study.metrics.registry import label_of
from study.results.answers.base import Answer, among, percent
from study.results.findings.diversity import DiversityFinding
from study.results.findings.trials import SearchFinding, named_trial
from study.results.json_values import defined
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.scores import Scores
from study.results.topics.trials import trial_text

QUESTION = "Do more varied prototypes cost accuracy?"
NO_SUBTYPES = "That is no evidence of subtypes."
WHY_NO_SUBTYPES = "More prototypes span more of a class by themselves, even if it has no subtypes."
VERDICTS = {
    CostVerdict.NEARLY_FREE: "at little or no cost",
    CostVerdict.COSTS: "at some cost",
    CostVerdict.UNKNOWN: "at a cost that is unclear",
}


def answer(study: Snapshot, findings: Mapping[str, Finding]) -> Answer:
    """Say what the most diverse of the good trials costs, or why that cannot be said."""
    search = among(findings, SearchFinding)
    assert search is not None
    diversities = {trial: defined(study.rows[trial]["diversity"]) for trial in study.complete}
    measured = {trial: diversity for trial, diversity in diversities.items() if diversity is not None}
    if not measured:
        return Answer("diversity", QUESTION, "These models have no prototypes, so there is nothing to trade.", "")

    found = among(findings, DiversityFinding)
    most_diverse = max(measured, key=measured.__getitem__)
    if found is not None:
        trial = found.tradeoff.trial
        settings = trial_text(study.trials[trial], study.folder.manifest)
        details = (settings, *_far_end(study, most_diverse, trial), *_why_none(search), WHY_NO_SUBTYPES)
        return Answer("diversity", QUESTION, _tradeoff(study, found), NO_SUBTYPES, details)

    trust = ""
    withheld = study.topic(Scores).why_no_claims
    if withheld is not None:
        text = f"That cannot be said: {withheld}."
    elif search.recommended.diversity is None:
        text = "The chosen model has no prototypes to compare others with."
    else:
        text = (
            f"The chosen model's prototypes span {percent(search.recommended.diversity)} of each class, on average. "
            "No model that scored about as well was found to span clearly more."
        )
        trust = "A longer search may find one."
    details = (*_far_end(study, most_diverse, search.recommended.trial), *_why_none(search))
    return Answer("diversity", QUESTION, text, trust, details)


def _why_none(search: SearchFinding) -> Iterator[str]:
    if search.recommended.diversity is not None and percent(search.recommended.diversity) == "0%":
        yield "The chosen model's prototypes are too few, or lie too far from the data, to span an area."


def _tradeoff(study: Snapshot, found: DiversityFinding) -> str:
    tradeoff = found.tradeoff
    change = f"{-100 * tradeoff.cost:+z.1f} points"
    interval = f"95% interval {-100 * tradeoff.high:+z.1f} to {-100 * tradeoff.low:+z.1f}"
    return (
        f"Trial {tradeoff.trial}, {named_trial(study, tradeoff.trial).model}, spans more of each class "
        f"({percent(tradeoff.diversity)} against {percent(tradeoff.diversity_of_recommended)}) "
        f"{VERDICTS[tradeoff.verdict]}: {label_of(found.score)} {change} ({interval})."
    )


def _far_end(study: Snapshot, most_diverse: int, named_already: int) -> Iterator[str]:
    assert study.selection is not None
    far = named_trial(study, most_diverse)
    if (far.diversity or 0) - (named_trial(study, named_already).diversity or 0) < MIN_GAIN:
        return
    chosen = named_trial(study, study.selection.recommended)
    yield (
        f"The most diverse of all is trial {far.trial}, {far.model}: diversity {far.diversity:.2f}, and "
        f"{label_of(study.score)} {far.score:.3f} against the chosen model's {chosen.score:.3f}. That difference is "
        "not tested."
    )
