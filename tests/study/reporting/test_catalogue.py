"""Everything that the catalogue names can be exported."""

import altair as alt
import pytest

from study import export
from study.reporting.catalogue import FIGURES
from tests.helpers.studies import FIXTURE_FOR
from tests.study.reporting.views import texts_in, view_of

pytestmark = pytest.mark.slow
PICTURES = ("nearest_images", "maps", "prototype_maps", "near_duplicates")
CHARTS = [name for name in FIGURES if name not in PICTURES]


@pytest.fixture
def folder(request, name):
    """The study with awkward names, unless the figure needs test rows, LGMLVQ, several families or more fits."""
    usual = "finished" if name.startswith("test_") else "awkward"
    return request.getfixturevalue(FIXTURE_FOR.get(name, usual))


@pytest.mark.parametrize("name", CHARTS)
def test_a_figure_is_valid_vega_lite(folder, name):
    alt.Chart.from_dict(FIGURES[name](view_of(folder)).spec, validate=True)


@pytest.mark.parametrize("name", CHARTS)
def test_a_figure_draws_its_labels_in_the_font_that_they_were_measured_in(folder, tmp_path, name):
    path = tmp_path / "figure.svg"
    export.main([str(folder), "--what", name, "--to", str(path)])
    assert len(texts_in(path.read_bytes())) > 3
    assert 'font-family="sans-serif"' not in path.read_text()


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_is_exported_as_png(encoded, tmp_path, name):
    export.main([str(encoded), "--what", name, "--to", str(tmp_path / "picture.png")])
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
