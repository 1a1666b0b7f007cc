"""Which model should I use, and how good is it really?"""

import math
from collections.abc import Iterator, Mapping

from analysis.performance.selection import Grounds
from study.metrics.registry import label_of
from study.metrics.scores import ACCURACY, BALANCED_ACCURACY
from study.results.answers.base import Answer, among, percent, percent_range
from study.results.findings.performance import PerformanceFinding
from study.results.findings.scores import AccuracyFinding, Interval
from study.results.findings.trials import SearchFinding, named_trial
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.scores import Scores
from study.storage.trial_scores import ACCURACIES
from study.wording import counted

QUESTION = "Which model should I use, and how good is it?"
NOTABLE_SHORTFALL = 0.1  # of one class's recall under the score


def answer(study: Snapshot, findings: Mapping[str, Finding]) -> Answer:
    """Name the recommended model, with its corrected score."""
    search = among(findings, SearchFinding)
    accuracy = among(findings, AccuracyFinding)
    performance = among(findings, PerformanceFinding)
    assert search is not None and accuracy is not None

    text = f"{_advice(study, search)} {_how_good(accuracy)}{_neglected_class(accuracy, performance)}."
    is_logistic_itself = study.trials[search.recommended.trial].model == "logistic"
    comparison = [] if is_logistic_itself else list(_against_logistic(performance))
    trust = " ".join([*_at_another_margin(search), *comparison, _on_test_rows(accuracy)])
    details = (*_recalls(performance), *_logistic_figures(performance), *_yardsticks(accuracy), *_given_up(search))
    return Answer("model", QUESTION, text, trust, details)


def _advice(study: Snapshot, search: SearchFinding) -> str:
    chosen = search.recommended
    model = chosen.family
    if chosen.prototypes_per_class == 1:
        model += " with one prototype (typical case) per class"
    elif chosen.prototypes_per_class is not None:
        model += f" with {chosen.prototypes_per_class} prototypes (typical cases) per class"

    if study.topic(Scores).beats_chance is False:
        return f"Use none: no model was shown to beat guessing. The search chose trial {chosen.trial}, {model}."
    opening = "Use" if study.finished else "So far, the choice is"
    return f"{opening} {model}: trial {chosen.trial}, {_why(study, search)}."


def _why(study: Snapshot, search: SearchFinding) -> str:
    if search.n_trials == 1:
        return "the only one that was tried to the end" if len(study.trials) > 1 else "the only one that was tried"
    if search.grounds is Grounds.ONLY_CLOSE:
        return f"the best of {search.n_trials}"
    # The choice was made at the study's own ε, whichever one is being looked at.
    at_own_epsilon = study if search.epsilon == search.study_epsilon else study.at(search.study_epsilon)
    close = at_own_epsilon.close
    rivals = f"{len(close)} that scored about alike"
    # Simplicity goes by the family and the number of prototypes, so it may have had nothing to go by.
    sizes = {named_trial(study, trial).model for trial in close}
    if search.grounds is Grounds.SIMPLEST and len(sizes) > 1:
        return f"the simplest of {rivals}"
    if search.grounds is Grounds.REPRODUCIBLE_MAPS:
        return f"chosen for its steady heat maps among {rivals}"
    return f"one of {rivals}"


def _at_another_margin(search: SearchFinding) -> Iterator[str]:
    if search.epsilon != search.study_epsilon:
        outside = "" if search.recommended_is_close else ", and is not within it"
        yield (
            f"It was chosen at the study's own margin of {search.study_epsilon:.3f}, not at the {search.epsilon:.3f} "
            f"that is used here{outside}."
        )


def _how_good(accuracy: AccuracyFinding) -> str:
    value = _spelled(accuracy.score, accuracy.corrected)
    interval = _interval(accuracy.score, (accuracy.corrected_low, accuracy.corrected_high))
    if accuracy.score == ACCURACY.name:
        return f"Expect it to get {value} of new cases right{interval}"
    if accuracy.score == BALANCED_ACCURACY.name:
        return f"Averaged over the classes, expect it to get {value} of new cases right{interval}"
    return f"On new cases, expect its {label_of(accuracy.score)} to be {value}{interval}"


def _neglected_class(accuracy: AccuracyFinding, performance: PerformanceFinding | None) -> str:
    """A good score can hide a class that is seldom recognised."""
    if performance is None or accuracy.score not in ACCURACIES:
        return ""
    recalls = [recall.value for recall in performance.fresh.recalls]
    lowest, name = min(zip(recalls, performance.classes, strict=True))
    if lowest > accuracy.corrected - NOTABLE_SHORTFALL:
        return ""
    return f", but only about {percent(lowest)} of {name!r}"


def _spelled(score: str, value: float) -> str:
    return percent(value) if score in ACCURACIES else f"{value:.2f}"


def _interval(score: str, interval: Interval) -> str:
    if interval is None:
        return ""
    low, high = interval
    ends = percent_range(low, high) if score in ACCURACIES else f"{low:.2f} to {high:.2f}"
    return f" (95% interval {ends})"


def _against_logistic(performance: PerformanceFinding | None) -> Iterator[str]:
    """The two are compared by AUC, which is about ranking, and not by the score that the answer has just given."""
    difference = None if performance is None else performance.fresh.auc_over_logistic
    if difference is None or math.isnan(difference.value + difference.low):
        return
    if difference.low > 0:
        yield "It ranks cases better than plain logistic regression."
    elif difference.high < 0:
        yield "Plain logistic regression ranks cases better."
    else:
        yield "It was not shown to rank cases better than plain logistic regression."


def _on_test_rows(accuracy: AccuracyFinding) -> str:
    test = accuracy.unseen or accuracy.test
    if test is None:
        return "No outside data have tested it."
    figures = _spelled(accuracy.score, test.value) + _interval(accuracy.score, test.interval)
    return f"On {test.n_rows:,} test cases it reached {figures}."


def _given_up(search: SearchFinding) -> Iterator[str]:
    if search.n_stopped:
        yield f"The search gave up {counted(search.n_stopped, 'more trial')} early. Those may have been as good."


def _recalls(performance: PerformanceFinding | None) -> Iterator[str]:
    if performance is not None:
        yield performance.recalls_in_words


def _logistic_figures(performance: PerformanceFinding | None) -> Iterator[str]:
    fresh = None if performance is None else performance.fresh
    if fresh is None or fresh.logistic_auc is None or fresh.auc_over_logistic is None:
        return
    difference = fresh.auc_over_logistic
    if not math.isnan(difference.value + difference.low):
        yield (
            f"Its AUC is {fresh.auc.value:.3f}, and that of logistic regression {fresh.logistic_auc.value:.3f} "
            f"(difference {difference.value:+z.3f}, 95% interval {difference.low:+z.3f} to {difference.high:+z.3f})."
        )


def _yardsticks(accuracy: AccuracyFinding) -> Iterator[str]:
    for yardstick in accuracy.yardsticks:
        if yardstick.name == "majority class":
            yield f"Always naming the largest class would score {_spelled(accuracy.score, yardstick.value)}."
