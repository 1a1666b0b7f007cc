"""The four answers, in the order in which users read them."""

from study.results.answers import diversity, features, model, people
from study.results.answers.base import Answer
from study.results.findings.registry import findings_of
from study.results.snapshot import Snapshot

ANSWERS = (model.answer, features.answer, diversity.answer, people.answer)
# The codes of those that the answers draw on. The others take time, and a dashboard would wait for them.
FINDINGS = (
    *("accuracy", "performance", "search"),
    *("features", "effects", "reproducibility", "maps"),
    *("diversity", "fairness", "cases"),
)


def answers_of(study: Snapshot) -> list[Answer]:
    """There are none until a trial is complete."""
    findings = findings_of(study, FINDINGS)
    return [answer(study, findings) for answer in ANSWERS] if findings else []
