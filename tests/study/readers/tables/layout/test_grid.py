"""Find the table among titles, totals and margins."""

import pytest

from tests.study.readers.samples import GERMAN, PLAIN, assert_is_plain_table, following

HEADER = PLAIN.splitlines()[0]
FORMS = {
    "title": "Export of ward 3\n\n" + PLAIN,
    "title with commas": "Ward 3, exported, May\n" + PLAIN,
    "padded title": "Export,,,\n,,,\n" + PLAIN + ",,,\n",
    "separator line": "sep=;\n" + GERMAN,
    "total and footnote": PLAIN + "Total,1275,,\n* fasting\n",
    "trailing delimiters": PLAIN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "repeated header": PLAIN.replace("-3", f"{HEADER}\n-3"),
}


@pytest.mark.parametrize("form", FORMS)
def test_what_surrounds_the_table_is_skipped(read, form):
    assert_is_plain_table(read(FORMS[form]).data)


def test_skipped_lines_are_named_and_rows_keep_their_line_numbers(read):
    reading = read("Export\n\n" + PLAIN + "* fasting\n")
    assert reading.data.rows["line"].tolist() == [4, 5, 6, 7]
    assert reading.noted("skipped: 1, 8.")


def test_a_last_row_whose_class_is_a_summary_word_is_kept(read):
    data = read("y,u\naverage,1\ngood,2\ngood,3\naverage,4\n").data
    assert data.features["u"].tolist() == [1, 2, 3, 4]


def test_row_names_need_no_cell_in_the_header(read):
    data = read(";;; a title\nu,v\nSKY,1,2\nPATH,3,4\nSKY,5,6\nPATH,7,8\n", target="1").data
    assert data.features["u"].tolist() == [1, 3, 5, 7]
    assert data.classes == ("PATH", "SKY")


def test_an_empty_file_is_refused(refusal):
    assert "table.csv is empty" in refusal("")


def test_a_row_with_a_further_cell_is_refused_with_its_line(refusal):
    assert "line 3 has 5 cells" in refusal(PLAIN.replace("2.25", "2,25"))


BODY = PLAIN.removeprefix(HEADER)
HEADERS = {
    "units below": HEADER + "\nµg,mm,,",
    "a survey's questions": HEADER + '\nWhat dose?,Which level?,Where?,Ill?\n"{""Id"":1}","{""Id"":2}",{3},{4}',
    "headings above": "Drug,Blood,,Outcome\n" + HEADER,
    "a name only above": "Drug,Drug,Drug,y\ndose µg,level,site,",
}


@pytest.mark.parametrize("form", HEADERS)
def test_a_header_of_several_lines_gives_its_names(read, form):
    reading = read(HEADERS[form] + BODY)
    assert_is_plain_table(reading.data)
    assert reading.noted("header of several lines")


@pytest.mark.parametrize("first_row", ["pending,pending,Köln,a", "<LOD,<LOD,Ulm,c", "<0.5,n.d.,Ulm,c"])
def test_a_first_row_without_plain_results_is_no_header(refusal, first_row):
    assert "line 2, column 'dose µg'" in refusal(f"{HEADER}\n{first_row}{BODY}")


def test_a_name_in_another_line_is_found_and_that_line_can_be_chosen(read, refusal):
    text = "A,B,C,D\n" + PLAIN
    assert_is_plain_table(read(text, **following(refusal(text))).data)


def test_named_lines_are_skipped(read):
    reading = read(PLAIN.replace("-3", "9,9,Ulm,a\n-3"), table={"skip_lines": 4})
    assert_is_plain_table(reading.data)
    assert reading.noted("skip_lines", "line 4")


def test_an_empty_header_line_is_refused(refusal):
    assert "line 9 of table.csv is empty" in refusal(PLAIN, table={"header_line": 9})


@pytest.mark.parametrize("stray", ["\n42\n", ",,,\n" * 50 + ",,,a\n", "\n\n\nchecked,12\nby,3\n"])
def test_stray_cells_below_the_table_are_skipped(read, stray):
    reading = read(PLAIN + stray)
    assert_is_plain_table(reading.data)
    assert reading.noted("skipped")


def test_cases_with_many_gaps_are_no_strays(read):
    rows = "".join(f"{row}.5,1,2,3,4,{'ab'[row % 2]}\n" for row in range(6))
    assert len(read("u,v,w,x,z,y\n" + rows + "\n\n7.5,,,,,a\n8.5,,,,,b\n").data.rows) == 8


def test_the_header_of_qualtrics_is_known_without_any_numbers(read):
    header = 'smokes,y\nDo you smoke?,Are you ill?\n"{""ImportId"":""1""}","{""ImportId"":""2""}"\n'
    assert read(header + "yes,a\nno,b\nno,a\nyes,b\n").data.class_sizes == {"a": 2, "b": 2}


def test_names_that_repeat_under_headings_get_them(read):
    text = "y,Day 1,,Day 8,\ny,ALT,AST,ALT,AST\n" + "a,1,2,3,4\nb,5,6,7,9\n" * 2
    assert read(text).schema.features == ("Day 1 ALT", "Day 1 AST", "Day 8 ALT", "Day 8 AST")


def test_a_further_files_first_row_is_never_taken_for_a_header(refusal):
    assert "test.csv, line 2" in refusal(PLAIN, test=f"{HEADER}\nlost,lost,Ulm,b\n1,2,Bonn,a\n3,4,Bonn,a\n")
