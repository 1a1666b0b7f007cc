import numpy as np
import pytest

import study
from tests.helpers.studies import FIXED, planted, run_here


@pytest.mark.slow
def test_a_study_finds_the_group_that_its_model_fails(tmp_path):
    frame = planted(3, 2, 400).assign(
        sex=np.repeat(["f", "m"], 200), age=np.random.default_rng(0).integers(20, 80, 400)
    )
    frame.loc[:199, ["x0", "x1", "x2"]] = 1 + np.random.default_rng(1).normal(
        size=(200, 3)
    )  # they tell nothing about these rows
    fields = {"data": frame, "target": "y", "sensitive": ["sex", "age"], "bands": {"age": [22, 50]}, "search": "grid"}
    fields |= {"space": {**FIXED, "logdet_weight": [0.03, 1]}, "objectives": ["accuracy", "fairness_gap"], "epsilon": 1}
    compare = [{"sex": "m", "age": "50 or more"}, {"sex": "f"}]
    results = run_here(tmp_path, compare=compare, **fields)
    held = results.predictions.assign(correct=lambda table: table["label"] == table["predicted"]).join(frame, on="row")

    confirmed = held.query("purpose == 'confirm'")
    by_sex = results.fairness.query("attribute == 'sex'")
    assert by_sex["accuracy"].tolist() == pytest.approx(confirmed.groupby("sex")["correct"].mean().tolist())
    assert by_sex["base_rate"].tolist() == [0.5, 0.5]
    gaps = results.gaps.query("measure == 'accuracy'").set_index("attribute")
    assert gaps.loc[["sex", "age"], "verdict"].tolist() == ["detected", "not detected"]
    named = confirmed.query("sex == 'm' and age >= 50")["correct"].mean() - by_sex["accuracy"].iloc[0]
    assert results.summary["fairness"]["compared"][0]["difference"] == pytest.approx(named)
    assert f"{named:+.3f}" in results.summary["findings"]["fairness"]

    searched = held.query("purpose == 'search'").groupby(["trial", "sex"])["correct"].mean().unstack()
    by_trial = (searched["m"] - searched["f"]).tolist()
    assert results.trials["fairness_gap"].tolist() == pytest.approx(by_trial)
    assert gaps.loc["sex", ["close_low", "close_high"]].tolist() == pytest.approx(sorted(by_trial))
    fairest, accuracy = results.summary["fairest"], results.trials["accuracy"]
    assert fairest["trial"] == np.argmin(by_trial) == results.pareto["trial"].iloc[-1]
    assert fairest["cost"] == pytest.approx(accuracy.max() - accuracy[fairest["trial"]])
    assert any("Groups of under 30 people" in text and "'under 22'" in text for text in results.summary["warnings"])

    assert run_here(tmp_path, positive="0", **fields).summary["fairness"]["positive"] == "0"
    with pytest.raises(study.StudyError, match="share rows"):
        run_here(tmp_path, compare=[{"sex": "m"}, {"age": "50 or more"}], **fields)
    with pytest.raises(study.StudyError, match="sensitive columns differ"):
        run_here(tmp_path, **fields | {"bands": {"age": 40}})
