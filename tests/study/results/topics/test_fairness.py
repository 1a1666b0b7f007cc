"""A study whose features tell nothing about the women."""

import numpy as np
import pytest

import study
from study.results.warnings.data import SmallGroups
from tests.helpers.studies import FIXED, planted, run_here
from tests.study.results.helpers import run_small


def unfair_table():
    table = planted(3, 2, 400)
    table["sex"] = np.repeat(["f", "m"], 200)
    table["age"] = np.random.default_rng(0).integers(20, 80, 400)
    table.loc[:199, ["x0", "x1", "x2"]] = 1 + np.random.default_rng(1).normal(size=(200, 3))
    return table


@pytest.fixture(scope="module")
def unfair(tmp_path_factory):
    return run_here(
        tmp_path_factory.mktemp("unfair"),
        data=unfair_table(),
        target="y",
        sensitive=["sex", "age"],
        bands={"age": [22, 50]},
        compare=[{"sex": "m", "age": "50 or more"}, {"sex": "f"}],
        search="grid",
        space={**FIXED, "logdet_weight": [0.03, 1]},
        objectives=["accuracy", "fairness_gap"],
        epsilon=1,
        verdict_trials=0,
    )


def held_out(results, purpose):
    """A stage's predictions, with whether each is correct and the columns of its row."""
    predictions = results.predictions.query("purpose == @purpose")
    predictions["correct"] = predictions["label"] == predictions["predicted"]
    return predictions.join(unfair_table(), on="row")


def gaps_by_trial(results):
    accuracy = held_out(results, "search").groupby(["trial", "sex"])["correct"].mean().unstack()
    return (accuracy["m"] - accuracy["f"]).tolist()


def test_a_groups_accuracy_is_that_of_its_confirmed_predictions(unfair):
    expected = held_out(unfair, "confirm").groupby("sex")["correct"].mean()
    assert unfair.fairness.query("attribute == 'sex'")["accuracy"].tolist() == pytest.approx(expected.tolist())


def test_the_base_rate_is_the_share_of_the_positive_class(unfair):
    assert unfair.fairness.query("attribute == 'sex'")["base_rate"].tolist() == [0.5, 0.5]


def test_the_gap_is_detected_by_sex_and_not_by_age(unfair):
    verdicts = unfair.gaps.query("measure == 'accuracy'").set_index("attribute")["verdict"]
    assert verdicts[["sex", "age"]].tolist() == ["detected", "not detected"]


def test_the_finding_names_the_group_that_is_served_worse(unfair):
    finding = unfair.findings["fairness"]
    example = finding.examples[0]
    assert finding.unequal_by[0] == "sex" and "age" not in finding.unequal_by
    assert (example.attribute, example.group, example.other) == ("sex", "f", "m")
    assert (example.rate, example.label) in {("true_positive_rate", "1"), ("false_positive_rate", "0")}
    assert example.low * example.high > 0


def test_every_table_names_the_positive_class(unfair):
    for table in (unfair.fairness, unfair.gaps, unfair.group_pairs, unfair.group_rates):
        assert set(table["positive"]) == {"1"}


def test_without_test_rows_there_are_no_gaps_on_them(unfair):
    assert unfair.test_gaps.empty
    assert unfair.summary["fairness"]["test"] is None


def test_the_compared_groups_get_their_signed_difference(unfair):
    confirmed = held_out(unfair, "confirm")
    older_men = confirmed.query("sex == 'm' and age >= 50")["correct"].mean()
    women = confirmed.query("sex == 'f'")["correct"].mean()
    assert unfair.findings["fairness"].compared.difference == pytest.approx(older_men - women)


def test_each_trial_has_the_gap_of_its_search(unfair):
    assert unfair.trials["fairness_gap"].tolist() == pytest.approx(gaps_by_trial(unfair))


def test_a_gap_has_its_range_over_the_close_trials(unfair):
    gap = unfair.gaps.query("attribute == 'sex' and measure == 'accuracy'").iloc[0]
    assert [gap["close_low"], gap["close_high"]] == pytest.approx(sorted(gaps_by_trial(unfair)))


def test_the_fairest_trial_has_the_smallest_gap_and_ends_the_front(unfair):
    fairest = unfair.findings["costs"].fairest
    accuracy = unfair.trials["accuracy"]
    assert fairest.trial == np.argmin(gaps_by_trial(unfair)) == unfair.pareto["trial"].iloc[-1]
    assert fairest.cost == pytest.approx(accuracy.max() - accuracy[fairest.trial])


def test_a_narrow_band_is_a_small_group(unfair):
    [warning] = [warning for warning in unfair.warnings if isinstance(warning, SmallGroups)]
    assert warning.groups[0] == "under 22"


def test_a_finished_study_takes_another_positive_class(small_copy, small):
    assert small.summary["fairness"]["positive"] == "1"
    assert run_small(small_copy, positive="0").summary["fairness"]["positive"] == "0"


def test_compared_groups_that_share_rows_are_refused(tmp_path):
    with pytest.raises(study.StudyError, match="share rows"):
        run_small(tmp_path, compare=[{"sex": "m"}, {"sex": "m"}])


def test_a_study_cannot_go_on_with_other_bands(tmp_path):
    fields = {"data": unfair_table(), "target": "y", "sensitive": "age", "stop_after": 0}
    run_here(tmp_path, bands={"age": 50}, **fields)
    with pytest.raises(study.StudyError, match="sensitive columns differ"):
        run_here(tmp_path, bands={"age": 40}, **fields)
