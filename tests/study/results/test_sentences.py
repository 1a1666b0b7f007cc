"""How a record becomes its sentence, where that depends on its fields."""

from dataclasses import replace

import pytest

from analysis.performance.selection import Grounds
from study.results.findings.disagreement import CasesFinding
from study.results.findings.fairness import FairnessFinding, GroupDifference
from study.results.findings.features import FeaturesFinding
from study.results.findings.scores import AccuracyFinding, ScoreOnRows, YardstickScore
from study.results.findings.trials import CostsFinding, SearchFinding
from study.results.topics.base import Reason
from study.results.topics.trials import Leader
from study.results.topics.verdicts import FeatureSet

IN_SEARCH = AccuracyFinding(
    score="balanced_accuracy",
    n_trials=1,
    best=0.9,
    corrected=0.88,
    corrected_low=0.8,
    corrected_high=0.95,
    yardsticks=(),
    recommended_trial=0,
    confirmed=None,
    test=None,
    unseen=None,
)
OF_SEARCH = (
    "The best of 1 trial has a cross-validated balanced accuracy of 0.900, or 0.880 once corrected for the search "
    "(95% interval 0.800 to 0.950)."
)
VERDICTS = FeaturesFinding(
    withheld=None,
    always_important=(FeatureSet(("a", "b"), pfi=2.0), FeatureSet(("c",), pfi=1.0)),
    always=("c",),
    sometimes=("a", "b"),
    never=("d", "e", "f"),
    n_solutions=20,
    n_trials=4,
    n_close_trials=5,
)


@pytest.mark.parametrize(
    ("record", "sentence"),
    [
        (IN_SEARCH, OF_SEARCH),
        (
            replace(IN_SEARCH, yardsticks=(YardstickScore("majority class", 0.5),), confirmed=0.87),
            f"{OF_SEARCH} On the same splits: majority class 0.500. "
            "The recommended trial (0) has 0.870 on fresh splits.",
        ),
        (
            replace(IN_SEARCH, test=ScoreOnRows(0.86, 1200), unseen=ScoreOnRows(0.85, 900)),
            f"{OF_SEARCH} Refitted on all rows, it scores 0.860 on the 1,200 test rows, "
            "and 0.850 on the 900 that are not in the study.",
        ),
        (
            SearchFinding(("accuracy", "diversity"), 9, 4, 2, 0.02, 7, 0.91, Grounds.NO_CIP),
            "Of 9 trials, 4 came within 0.020 of the best accuracy, and 2 made the front of accuracy and diversity. "
            "Trial 7 (accuracy 0.910) was recommended as the most diverse close-to-optimum trial, "
            "since none has a CIP.",
        ),
        (
            CostsFinding(
                "accuracy", Leader(1, "pfi_stability", 0.7, 0.7, 0.0), Leader(2, "fairness_gap", 0.1, 0.2, 0.03)
            ),
            "The stablest trial (1, PFI stability 0.700) costs no accuracy against the best. "
            "The fairest trial (2, fairness gap 0.100) costs 0.030 in accuracy against the best.",
        ),
        (
            VERDICTS,
            "Always important: the cluster (a, b), c. Taken singly, of 6 features 1 matter always, 2 in some "
            "solutions and 3 never, across 20 solutions from 4 of the 5 close-to-optimum trials.",
        ),
        (
            replace(VERDICTS, withheld=Reason.NO_SIGNAL),
            "No feature gets a verdict: the model is not shown to beat chance.",
        ),
        (
            CasesFinding(n_trials=1, n_disputed_rows=0, ambiguity=0.0, discrepancy=0.0),
            "No other trial is close to optimum, so there is no model to disagree with the recommended one.",
        ),
        (
            FairnessFinding(n_tests=3, n_detected=0, examples=(), compared=None),
            "No gap was detected in 3 tests, which does not show that there is none.",
        ),
        (
            FairnessFinding(3, 1, (GroupDifference("sex", "accuracy", "f", "m", -0.2, -0.3, -0.1),), None),
            "A gap was detected in 1 of 3 tests. By sex, the accuracy of f minus that of m is -0.200 "
            "(95% interval -0.300 to -0.100).",
        ),
    ],
    ids=lambda value: getattr(value, "code", ""),
)
def test_a_sentence_has_the_figures_of_its_record(record, sentence):
    assert record.sentence == sentence
