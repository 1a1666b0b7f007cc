"""Each row's class, group and sensitive columns."""

import numpy as np
import pandas as pd

from tests.study.readers.samples import PLAIN, ward

CARELESS = "u,sex,y\n1,f,Not ill\n2,F,not  ILL\n3,f,Not ill\n4,m,ill\n5,m,Ill \n6,m,ill\n"


def test_rows_without_a_class_are_left_out_and_named(read):
    reading = read("u,y\n1,a\n2,b\n3,a\n4,b\n5,\n")
    assert reading.data.rows["line"].tolist() == [2, 3, 4, 5]
    assert reading.noted("'y'", "the first at line 6")


def test_a_point_among_numbered_classes_is_a_gap(read):
    assert read("u,y\n1,0\n2,1\n3,0\n4,1\n5,.\n").data.class_sizes == {"0": 2, "1": 2}


def test_labels_that_differ_in_case_or_spaces_are_one_class(read):
    reading = read(CARELESS, test="u,y\n7,ILL\n8,NotIll\n", sensitive="sex")
    assert reading.data.rows["label"].tolist() == [*["Not ill"] * 3, *["ill"] * 4, "Not ill"]
    assert reading.noted("one class", "'Not ill', 'not  ILL'; 'ill', 'Ill'")


def test_sensitive_values_that_differ_in_case_are_one_group(read):
    assert read(CARELESS, sensitive="sex").data.study_sensitive["sex"].tolist() == list("fffmmm")


def test_the_spec_can_keep_labels_apart_that_differ_in_case(read):
    data = read("u,y\n1,a\n2,A\n3,a\n4,A\n", classes={"small": "a", "capital": "A"}).data
    assert data.rows["label"].tolist() == ["small", "capital", "small", "capital"]


def test_a_threshold_cuts_a_measurement_into_classes_that_can_be_renamed(read):
    grades = "u;y\n1;9,5\n2;10\n3;\n4;0\n5;17\n"
    data = read(grades, test="u,y\n9,9.99\n", threshold=10, classes={"pass": "10 or more"}).data
    assert data.rows["label"].tolist() == ["under 10", "pass", "under 10", "pass", "under 10"]


def test_a_threshold_on_text_is_refused(refusal):
    assert "threshold needs numbers in the target, 'y'" in refusal(PLAIN, threshold=1)


def test_classes_merge_before_they_are_counted(read):
    frame = pd.DataFrame({"u": np.arange(120) / 7, "y": range(120)})
    classes = {"low": [*range(60), 999], "high": list(range(60, 120))}
    data = read(frame, test="u,y\n1.5,999\n", classes=classes).data
    assert data.class_sizes == {"high": 60, "low": 60}
    assert data.rows["label"].iloc[-1] == "low"


def test_a_target_whose_values_never_repeat_is_refused(refusal):
    rows = [f"{row % 3},{row / 7}\n" for row in range(30)]
    assert "'y' has 30 different values in 30 rows" in refusal("u,y\n" + "".join(rows))


def test_a_target_of_many_fractions_is_refused_although_they_repeat(refusal):
    rows = [f"{row % 25 / 7},{row % 25 / 7}\n" for row in range(99)]
    assert "--set threshold" in refusal("u,y\n" + "".join(rows))


def test_a_test_row_of_an_unknown_class_is_refused(refusal):
    message = refusal(PLAIN, test=PLAIN.replace(",b", ",c"))
    assert "test.csv, line 3, column 'y': 'c' is not among the study's classes" in message


def test_a_pattern_takes_the_group_from_a_cell(read):
    data = read("who,u,y\nm1_1,1,a\nm1_2,2,a\nm2_1,3,b\nm2_2,4,b\n", group="who", group_pattern="(.*)_").data
    assert data.rows["group"].tolist() == ["m1", "m1", "m2", "m2"]
    assert data.groups.tolist() == [0, 0, 1, 1]


def test_groups_that_differ_in_case_are_merged_but_never_shown(read):
    frame = ward()
    frame.loc[1, "code"] = "p0-0"
    reading = read(frame, group="code")
    assert reading.data.groups[:3].tolist() == [0, 0, 1]
    assert reading.noted("'code'", "merged, for 1 groups")
    assert not reading.noted("0-")


def test_a_row_without_a_group_is_refused_with_its_place(refusal):
    assert "line 4, column 'level': the row has no group" in refusal(PLAIN, group="level")
