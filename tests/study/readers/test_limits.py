"""Tables that are too large, or that hold nothing to learn from."""

import pandas as pd


def test_too_many_columns_are_refused(refusal):
    assert "26,001 columns; the limit is 25,000" in refusal("1," * 26_000 + "a\n")


def test_too_many_rows_are_refused(refusal):
    assert "1,000,001 rows; the limit is 1,000,000" in refusal("u,y\n" + "1,a\n" * 1_000_001)


def test_too_many_categories_are_refused(refusal):
    frame = pd.DataFrame({"u": range(1002), "y": ["a", "b"] * 501})
    assert "'u' has 1,002 categories" in refusal(frame, table={"keep": "u", "text": "u"})


def test_features_that_are_all_constant_are_refused(refusal):
    assert "every feature is constant" in refusal("u,y\n1,a\n1,b\n1,a\n1,b\n")
