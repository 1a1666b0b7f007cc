"""Whom does the model serve worse, and on which rows do good models disagree?"""

from collections.abc import Mapping

from study.results.answers.base import Answer, among
from study.results.findings.disagreement import CasesFinding
from study.results.findings.fairness import FairnessFinding
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.wording import in_prose, joined

QUESTION = "Whom does it serve worse, and where do good models disagree?"
MAX_NAMED_COLUMNS = 3


def answer(study: Snapshot, findings: Mapping[str, Finding]) -> Answer:
    """Say whether a gap between groups was shown, and how many rows are disputed."""
    fairness = among(findings, FairnessFinding)
    cases = among(findings, CasesFinding)
    assert cases is not None
    text = f"{_gaps(study, fairness)} {_disputes(cases, study.folder.data.n_study_rows)}"

    if fairness is None:
        trust = "Models that were not tried may dispute more."
    elif fairness.unequal_by:
        trust = "The largest of many gaps tends to be overstated."
    else:
        trust = "A gap in a small group can be missed."
    return Answer("people", QUESTION, text, trust, () if fairness is None else (fairness.sentence,))


def _gaps(study: Snapshot, fairness: FairnessFinding | None) -> str:
    columns = study.folder.manifest.roles.sensitive
    if not columns:
        return "No groups of people, such as the sexes, were named to compare."
    if fairness is None:
        return "The groups of people have not been compared yet."
    if not fairness.n_tests:
        return "The groups of people are too small to compare."
    if fairness.unequal_by:
        clearest = fairness.examples[0]
        return f"It treats people of one class unequally. By {clearest.attribute}, {clearest.rates_in_words}."
    if fairness.on_test_rows is not None:
        return f"Among the test cases, it treats people differently by {fairness.on_test_rows.attribute}."
    named = in_prose(columns) if len(columns) <= MAX_NAMED_COLUMNS else joined(columns, MAX_NAMED_COLUMNS)
    return f"It was not shown to treat people of the same class differently by {named}."


def _disputes(cases: CasesFinding, n_rows: int) -> str:
    if cases.n_trials == 1 and not cases.n_disputed_rows:
        return "No other model scored well enough to disagree with it."
    if not cases.n_disputed_rows:
        return f"The {cases.n_trials} good models agree on every case."
    return f"On {cases.n_disputed_rows:,} of the {n_rows:,} cases, good models disagreed at least once."
