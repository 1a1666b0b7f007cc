from analysis.figures.style import short


def test_a_long_name_loses_its_middle():
    assert short(["abcdefghijkl", "abcdefgh"], longest=8) == ["abcd…jkl", "abcdefgh"]


def test_names_that_end_up_equal_are_numbered():
    assert short(["a\tb", "c", "a \n b"]) == ["a b (1)", "c", "a b (3)"]
