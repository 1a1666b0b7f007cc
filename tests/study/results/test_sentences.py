"""How a record becomes its sentence, where that depends on its fields."""

from dataclasses import replace

import pytest

from analysis.performance.selection import Grounds
from study.results.findings.disagreement import CasesFinding
from study.results.findings.fairness import FairnessFinding, Gap
from study.results.findings.features import FeaturesFinding
from study.results.findings.scores import AccuracyFinding, ScoreOnRows, YardstickScore
from study.results.findings.trials import CostsFinding, NamedTrial, SearchFinding
from study.results.topics.base import Reason
from study.results.topics.explanations.verdicts import FeatureSet
from study.results.topics.trials import Leader
from study.storage.format_1_recommendation import Format1Grounds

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
    confirmed_interval=None,
    test=None,
    unseen=None,
)
OF_SEARCH = (
    "The recommended model (trial 0) has an estimated balanced accuracy of 0.880 (95% interval 0.800 to 0.950), "
    "corrected for the search."
)
DIVERSE = NamedTrial(3, "PanVAE", prototypes_per_class=4, score=0.92, diversity=0.5)
SIMPLEST = SearchFinding(
    objectives=("accuracy", "diversity"),
    n_trials=9,
    n_close=4,
    n_on_front=2,
    epsilon=0.02,
    study_epsilon=0.02,
    recommended=NamedTrial(7, "GMLVQ", prototypes_per_class=1, score=0.91, diversity=0.1),
    grounds=Grounds.SIMPLEST,
    outdone_by=None,
    most_diverse=None,
)
ADVICE = "Use GMLVQ with 1 prototype a class (trial 7)."
WHY = "Of 9 trials, 4 came within 0.020 of the best accuracy, and none of those is simpler."
OF_DIVERSE = "in the search its diversity was 0.50 against 0.10, and its accuracy 0.920 against 0.910."
NOTHING_SHOWN = dict.fromkeys(["matter", "depend_on_model", "always", "sometimes", "adds_to_others"], ())
VERDICTS = FeaturesFinding(
    withheld=None,
    matter=(FeatureSet(("a", "b"), 0.6, 0.5, 0.7), FeatureSet(("c",))),
    depend_on_model=(FeatureSet(("d",), 0.2, 0.1, 0.3),),
    always=("a", "c"),
    sometimes=("d",),
    never=("b", "e", "f"),
    candidates=("a", "c", "d", "e"),
    adds_to_others=("c",),
    detectable_shift=0.9,
    nonlinear_families=(),
    n_people=200,
    are_groups=False,
    n_classes=2,
    n_solutions=20,
    n_trials=4,
    n_close_trials=5,
)

CASE_MIX = Gap("sex", "accuracy", "f", "m", -0.2, -0.3, -0.1, 0.7, 0.9, None, "ill", -0.18, False)
FALSE_ALARMS = Gap("sex", "false_positive_rate", "f", "m", 0.2, 0.05, 0.32, 0.3, 0.1, "well", "ill", None, True)


@pytest.mark.parametrize(
    ("record", "sentence"),
    [
        (IN_SEARCH, OF_SEARCH),
        (
            replace(IN_SEARCH, n_trials=9, confirmed=0.87, confirmed_interval=(0.8, 0.9)),
            f"{OF_SEARCH} On fresh splits of the same rows it scores 0.870 (0.800 to 0.900). "
            "The best of 9 trials reached 0.900, which includes the luck of being best.",
        ),
        (
            replace(IN_SEARCH, yardsticks=(YardstickScore("a", 0.5, (0.4, 0.6)), YardstickScore("b", 0.7, None))),
            f"{OF_SEARCH} Yardsticks on the search's splits: a 0.500 (0.400 to 0.600), b 0.700.",
        ),
        (
            replace(IN_SEARCH, test=ScoreOnRows(0.86, 1200, (0.8, 0.9)), unseen=ScoreOnRows(0.85, 900, (0.7, 0.9))),
            f"{OF_SEARCH} Refitted on all rows, it scores 0.860 (0.800 to 0.900) on the 1,200 test rows, "
            "and 0.850 (0.700 to 0.900) on the 900 that are not in the study.",
        ),
        (
            replace(IN_SEARCH, test=ScoreOnRows(0.86, 50, None)),
            f"{OF_SEARCH} Refitted on all rows, it scores 0.860 on the 50 test rows. "
            "That has no interval, since some test rows do not name their group.",
        ),
        (replace(SIMPLEST, most_diverse=SIMPLEST.recommended), f"{ADVICE} {WHY}"),
        (
            replace(SIMPLEST, most_diverse=DIVERSE),
            f"{ADVICE} {WHY} The most diverse close trial on the front is trial 3 (PanVAE with 4 prototypes a class): "
            f"{OF_DIVERSE}",
        ),
        (
            replace(SIMPLEST, most_diverse=DIVERSE, outdone_by=DIVERSE),
            f"{ADVICE} {WHY} Trial 3 (PanVAE with 4 prototypes a class) did as well or better in accuracy and "
            "diversity, but it is less simple, and its lead in accuracy (0.010) is within that margin. "
            f"The most diverse close trial on the front is trial 3: {OF_DIVERSE}",
        ),
        (
            replace(SIMPLEST, n_close=1, grounds=Grounds.ONLY_CLOSE),
            f"{ADVICE} Of 9 trials it has the best accuracy, and no other came within 0.020.",
        ),
        (
            replace(SIMPLEST, epsilon=0.1, outdone_by=DIVERSE),
            f"{ADVICE} It was recommended as the simplest close-to-optimum trial, at the study's own margin of 0.020. "
            "Of 9 trials, 4 came within 0.100 of the best accuracy.",
        ),
        (
            replace(SIMPLEST, grounds=Format1Grounds.STABLEST_CIP),
            f"{ADVICE} It was recommended as the close-to-optimum trial with the stablest informative CIP. "
            "Of 9 trials, 4 came within 0.020 of the best accuracy.",
        ),
        (
            CostsFinding(
                "accuracy", Leader(1, "pfi_stability", 0.7, 0.7, 0.0), Leader(2, "fairness_gap", 0.1, 0.2, 0.03)
            ),
            "The stablest trial (1, PFI stability 0.700) had the best accuracy of the search. "
            "The fairest trial (2, fairness gap 0.100) was 0.030 under the best accuracy of the search. "
            "Such differences are not tested, and may not hold on other rows.",
        ),
        (
            VERDICTS,
            "What matters to the models: the cluster (a, b), c. Scrambling the cluster (a, b) removes 60% of their "
            "separation of the classes (95% interval for these models: 50% to 70%); the largest of many estimates "
            "tends to be somewhat too high. It depends on the model for d. "
            "Shown to add to any weighted sum of the other features: c. "
            "Taken singly, 3 of the 6 features were not shown to matter. "
            "With 200 rows, a feature unrelated to the others would usually be found if the classes differed in it by "
            "0.9 standard deviations; weaker ones can be missed. This rests on 4 of the 5 close-to-optimum trials.",
        ),
        (
            replace(VERDICTS, **NOTHING_SHOWN, never=("a", "c", "d", "e") * 20, detectable_shift=None, n_trials=5),
            "No single feature was shown to matter. A list in which 10% may be false finds has 4 features: those with "
            "a q_value up to 0.1.",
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
            FairnessFinding(3, 1, examples=(CASE_MIX,), n_test_rows=50),
            "On the study's own rows, the model was not shown to treat people of the same class differently by group, "
            "but it still may. A gap in accuracy may be only case mix: by sex, it is right for 90.0% in group 'm' and "
            "70.0% in 'f' (20.0 points apart, adjusted 95% interval 10.0 to 30.0), but the groups' shares of the "
            "classes alone would give 18.0 points. On the 50 test rows, no gap beyond case mix was shown.",
        ),
        (
            FairnessFinding(3, 1, unequal_by=("sex",), examples=(FALSE_ALARMS,)),
            "The model treats people of the same class differently by sex. By sex, it wrongly predicts 'ill' for 30.0% "
            "of class 'well' in group 'f' and 10.0% in 'm' (20.0 points apart, adjusted 95% interval 5.0 to 32.0).",
        ),
    ],
    ids=lambda value: getattr(value, "code", ""),
)
def test_a_sentence_has_the_figures_of_its_record(record, sentence):
    assert record.sentence == sentence
