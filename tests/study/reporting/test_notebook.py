"""What a notebook shows."""

import pytest
from bs4 import BeautifulSoup

import study
from tests.helpers.studies import AWKWARD


def test_results_show_their_answers(view):
    text = BeautifulSoup(view.results._repr_html_(), "html.parser").text
    assert [answer.code for answer in view.results.answers if answer.text not in text] == []


def test_a_figure_is_an_object_with_its_chart_and_its_numbers(view, tmp_path):
    figure = view.results.figure("pareto", axes=["accuracy", "cip_stability"])
    assert figure.table["trial"].tolist() == view.results.front("accuracy", "cip_stability")["trial"].tolist()
    assert "layer" in figure.chart.to_dict()
    figure.save(tmp_path / "front.pdf")
    assert (tmp_path / "front.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("name", "options", "hint"), [("rok", {}, "'roc'"), ("pareto", {"trial": 1}, "takes axes")])
def test_an_unknown_figure_or_option_is_refused_with_a_hint(view, name, options, hint):
    with pytest.raises(study.StudyError, match=hint):
        view.results.figure(name, **options)


@pytest.mark.slow
def test_names_stay_text_and_nothing_is_fetched(awkward):
    results = study.load(awkward)
    for shown in (results, results.model(), results.figure("confusion"), results.figure("recalls")):
        page = BeautifulSoup(shown._repr_html_(), "html.parser")
        assert page.select("u, script") == []
        assert "x" not in [bold.text for bold in page("b")]
        assert all(image["src"].startswith("data:") for image in page("img"))
    assert AWKWARD[0] in BeautifulSoup(results.model()._repr_html_(), "html.parser").text
