"""The column `flag` of predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import study
from study.results.flags import FAR_FROM_PROTOTYPES, FAR_OUTSIDE, MOSTLY_MISSING
from tests.helpers.studies import FIXED, patients, planted, run_here

RELEASED = Path(__file__).parents[2] / "released" / "format-1"
NEW = patients(30, seed=1)


@pytest.fixture(scope="module", params=["from the folder", "saved"])
def model(request, finished, tmp_path_factory):
    model = study.load(finished).model()
    if request.param == "from the folder":
        return model
    path = tmp_path_factory.mktemp("saved") / "model.safetensors"
    model.save(path)
    return study.load_model(path)


def flags(model, rows):
    return model.predict_table(rows, on_note=lambda note: None)["flag"].tolist()


def test_ordinary_rows_have_no_flag(model):
    assert flags(model, NEW) == [""] * 30


def test_a_row_is_mostly_missing_if_it_lacks_more_than_half(model):
    rows = NEW[1:3].copy()
    rows.loc[1, ["a", "b"]] = np.nan
    rows.loc[2, ["a", "b", "c"]] = np.nan
    assert flags(model, rows) == ["", MOSTLY_MISSING]


def test_a_value_far_outside_names_its_column_and_only_its_row(model):
    rows = NEW.assign(marker=NEW["marker"].mask(NEW.index == 4, 500))
    assert flags(model, rows) == [""] * 4 + [f"{FAR_OUTSIDE} in marker; {FAR_FROM_PROTOTYPES}"] + [""] * 25


def test_bare_predictions_warn_of_flagged_rows(model):
    with pytest.warns(UserWarning, match="1 of 30 rows|row 5: 'b' has 500") as caught:
        model.predict(NEW.assign(b=NEW["b"].mask(NEW.index == 4, 500)))
    assert [warning.filename for warning in caught] == [__file__] * 2


@pytest.mark.slow
def test_a_row_with_no_value_far_outside_can_be_far_from_every_prototype(tmp_path):
    table = planted(0, 0)[["y"]]
    common = np.random.default_rng(0).normal(size=300)
    table["left"] = common
    table["right"] = common + np.random.default_rng(1).normal(0.2 * table["y"], 0.05)
    model = run_here(tmp_path, data=table, target="y", space={**FIXED, "logdet_weight": 0}).model()
    assert flags(model, pd.DataFrame({"left": [2, 2], "right": [2.1, -2]})) == ["", FAR_FROM_PROTOTYPES]


@pytest.mark.slow
def test_a_model_of_the_first_format_flags_by_ranges():
    model = study.load_model(RELEASED / "gmlvq.safetensors")
    rows = pd.read_csv(RELEASED / "patients.csv")
    assert set(flags(model, rows)) == {""}
    assert set(flags(model, rows.assign(marker=1000))) == {f"{FAR_OUTSIDE} in marker"}


@pytest.mark.slow
def test_a_model_without_prototypes_flags_by_ranges(tmp_path):
    model = run_here(tmp_path, data=patients(), target="diagnosis", model="logistic", trials=1).model()
    assert set(flags(model, NEW.assign(marker=1000))) == {f"{FAR_OUTSIDE} in marker"}
