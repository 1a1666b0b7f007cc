"""The four answers, in the order in which users read them."""

from study.results.answers import diversity, features, model, people
from study.results.answers.base import Answer
from study.results.findings.registry import findings_of
from study.results.snapshot import Snapshot

ANSWERS = (model.answer, features.answer, diversity.answer, people.answer)


def answers_of(study: Snapshot) -> list[Answer]:
    """There are none until a trial is complete."""
    findings = findings_of(study)
    return [answer(study, findings) for answer in ANSWERS] if findings else []
