"""How numbers and gaps may be spelled."""

import numpy as np
import pandas as pd
import pytest

from tests.study.readers.samples import GERMAN, PLAIN, assert_is_plain_table

FORMS = {
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200", "1.200"),
    "quoted thousands": PLAIN.replace("1200", '"1,200"'),
    "true minus and NA": PLAIN.replace("-3,", "−3,NA"),
    "percent": PLAIN.replace("1200", "1200%").replace("30", "30%").replace("45", "45%"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_spelling_of_numbers_does_not_matter(read, form):
    assert_is_plain_table(read(FORMS[form]).data)


def test_the_users_codes_are_gaps(read):
    data = read("u,y\n1.5,a\n-999,b\n<0.5,a\n2,b\n", table={"missing": ["-999", "<0.5"]}).data
    np.testing.assert_array_equal(data.features["u"], [1.5, np.nan, np.nan, 2])


def test_none_is_an_answer_among_text_but_a_question_mark_is_a_gap(read):
    data = read("w,y\nNone,None\nMild,Mild\n?,None\nNone,Mild\n").data
    pd.testing.assert_frame_equal(data.features, pd.DataFrame({"w": ["None", "Mild", None, "None"]}))
    assert data.classes == ("Mild", "None")
