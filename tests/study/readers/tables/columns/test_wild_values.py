"""Values that do not belong with the rest are named, never changed, and mended by the setting that is advised."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.wild_values import FAULTS, SOUND, share_found
from study.readers.tables.columns.wild_values import Cause, find_wild_values
from tests.study.readers.samples import following

RNG = np.random.default_rng(1)
N_ROWS = 60
POTASSIUM = RNG.normal(4.2, 0.4, N_ROWS).round(2)
LEUCOCYTES = RNG.integers(4000, 9000, N_ROWS).astype(float)
STAGES = RNG.integers(1, 5, N_ROWS).astype(float)
AGES = RNG.integers(30, 75, N_ROWS).astype(float)
CHANGES = RNG.normal(0, 1, N_ROWS).round(2)
FERRITIN = RNG.lognormal(4, 0.8, N_ROWS).round(1)


def with_values(sound, rows, values):
    faulty = sound.copy()
    faulty[rows] = values
    return faulty


def as_table(values):
    return pd.DataFrame({"u": values, "other": CHANGES[::-1], "y": ["a", "b"] * (N_ROWS // 2)}).to_csv(index=False)


@pytest.mark.parametrize(
    ("sound", "code"),
    [
        (POTASSIUM, -999),
        (POTASSIUM, 99.9),
        (POTASSIUM, 0),
        (STAGES, 9),
        (STAGES, -1),
        (AGES, 99),
        (CHANGES, -99),
        (FERRITIN, -9),
        (FERRITIN, 9999),
    ],
)
def test_a_code_is_named_with_its_lines_and_the_advice_makes_it_a_gap(read, sound, code):
    faulty = with_values(sound, [3, 10, 20], code)
    reading = read(as_table(faulty))
    np.testing.assert_array_equal(reading.data.features["u"], faulty)
    warning = reading.note_on(f"{code} may be a code", "'u'", "lines 5, 12, 22", "table.missing")

    mended = read(as_table(faulty), **following(warning))
    np.testing.assert_array_equal(mended.data.features["u"], with_values(sound, [3, 10, 20], np.nan))
    assert not mended.noted("'u'")


@pytest.mark.parametrize(
    ("sound", "rows", "factor"),
    [
        pytest.param(POTASSIUM, [3], 10, id="a decimal mark one place off"),
        pytest.param(POTASSIUM, [3, 4], 100, id="a decimal mark left out"),
        pytest.param(LEUCOCYTES, [3], 0.001, id="a thousands mark read as a decimal mark"),
        pytest.param(FERRITIN, [3], 1000, id="among skewed values"),
        pytest.param(LEUCOCYTES, list(range(3, 27)), 0.001, id="two units"),
        pytest.param(FERRITIN, list(range(3, 27)), 1000, id="two units of skewed values"),
    ],
)
def test_a_slip_or_a_second_unit_is_undone_by_the_advice(read, sound, rows, factor):
    text = as_table(with_values(sound, rows, sound[rows] * factor))
    mended = read(text, **following(read(text).note_on("'u'", "far from its other values", " 5")))
    np.testing.assert_allclose(mended.data.features["u"], sound, rtol=1e-12)
    assert mended.noted("As asked", "multiplied")


def test_no_power_of_ten_is_advised_for_units_that_differ_by_another_factor(read):
    text = as_table(with_values(POTASSIUM, slice(20), POTASSIUM[:20] * 18))
    warning = read(text).note_on("two units", "FACTOR")
    assert "--set" not in warning


def test_a_date_among_numbers_is_named_as_that(read):
    text = as_table(with_values(POTASSIUM, [3], 45_413))
    mended = read(text, **following(read(text).note_on("45413", "date")))
    np.testing.assert_array_equal(mended.data.features["u"], with_values(POTASSIUM, [3], np.nan))


def test_faults_at_both_ends_and_a_family_of_codes_are_all_found():
    values = with_values(POTASSIUM, [0, 1, 2, 3, 4, 5], [-999, 4726, 98, 98, 99, 99])
    found = {group.low: group.cause for group in find_wild_values(values)}
    assert found[-999] is Cause.CODE
    for value in (4726, 98, 99):
        assert any(group.low <= value <= group.high for group in find_wild_values(values))


def test_a_plausible_range_makes_gaps_outside_it_and_ends_the_doubt_inside_it(read):
    text = as_table(with_values(POTASSIUM, [3, 4], [47, -999]))
    reading = read(text, table={"plausible": {"u": [1, 50]}})
    np.testing.assert_array_equal(reading.data.features["u"], with_values(POTASSIUM, [3, 4], [47, np.nan]))
    assert reading.note_on("'u'").endswith("line 6.")


def test_the_test_rows_are_checked_too(read):
    assert read(as_table(POTASSIUM), test=as_table(with_values(POTASSIUM, [3], -999))).noted("-999", "test.csv")


def test_one_code_in_many_columns_is_one_warning_and_one_setting(read):
    frame = pd.DataFrame({f"m{number}": with_values(POTASSIUM + number, [number], -999) for number in range(30)})
    frame["y"] = ["a", "b"] * (N_ROWS // 2)
    mended = read(frame, **following(read(frame).note_on("-999")))
    assert mended.data.features.isna().sum().tolist() == [1] * 30


@pytest.mark.parametrize("kind", SOUND)
def test_sound_columns_hardly_ever_set_it_off(kind):
    assert share_found(SOUND[kind], size=80, n_draws=300) <= 0.01


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_in_a_narrow_column(fault):
    assert share_found(SOUND["normal, 10% spread"], size=80, n_draws=50, plant=FAULTS[fault]) == 1


@pytest.mark.parametrize(
    ("sound", "wild"),
    [
        pytest.param(POTASSIUM, [42, 420, 4200], id="slips of several sizes"),
        pytest.param(AGES + 100, [14.1, 1.39], id="the same downwards"),
        pytest.param(STAGES % 2, [7, 7, 9, 9], id="7 and 9 among answers"),
        pytest.param(STAGES, [8, 8, 9, 9], id="8 and 9 among stages"),
        pytest.param(AGES, [-1, -2, -3], id="small negative codes"),
        pytest.param(AGES, [-1], id="a single one"),
    ],
)
def test_wild_values_do_not_hide_each_other(sound, wild):
    groups = find_wild_values(with_values(sound, range(len(wild)), wild))
    assert all(any(group.low <= value <= group.high for group in groups) for value in wild)
    assert not any(((group.low <= sound) & (sound <= group.high)).any() for group in groups)


def test_the_settings_for_two_codes_can_be_pasted_one_after_the_other(read):
    text = as_table(with_values(POTASSIUM, [3, 4], [-999, -99]))
    fields = following(read(text).note_on("-99 may"), following(read(text).note_on("-999 may")))
    assert read(text, **fields).data.features["u"].isna().sum() == 2


def test_a_saturation_of_99_is_no_code():
    assert find_wild_values(np.append(np.resize(np.arange(92.0, 97), 40), [99, 99])) == []
