"""Test rows are read the way the study's own were."""

from tests.study.readers.samples import PLAIN

STUDY = "wbc\tshare\tflag\tward\ty\n" + "5.200\t22,5%\tTrue\tn\ta\n7.100\t68%\tFalse\ts\tb\n" * 2
TEST = "wbc\tshare\tflag\tward\ty\n6.000\t1\tTRUE\tw\ta\n"


def test_columns_match_by_name_and_labels_despite_a_full_stop(read):
    data = read("u,v,y\n1,5,a\n2,6,a\n3,7,b\n4,8,b\n", test="y,v,u\nb.,9,0\na.,5,1\n").data
    assert data.n_study_rows == 4
    assert data.features[4:].to_dict("list") == {"u": [0, 1], "v": [9, 5]}
    assert data.labels[4:].tolist() == [1, 0]


def test_the_studys_decimal_mark_and_spellings_are_used(read):
    assert read(STUDY, test=TEST).data.features.iloc[4].tolist() == [6000, 1, "True", "w"]


def test_an_unseen_category_is_named(read):
    assert read(STUDY, test=TEST).noted("never saw: 'ward' in 1 of 1 rows")


def test_a_column_outside_the_studys_range_is_named(read):
    assert read(STUDY, test=TEST).noted("another unit: 'share'")


def test_a_lacking_column_is_refused_by_name(refusal):
    assert "lacks columns of the study: 'level'" in refusal(PLAIN, test=PLAIN.replace("level", "lvl"))


def test_without_a_header_another_number_of_columns_is_refused(refusal):
    assert "same 3 columns" in refusal("1,2,a\n3,4,b\n" * 2, target=3, test="0,1,2,a\n0,3,4,b\n" * 2)
