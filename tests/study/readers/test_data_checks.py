"""Warnings about data that would make a study's figures mislead."""

import numpy as np
import pandas as pd

from study.config.spec import Spec
from study.readers.data_checks import data_warnings, leak_warnings
from tests.study.readers.samples import ward, ward_with

MICE = "who,u,v,y\nm1_1,1,5,a\nm1_2,2,6,a\nm2_1,3,7,b\nm2_2,4,8,b\n"


def thirty_subjects():
    """Each has three rows and one of 15 classes."""
    return ward().assign(code=[f"m{row % 30}_{row}" for row in range(90)], y=np.arange(90) % 15)


def repeated_ids():
    return ward().assign(SUBJID=np.arange(90) // 3 * 37 % 101)


def test_a_sound_table_gets_no_warning(read):
    data = read(ward()).data
    assert [*leak_warnings(data), *data_warnings(data, Spec())] == []


def test_a_leak_is_named(read):
    frame = ward()
    frame["treated"] = frame["y"] == "ill"
    assert read(frame).noted("real predictor: 'treated'.")


def test_copied_rows_are_counted(read):
    assert read(pd.concat([ward(), ward()[:9]])).noted("repeat another: 9.", "duplicates=drop")


def test_test_rows_that_equal_a_row_of_the_study_are_counted(read):
    assert read(MICE, test="u,v,y\n0,9,b\n1,5,a\n", drop="who").noted("1 test rows equal a row")


def test_test_rows_from_the_studys_groups_are_counted(read):
    reading = read(MICE, test="y,v,u,who\nb,9,0,m2_3\na,5,1,m7_1\n", group="who", group_pattern="(.*)_")
    assert reading.noted("1 test rows belong to groups")


def test_ids_that_hint_at_subjects_are_warned_of(read):
    assert read(thirty_subjects()).noted("each of 30 subjects", "group_pattern=(.*)_")


def test_subjects_that_are_grouped_are_not_warned_of(read):
    assert not read(thirty_subjects(), group="code", group_pattern="(.*)_").noted("subjects")


def test_repeated_ids_are_counted(read):
    assert read(repeated_ids(), id="SUBJID").noted("60 rows repeat an ID", "--group")


def test_test_rows_with_an_id_of_the_study_are_counted(read):
    assert read(repeated_ids(), test=repeated_ids()[:4], id="SUBJID").noted("4 test rows have an ID")


def test_a_target_of_many_numbers_is_warned_of(read):
    assert read(thirty_subjects()).noted("target's 15 numbers", "threshold")


def test_a_constant_feature_is_named(read):
    assert read(ward_with([7.0])).noted("Constant", "--drop 'seen'")


def test_categories_that_are_spelled_alike_are_kept_apart_and_named(read):
    reading = read(ward_with(["AA", "Aa", "b"]))
    assert set(reading.data.features["seen"]) == {"AA", "Aa", "b"}
    assert reading.noted("'seen'", "kept apart: 'AA', 'Aa'")
