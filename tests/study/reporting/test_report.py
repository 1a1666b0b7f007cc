"""The report: one offline file that can be passed on."""

import base64
import json
import shutil

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import study
from study.reporting.panels.base import NotAvailable, StudyView
from study.reporting.paper.methods_text import methods
from study.reporting.report import MAX_TABLE_ROWS, in_blocks, report, sections
from tests.helpers.studies import AWKWARD
from tests.study.reporting.views import texts_in, view_of


def page_in(folder):
    return BeautifulSoup((folder / "report.html").read_text(), "html.parser")


@pytest.fixture(scope="module")
def page(finished):
    return page_in(finished)


def test_every_finding_is_a_paragraph(page, finished):
    findings = study.load(finished).summary["findings"]
    assert set(findings.values()) <= {paragraph.text for paragraph in page("p")}


def test_it_begins_with_the_four_answers_and_a_figure_for_each(page, finished):
    answers = study.load(finished).answers
    assert [paragraph.text for paragraph in page.select("p.answer")] == [answer.text for answer in answers]
    assert len(page.find("h2", string="Results").find_all_previous("img")) == 4


def test_a_term_is_explained_where_it_is_first_used_and_not_again(page):
    explained = [bold.text for bold in page.select(".terms b")]
    assert "GMLVQ:" in [bold.text for bold in page.select_one(".terms")("b")]
    assert len(explained) == len(set(explained))


def test_a_table_that_is_wider_than_a_page_is_cut_into_blocks_that_lose_no_column():
    texts = pd.DataFrame({f"column{number}": ["x" * 20] for number in range(12)})
    blocks = in_blocks(texts)
    assert [block.columns[0] for block in blocks] == ["column0"] * 3
    assert [name for block in blocks for name in block.columns[1:]] == texts.columns[1:].tolist()


def test_at_a_narrower_margin_it_says_by_which_one_the_trial_was_recommended(view):
    narrow = StudyView(view.snapshot.at(0))
    assert view.trial() not in narrow.snapshot.close
    assert "at the study's own margin of 0.2. It lies outside" in methods(narrow)
    assert "it is not among them" in narrow.findings("search")[0]
    assert narrow.results.answers[0].text == view.results.answers[0].text
    assert "is not within it" in narrow.results.answers[0].trust


def test_the_warnings_are_listed_in_order(page, finished):
    warnings = study.load(finished).summary["warnings"]
    assert warnings
    assert [item.text for item in page.select(".warnings li")] == warnings


def test_it_has_the_parts_of_a_paper_in_order(page):
    parts = ["Summary", "Results", "Methods", "Limits", "Supplement", "Reporting checklist", "Terms"]
    assert [heading.text for heading in page("h2")] == parts


def test_it_holds_the_methods(page, view):
    assert " ".join(paragraph.text for paragraph in page.select("#methods p")) == methods(view)


def test_the_checklist_points_only_to_headings_that_it_has(page):
    cited = {heading for row in page.select("#answered tr")[1:] for heading in row("td")[2].text.split("; ")}
    assert len(cited) == 8
    assert cited <= {heading.text for heading in page.select("h2, h3")}


def test_figures_are_numbered_without_gaps(page):
    numbers = [caption.b.text.split(".")[0] for caption in page("figcaption")]
    of_results = [number for number in numbers if number.startswith("Figure") and "S" not in number]
    assert of_results == [f"Figure {number + 1}" for number in range(len(of_results))]
    assert "Figure S1" in numbers


def test_it_needs_no_other_file(page):
    assert page.select("script, link, a, iframe") == []
    assert {image["src"].split(",")[0] for image in page("img")} == {"data:image/svg+xml;base64"}


def test_it_names_no_row(page, view):
    figures = [base64.b64decode(image["src"].split(",")[1]).decode() for image in page("img")]
    everything = " ".join([page.text, *figures])
    assert view.data.names[0] == "P0-0"
    assert [name for name in view.data.names if name in everything] == []


def test_each_panel_is_a_figure_with_the_beginning_of_its_table(page, view):
    in_order = sorted(sections(view), key=lambda section: section.for_supplement)
    panels = [panel for section in in_order for panel in section.panels]
    n_rows = [len(figure.table.select("tbody tr")) for figure in page("figure")]
    assert n_rows == [min(len(panel.table), MAX_TABLE_ROWS) for panel in panels]


def test_a_study_just_begun_gets_only_the_panels_that_it_can_fill(begun):
    names = [panel.name for section in sections(begun) for panel in section.panels]
    assert names == ["row_flow", "people", "scores", "pareto", "search-map", "effects", "prototypes-0", "multiplicity"]


def test_a_study_without_a_complete_trial_gets_none(all_failed):
    with pytest.raises(NotAvailable):
        report(all_failed)


@pytest.mark.slow
def test_names_that_look_like_markup_stay_text(awkward):
    page = page_in(awkward)
    assert page.select("i, u") == []
    assert "x" not in [bold.text for bold in page("b")]
    assert set(AWKWARD) <= {cell.text for cell in page("td")}


@pytest.mark.slow
def test_names_that_look_like_markup_are_drawn_as_they_are(awkward):
    figures = [base64.b64decode(image["src"].split(",")[1]) for image in page_in(awkward)("img")]
    assert set(AWKWARD) <= {text for figure in figures for text in texts_in(figure)}


@pytest.mark.slow
def test_a_report_without_images_leaves_out_prototypes_that_are_training_images(baselines, tmp_path):
    folder = shutil.copytree(baselines, tmp_path / "study")
    manifest = json.loads((folder / "study.json").read_text())
    manifest["spec"]["images"]["in_report"] = False
    (folder / "study.json").write_text(json.dumps(manifest))
    view = view_of(folder)
    assert view.summary["recommended"]["model"] == "protopnet"
    assert [panel.name for section in sections(view) for panel in section.panels if panel.picture is not None] == []
