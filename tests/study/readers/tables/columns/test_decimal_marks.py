"""Cells such as 1,234, which either mark could explain."""


def test_an_ambiguous_column_follows_the_other_columns(read):
    reading = read("wbc\tshare\ty\n" + "5.200\t22,5\ta\n7.100\t68\tb\n" * 2)
    assert reading.schema.decimal == ","
    assert reading.data.features["wbc"].tolist() == [5200, 7100, 5200, 7100]
    assert reading.noted("line 2, column 'wbc'", "'5.200' was read as 5200")


def test_a_column_with_the_rarer_mark_is_named(read):
    reading = read("u;v;w;y\n" + "1.5;2.5;3,5;a\n2.5;3.5;4,5;b\n" * 2)
    assert reading.data.features.iloc[0].tolist() == [1.5, 2.5, 3.5]
    assert reading.noted("'w'", "decimal mark ','")


def test_a_point_that_nothing_explains_is_refused_among_semicolons(refusal):
    assert "could be 1.234 or 1234" in refusal("u;y\n1.234;a\n2;b\n3;a\n4;b\n")


def test_a_comma_that_nothing_explains_is_refused(refusal):
    assert "could be 1234 or 1.234" in refusal('u,y\n"1,234",a\n2,b\n3,a\n4,b\n')


def test_one_stray_comma_does_not_turn_a_column_into_thousands(refusal):
    message = refusal('u,y\n7.281,a\n7.212,b\n"7,4",a\n7.301,b\n')
    assert "line 4, column 'u': '7,4' would make each '.'" in message


def test_a_column_of_millions_needs_no_decimal_mark(read):
    reading = read('u,y\n"1,234,567",a\n"2,500",b\n"3,000,000",a\n4,b\n')
    assert reading.data.features["u"].tolist() == [1_234_567, 2500, 3_000_000, 4]
