"""A panel's figure as a file."""

import base64
import io
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from analysis.figures.bars import bars
from analysis.figures.gallery import as_png
from analysis.figures.style import WIDTH
from study.reporting.figure_files import figure_file
from study.reporting.panels.base import NotAvailable, Panel
from tests.study.reporting.views import texts_in

TABLE = pd.DataFrame({"": [0.25, 0.75]}, index=["first", "second"])
CHART = Panel("chart", "Title", "Caption", TABLE, chart=bars(TABLE, "share"))
PICTURE = Panel("picture", "Title", "Caption", TABLE, picture=as_png(Image.new("RGB", (30, 20), "red")))


def test_a_chart_as_svg_has_its_labels_as_text():
    assert {"first", "second", "share"} <= set(texts_in(figure_file(CHART, ".svg")))


def test_a_chart_as_png_has_300_dots_an_inch():
    with Image.open(io.BytesIO(figure_file(CHART, ".png"))) as image:
        assert image.width > WIDTH * 300 / 72


@pytest.mark.parametrize("panel", [CHART, PICTURE], ids=["chart", "picture"])
def test_a_figure_becomes_a_pdf(panel):
    assert figure_file(panel, ".pdf").startswith(b"%PDF")


def test_a_picture_as_svg_holds_the_picture_at_its_size():
    [image] = ElementTree.fromstring(figure_file(PICTURE, ".svg"))
    media_type, content = image.get("href").split(",")
    assert (image.get("width"), image.get("height")) == ("30", "20")
    assert media_type == "data:image/png;base64"
    assert base64.b64decode(content) == PICTURE.picture


def test_a_table_alone_has_no_figure():
    with pytest.raises(NotAvailable):
        figure_file(Panel("table", "Title", "Caption", TABLE), ".png")
