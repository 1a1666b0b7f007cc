"""A whole study of an assay as a laboratory delivers it: from the files to the methods text and to predictions."""

import numpy as np
import pandas as pd
import pytest

import study
from study import predict
from study.reporting.paper.methods_text import methods
from study.storage.folder import StudyFolder
from tests.helpers.studies import FIXED, resume, run_here
from tests.study.reporting.views import view_of

pytestmark = pytest.mark.slow

N_SAMPLES = 60
NAMES = [f"S{number}" for number in range(N_SAMPLES)]
IS_ILL = np.arange(N_SAMPLES) % 2 == 1
STEPS = {"max_gaps": 0.3, "normalise": "quotient", "impute": "neighbours", "scale": "pareto"}


def measurements():
    """The ill have three times the m0, in urine that is three times as dilute. So only the others seem to differ."""
    rng = np.random.default_rng(0)
    values = rng.lognormal(3, 0.2, (N_SAMPLES, 9))
    values[IS_ILL, 0] *= 3
    values[IS_ILL] /= 3
    frame = pd.DataFrame(values.round(2), NAMES).add_prefix("m")
    return frame.mask(rng.random(frame.shape) < [0, *[0.05] * 7, 0.8])


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("assay")
    measurements().fillna({"m1": -999}).T.to_csv(home / "matrix.csv")
    pd.DataFrame({"sample": NAMES, "y": np.where(IS_ILL, "ill", "well")}).to_csv(home / "samples.csv", index=False)
    files = {"data": home / "matrix.csv", "transpose": True, "samples": home / "samples.csv", "target": "y"}
    run_here(home / "s", **files, table={"missing": {"m1": -999}}, log="all", preprocess=STEPS, trials=1, space=FIXED)
    return home


def test_effects_and_profiles_find_the_feature_that_dilution_hid(home):
    results = study.load(home / "s")
    effects = results.effects.set_index("feature")
    assert "m8" not in effects.index
    assert effects["effect"].idxmax() == "m0"
    assert effects.loc["m0", "direction"] == "ill"
    assert results.profiles.groupby("feature")["value"].mean().idxmax() == "m0"


def test_the_methods_text_states_each_step(home):
    text = methods(view_of(home / "s"))
    for fact in ("In m1, cells marked -999", "over 30% missing", "quotient", "5 nearest training rows", "Pareto"):
        assert fact in text


def test_other_steps_are_another_study_and_the_same_go_on(home):
    assert len(resume(home / "s").trials) == 1
    fields = StudyFolder(home / "s").spec.model_dump(exclude={"out"})
    with pytest.raises(study.StudyError, match="its steps under preprocess differ"):
        run_here(home / "s", **fields | {"preprocess": {**STEPS, "scale": "standard"}})


def test_predict_reads_either_layout_with_the_studys_settings(home):
    model = study.load(home / "s").model()
    notes = []
    from_matrix = model.predict_table(home / "matrix.csv", on_note=notes.append)
    from_rows = model.predict_table(measurements().rename_axis("sample"), on_note=notes.append)
    pd.testing.assert_frame_equal(from_matrix.drop(columns="line"), from_rows.drop(columns="line"))
    assert ((from_rows["predicted"] == "ill") == IS_ILL).all()
    assert notes == []


def test_the_predict_command_takes_the_setting_that_its_error_prints(home, tmp_path, capsys):
    study.load(home / "s").model().save(tmp_path / "m.safetensors")
    new = measurements().head(4).astype(object)
    new.loc["S1", "m2"] = "<9"
    new.loc["S2", "m3"] = np.nan
    new.to_csv(tmp_path / "new.csv")
    command = [str(tmp_path / "m.safetensors"), "--data", str(tmp_path / "new.csv"), "--to", str(tmp_path / "p.csv")]
    with pytest.raises(SystemExit):
        predict.main(command)
    assert "--set table.limits=limit" in capsys.readouterr().err

    predict.main([*command, "--set", "table.limits=limit"])
    assert pd.read_csv(tmp_path / "p.csv")["predicted"].tolist() == ["well", "ill", "well", "ill"]
    assert "took the median" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        predict.main([*command, "--set", "folds=3"])
