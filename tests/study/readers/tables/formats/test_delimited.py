"""Encodings, line ends, delimiters and quotes."""

import pytest

from study.readers.tables.formats.delimited import guess_delimiter
from tests.study.readers.samples import GERMAN, PLAIN, assert_is_plain_table

FORMS = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "spaces after commas": PLAIN.replace(",", ", "),
}
ENCODINGS = ["cp1252", "utf-16", "utf-16-le"]


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_text_does_not_matter(read, form):
    assert_is_plain_table(read(FORMS[form]).data)


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [(PLAIN, ","), (GERMAN, ";"), ("u\tv\n1,5\t2\n", "\t"), ("u|v\n1|2\n", "|"), ("1,5 2\n2,5 3\n", " ")],
    ids=["commas", "semicolons", "tabs", "bars", "spaces"],
)
def test_the_delimiter_is_found_among_decimal_commas(text, delimiter):
    assert guess_delimiter(text) == delimiter


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_another_encoding_is_asked_for(refusal, encoding):
    assert "--encoding cp1252" in refusal(PLAIN.encode(encoding))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_named_encoding_is_read(read, encoding):
    assert_is_plain_table(read(PLAIN.encode(encoding), table={"encoding": encoding}).data)


def test_an_unknown_encoding_is_refused(refusal):
    assert "nonsense" in refusal(PLAIN, table={"encoding": "nonsense"})


def test_a_codec_that_is_not_for_text_is_refused(refusal):
    assert "not a text encoding" in refusal(PLAIN, table={"encoding": "hex"})


def test_a_binary_file_is_refused(refusal):
    assert "table.csv is not text" in refusal(b"\x89PNG\r\n\x1a\n\0\0\0\r")


def test_an_open_quotation_is_refused_with_its_line(refusal):
    assert "line 3: a quotation mark" in refusal(PLAIN.replace("Bonn,b\n-3", 'Bonn,"b\n-3'))
