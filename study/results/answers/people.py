"""Whom does the model serve worse, and on which rows do good models disagree?"""

from collections.abc import Mapping, Sequence

from analysis.fairness.gaps import INESTIMABLE
from study.results.answers.base import Answer, among
from study.results.findings.disagreement import CasesFinding
from study.results.findings.fairness import FairnessFinding
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.fairness import Fairness
from study.wording import in_prose, joined

QUESTION = "Whom does it serve worse, and where do good models disagree?"
MAX_NAMED_COLUMNS = 3


def answer(study: Snapshot, findings: Mapping[str, Finding]) -> Answer:
    """Say whether a gap between groups was shown, and how many rows are disputed."""
    fairness = among(findings, FairnessFinding)
    cases = among(findings, CasesFinding)
    assert cases is not None
    text = f"{_gaps(study, fairness)} {_disputes(cases, study.folder.data.n_study_rows)}"

    details = () if fairness is None else (fairness.sentence,)
    return Answer("people", QUESTION, text, _trust(fairness), details)


def _gaps(study: Snapshot, fairness: FairnessFinding | None) -> str:
    columns = study.folder.manifest.roles.sensitive
    if not columns:
        return "No groups of people, such as the sexes, were named to compare."
    if fairness is None:
        return "The groups of people have not been compared yet."
    if not fairness.n_tests:
        return "The groups of people are too small to compare."
    if fairness.unequal_by:
        # Columns come before their intersections, which have room only if no column alone shows a gap.
        attributes = [name for name in fairness.unequal_by if name in columns] or fairness.unequal_by
        clearest = fairness.examples[0]
        return (
            f"It treats people of the same class differently by {_listed(attributes)}. "
            f"By {clearest.attribute}, {clearest.rates_in_words}."
        )
    if fairness.on_test_rows is not None:
        return f"Among the test cases, it treats people differently by {fairness.on_test_rows.attribute}."
    gaps = study.topic(Fairness).gaps
    tested = set(gaps.loc[gaps["verdict"] != INESTIMABLE, "attribute"])
    names = [name for name in columns if name in tested] or sorted(tested)
    return f"It was not shown to treat people of the same class differently by {_listed(names)}."


def _listed(names: Sequence[str]) -> str:
    return in_prose(names) if len(names) <= MAX_NAMED_COLUMNS else joined(names, MAX_NAMED_COLUMNS)


def _trust(fairness: FairnessFinding | None) -> str:
    if fairness is None:
        return "Models that were not tried may dispute more."
    if not fairness.unequal_by:
        return "A gap in a small group can be missed."
    pair = fairness.examples[0]
    if pair.low <= 0 <= pair.high:
        return "Which groups differ is not shown: that pair alone could be chance."
    return "The largest of many gaps tends to be overstated."


def _disputes(cases: CasesFinding, n_rows: int) -> str:
    if cases.n_trials == 1 and not cases.n_disputed_rows:
        return "No other model scored well enough to disagree with it."
    if not cases.n_disputed_rows:
        return "The good models agree with it on every case."
    return f"On {cases.n_disputed_rows:,} of the {n_rows:,} cases, a good model disagreed with it."
