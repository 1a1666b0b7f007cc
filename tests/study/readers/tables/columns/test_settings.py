"""Settings for single columns, and the cells that call for them: limits, units, durations, ticks and codes."""

import numpy as np
import pandas as pd
import pytest

from study import StudyError
from study.config.parsing import merged, read_setting
from tests.study.readers.samples import following

N_ROWS = 24
WEIGHTS = np.arange(N_ROWS) * 7 % 23 + 60.5


def table(**columns):
    cells = {name: np.resize(np.array(values, object), N_ROWS) for name, values in columns.items()}
    return pd.DataFrame({**cells, "other": WEIGHTS[::-1], "y": ["a", "b"] * (N_ROWS // 2)}).to_csv(index=False)


def start_of(reading, count, name="u"):
    return reading.data.features[name].iloc[:count].tolist()


@pytest.mark.parametrize(
    "setting",
    ["table.missing={stage: [9]}", "table.missing.stage=9", "table.columns.Stage.missing=9", "table.missing={1: 9}"],
)
def test_a_code_can_be_a_gap_in_one_column_only_beside_the_codes_of_the_table(read, setting):
    fields = merged(read_setting("table.missing=[-1]"), read_setting(setting))
    features = read(table(stage=[1, 9, 2, -1], parity=[9, 0, -1]), **fields).data.features
    assert features.isna().sum().to_dict() == {"stage": 12, "parity": 8, "other": 0}


def test_a_setting_for_an_unknown_column_is_refused(refusal):
    assert "Did you mean 'stage'?" in refusal(table(stage=[1, 2]), table={"missing": {"stge": 9}})


@pytest.mark.parametrize(
    ("limits", "values"),
    [
        ("limit", [0.4, 90, 2.5, 0.6, 90]),
        ("half", [0.2, 90, 2.5, 0.3, 90]),
        ("zero", [0, 90, 2.5, 0, 90]),
        ("missing", [np.nan, np.nan, 2.5, np.nan, np.nan]),
    ],
)
def test_limits_of_detection_are_read_as_asked(read, limits, values):
    reading = read(table(u=["<0.4", ">90", "2.5", "≤ 0.6", ">=90"]), table={"limits": limits})
    np.testing.assert_array_equal(start_of(reading, 5), values)


def test_zero_is_never_offered_for_a_high_value(read, refusal):
    for high in (">90", ">ULOQ"):
        assert "below_limit" not in refusal(table(u=[high, "55.5", "71"]))
    text = table(u=[">90", "55.5", "71"])
    assert start_of(read(text, **following(refusal(text))), 3) == [90, 55.5, 71]
    assert read(text, table={"below_limit": ">90"}).noted("highest values")


def test_a_limit_for_each_sample_stops_the_study_and_makes_no_ids(refusal):
    cells = [f"<0.{number + 11}" for number in range(N_ROWS - 2)] + ["3.2", "4.1"]
    assert "line 2, column 'u': '<0.11'" in refusal(table(u=cells))


@pytest.mark.parametrize("cells", [["<50", ">=50"], ["0", "1", "2", ">2"], ["<5", "5-10", ">10"]])
def test_bands_stay_categories_whatever_the_table_says_of_limits(read, cells):
    assert start_of(read(table(u=cells), table={"limits": "limit"}), len(cells)) == cells


@pytest.mark.parametrize("form", ["{} kg", "{}kg", "{} mg/dL", "{}°C"])
def test_a_unit_on_every_cell_is_stripped_and_named(read, form):
    reading = read(table(u=[form.format(weight) for weight in WEIGHTS]))
    assert start_of(reading, N_ROWS) == WEIGHTS.tolist()
    assert reading.noted("stripped", "'u'")


def test_test_rows_may_lack_the_unit_but_have_no_other(read, refusal):
    text = table(u=[f"{weight} kg" for weight in WEIGHTS])
    assert read(text, test="u,other,y\n70,1,a\n80 kg,2,b\n").data.features["u"].iloc[-2:].tolist() == [70, 80]
    assert "several units, 'kg', 'lb'" in refusal(text, test="u,other,y\n170 lb,1,a\n")


def test_a_unit_on_a_few_cells_stops_the_study_until_it_is_named(read, refusal):
    text = table(u=[*WEIGHTS[:-1], "78 kg"])
    assert start_of(read(text, **following(refusal(text))), N_ROWS)[-1] == 78


def test_two_units_are_warned_of_and_converted_by_their_factors(read):
    text = table(u=[f"{weight} {'kg' if row % 2 else 'lb'}" for row, weight in enumerate(WEIGHTS)])
    assert read(text).noted("'u'", "table.unit")
    reading = read(text, table={"unit": {"u": {"kg": 1, "lb": 0.5}}})
    assert start_of(reading, 2) == [WEIGHTS[0] / 2, WEIGHTS[1]]


@pytest.mark.parametrize(
    ("cells", "settings", "values"),
    [
        (["0:07:13", "1 day, 2:00:00", "0 days 00:00:01.5"], {}, [433, 93_600, 1.5]),
        ([f"{minute}:43" for minute in range(7, 20)], {}, [463, 523]),
        ([f"{group:02d}:01" for group in range(1, 13)], {}, ["01:01", "02:01"]),
        (["59:30", "1:02:10"], {"unit": {"u": "mm:ss"}}, [3570, 3730]),
        (["7:30", "8:00:30"], {"unit": {"u": "h:mm"}}, [450, 480.5]),
        (["1:10", "1:20", "1:40"], {}, ["1:10", "1:20"]),
    ],
)
def test_durations_are_numbers_and_titres_are_not(read, cells, settings, values):
    assert start_of(read(table(u=cells), table=settings), len(values)) == values


def test_durations_of_two_forms_stop_the_study_until_their_unit_is_named(read, refusal):
    text = table(u=["1:02:10", "59:30"])
    assert start_of(read(text, **following(refusal(text))), 2) == [3730, 3570]


@pytest.mark.parametrize("cells", [["1,2", "2", "2,5", "", "NA"], ["1,2", "2", "1,2,5", "", "NA"]])
def test_ticked_boxes_are_warned_of_and_become_a_feature_each(read, cells):
    text = table(u=cells)
    fields = following(read(text).note_on("'u'", "boxes"))
    features = read(text, test='u,other,y\n"5,7",1,a\n', **fields).data.features
    assert list(features) == ["other", "u: 1", "u: 2", "u: 5"]
    np.testing.assert_array_equal(features["u: 2"].iloc[:5], [1, 1, 1, 0, np.nan])
    assert features.iloc[-1].tolist() == [1, 0, 0, 1]


def test_half_steps_with_a_decimal_comma_are_no_ticks(read):
    assert not read(table(u=["1,5", "2", "2,5"])).noted("boxes")


@pytest.mark.parametrize("error", ["#NULL!", "#REF!", "#NUM!", "#NAME?", "#N/A", "#WERT!", "#¡DIV/0!", "Err:502"])
def test_a_spreadsheets_error_is_a_gap_among_numbers_and_among_text(read, error):
    features = read(table(u=[1.5, error], v=["left", error])).data.features
    assert features[["u", "v"]].isna().sum().tolist() == [12, 12]


@pytest.mark.parametrize("cell", ["1-Mar", "01. Mai", "2024-03-01"])
def test_a_date_among_numbers_stops_the_study(refusal, cell):
    assert f"line 25, column 'u': {cell!r} is a date" in refusal(table(u=[*WEIGHTS[:-1], cell]))


def test_one_other_decimal_mark_is_read_by_the_size_of_the_rest_and_named(read):
    text = table(u=[*(WEIGHTS[:-1] / 20 + 0.001).round(3), "4,726"])
    assert start_of(read(text), N_ROWS)[-1] == 4.726
    warning = read(text).note_on("line 25", "'4,726' was read as 4.726")
    assert start_of(read(text, **following(warning)), N_ROWS)[-1] == 4726


def test_a_thousands_mark_stays_one_among_large_values(read):
    assert start_of(read(table(u=[*(WEIGHTS[:-1] * 9), "1,234"])), N_ROWS)[-1] == 1234


def test_a_columns_kind_and_transform_override_the_guess(read):
    columns = {"u": {"kind": "category"}, "id": {"kind": "number", "transform": "log"}, "other": {"transform": "none"}}
    text = table(u=["1.50", "2"], id=range(1, N_ROWS + 1), v=WEIGHTS)
    reading = read(text, log="all", table={"columns": columns})
    assert start_of(reading, 2) == ["1.50", "2"]
    assert reading.data.logged == ("id", "v")


def test_full_width_digits_are_numbers(read):
    assert start_of(read(table(u=["\uff11\uff12\uff0e\uff15", "3"])), 2) == [12.5, 3]


def test_a_thousands_mark_stays_one_among_whole_numbers(read):
    assert start_of(read(table(u=[*range(1, N_ROWS), "1,250"]), table={"keep": "u"}), N_ROWS)[-1] == 1250


def test_ticked_words_are_warned_of_and_keep_their_brackets(read):
    text = table(u=["Fever;Cough", "Cough", "Fever;Pain (chest, back)", "Cough;Pain (chest, back)"])
    features = read(text, **following(read(text).note_on("boxes"))).data.features
    assert list(features) == ["other", "u: Cough", "u: Fever", "u: Pain (chest, back)"]


def test_codes_of_diagnoses_are_not_advised_to_be_gaps(read, refusal):
    text = table(u=["250", "250.0", "401.9", "E11.9"])
    assert start_of(read(text, **following(refusal(text))), 4) == ["250", "250.0", "401.9", "E11.9"]


def test_na_among_other_codes_is_named(read):
    text = table(u=["EU", "NA", "AS"])
    assert start_of(read(text, **following(read(text).note_on("'NA'", "8 rows"))), 3) == ["EU", "NA", "AS"]


def test_the_one_cell_without_a_percent_sign_is_blamed(refusal):
    assert "line 25, column 'u': '0.55'" in refusal(table(u=[*(f"{weight}%" for weight in WEIGHTS[:-1]), "0.55"]))


def test_a_mapping_without_spaces_is_refused():
    with pytest.raises(StudyError, match="needs a space after its colon"):
        read_setting("classes={a:case,b:control}")
