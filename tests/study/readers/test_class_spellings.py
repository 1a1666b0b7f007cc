"""Classes and groups that are called like a gap, or spelled in several ways."""

import numpy as np
import pytest

from study.readers.class_spellings import spelled_alike
from tests.study.readers.samples import following, ward_with


def with_classes(cells):
    return ward_with(cells).drop(columns="y").rename(columns={"seen": "y"}).to_csv(index=False)


@pytest.mark.parametrize("name", ["NA", "null", "NaN"])
def test_a_class_that_is_called_like_a_gap_is_named_and_can_be_kept(read, name):
    text = with_classes(["wt", "het", name])
    fields = following(read(text).note_on("left out", "30", repr(name)))
    assert read(text, **fields).data.class_sizes == {"wt": 30, "het": 30, name: 30}
    assert read(text, classes={"none": name}).data.class_sizes == {"wt": 30, "het": 30, "none": 30}


def test_a_sensitive_groups_gaps_are_counted_and_can_be_kept(read):
    frame = ward_with(["EU", "EU", "NA", "NA", "", ""])
    fields = following(read(frame, sensitive="seen").note_on("60 rows", "'NA'"))
    reading = read(frame, sensitive="seen", **fields)
    assert reading.data.sensitive["seen"].value_counts().to_dict() == {"EU": 30, "NA": 30}
    assert len(read(frame, keep_rows={"seen": "NA"}, **fields).data.rows) == 30


@pytest.mark.parametrize("role", ["group", "site"])
def test_a_group_or_a_site_may_be_called_na(read, refusal, role):
    frame = ward_with(["EU", "NA", "APAC"])
    fields = following(refusal(frame, **{role: "seen"}), {role: "seen"})
    assert set(read(frame, **fields).data.rows[role]) == {"EU", "NA", "APAC"}


def test_codes_that_are_one_number_are_merged_aloud_or_kept_apart(read):
    text = with_classes(["250", "250.0", "401.9"])
    merged = read(text)
    assert merged.data.classes == ("250", "401.9")
    apart = read(text, **following(merged.note_on("merged", "'250', '250.0'")))
    assert apart.data.class_sizes == {"250": 30, "250.0": 30, "401.9": 30}
    assert not apart.noted("'250.0'")


def test_a_mistyped_class_is_named_and_the_advice_merges_it(read):
    text = with_classes(["contorl", *np.resize(["case", "control"], 89)])
    fields = following(read(text).note_on("almost alike", "'contorl'"))
    assert read(text, **fields).data.class_sizes == {"case": 45, "control": 45}


@pytest.mark.parametrize("pair", [("control", "contrl"), ("non-smoker", "nonsmoker"), ("mild case", "mild cse")])
def test_slips_are_found(pair):
    assert spelled_alike(dict(zip(pair, (40, 2), strict=True))) == [list(pair)]


@pytest.mark.parametrize(
    "pair",
    [("mother", "other"), ("ER+", "ER-"), ("grade II", "grade III"), ("T1", "T2"), ("1.5", "15"), ("male", "female")],
)
def test_names_that_are_meant_to_differ_are_left_alone(pair):
    assert spelled_alike(dict(zip(pair, (40, 2), strict=True))) == []
