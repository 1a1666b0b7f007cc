"""The real app in Chromium. A test that reads every page does so in one tour, since each visit takes seconds."""

import io
import shutil
from typing import NamedTuple

import pandas as pd
import psutil
import pytest

import study
from study.reporting.panels import fairness, one_row, prototypes, stability
from study.reporting.panels.base import NotAvailable, StudyView
from study.reporting.panels.clinical import performance
from tests.helpers.browser import CHROMIUM, PAGES, Reader, chromium, served
from tests.helpers.studies import AWKWARD, FIXED, patients, run_here
from tests.study.reporting.views import texts_in, view_of

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]

A4_WIDTH = 680  # pixels, between the margins
CHART = ".stVegaLiteChart"
TABLE = "[data-testid=stDataFrame]"
FILES = '[class*="st-key-files-"]'
FOLDS = "The selected trial, fold by fold"
MARKUP = ":is(b, i, u, em, .katex)"


class Site(NamedTuple):
    address: str
    server: psutil.Process


class Seen(NamedTuple):
    """What one page showed."""

    findings: list[str]
    overflow: int
    errors: list[str]
    n_charts: int
    n_downloads: int
    n_pictures: int
    n_markup_tags: int
    labels: list[str]
    unreadable_labels: list[str]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def home(tmp_path_factory, finished, awkward, pictured, baselines, localised, encoded):
    """A folder of studies."""
    home = tmp_path_factory.mktemp("site")
    shutil.copytree(awkward, home / "table")
    shutil.copytree(finished, home / "plain")
    shutil.copytree(pictured[0], home / "deeper/images")
    shutil.copytree(encoded, home / "encoded")
    shutil.copytree(baselines, home / "baselines")
    shutil.copytree(localised, home / "localised")
    fields = {"data": patients(), "target": "diagnosis"}
    run_here(home / "empty", stop_after=0, trials=2, **fields)
    run_here(home / "failed", space={**FIXED, "prototypes_per_class": 2, "volume_scale": 1e308}, **fields)
    run_here(home / "unexplained", stop_after=1, trials=1, model="glvq", **fields)
    return home


@pytest.fixture(scope="module")
def site(home):
    with served(home) as (address, server):
        yield Site(address, psutil.Process(server.pid))


def open_tab(browser, site, name, **looks):
    return Reader(browser, f"{site.address}/?study={name}", **looks)


def close_tab(reader):
    """No test may leave a request to anywhere but the server."""
    reader.page.close()
    assert reader.outside_requests() == []


@pytest.fixture
def opened(browser, site):
    """Opens the study of a name in a new tab."""
    readers = []

    def opened(name):
        readers.append(open_tab(browser, site, name))
        return readers[-1]

    yield opened
    for reader in readers:
        close_tab(reader)


def see_every_page(reader):
    pages = {}
    for title in reader.tour():
        if FOLDS in reader.folded_sections():  # the figure with the most labels
            reader.unfold(FOLDS)
        pages[title] = Seen(
            findings=reader.paragraphs("answer") or reader.paragraphs("finding"),
            overflow=reader.overflow(),
            errors=[text for text in reader.paragraphs("warning") if text.startswith("error:")],
            n_charts=reader.count(CHART),
            n_downloads=reader.count(FILES),
            n_pictures=reader.count("img"),
            n_markup_tags=reader.count(MARKUP),
            labels=reader.chart_labels(),
            unreadable_labels=reader.unreadable_labels(),
        )
    close_tab(reader)
    return pages


@pytest.fixture(scope="module")
def table_pages(browser, site):
    return see_every_page(open_tab(browser, site, "table", theme="dark"))


@pytest.fixture(scope="module")
def image_pages(browser, site):
    return see_every_page(open_tab(browser, site, "deeper/images"))


def why_not(make, *arguments):
    """Return what the dashboard should say in place of that panel."""
    with pytest.raises(NotAvailable) as refusal:
        make(*arguments)
    return str(refusal.value)


def addresses_in_use(server):
    connections = server.net_connections()
    return {end.ip for connection in connections for end in (connection.laddr, connection.raddr) if end}


def test_each_page_opens_with_its_finding(table_pages, awkward):
    view = view_of(awkward)
    findings = view.summary["findings"]
    assert {title: page.findings[0] for title, page in table_pages.items() if title != "Maps"} == {
        "Overview": view.results.answers[0].text,
        "Performance": findings["performance"],
        "Search": findings["search"],
        "Effects": findings["effects"],
        "Stability": findings["reproducibility"],
        "Prototypes": prototypes.finding(view),
        "Fairness": fairness.finding(view),
        "Cases": findings["cases"],
    }


@pytest.mark.parametrize("title", [title for title in PAGES if title != "Maps"])
@pytest.mark.parametrize("pages", ["table_pages", "image_pages"])
def test_each_page_has_readable_charts_and_their_tables(request, pages, title):
    page = request.getfixturevalue(pages)[title]
    is_for_tables_only = pages == "image_pages" and title == "Effects"
    assert page.errors == []
    assert page.n_charts + page.n_pictures > 0 or is_for_tables_only
    assert page.n_downloads > 0
    assert page.unreadable_labels == []


def test_on_a_phone_no_page_is_wider_than_the_screen_and_the_labels_can_be_read(browser, site):
    pages = see_every_page(open_tab(browser, site, "plain", width=390))
    assert {title: (page.overflow, page.unreadable_labels) for title, page in pages.items()} == {
        title: (0, []) for title in PAGES
    }


def test_names_never_become_markup(table_pages):
    assert {title: page.n_markup_tags for title, page in table_pages.items()} == dict.fromkeys(PAGES, 0)


def test_names_are_drawn_as_they_are(table_pages):
    labels = "\n".join(label for page in table_pages.values() for label in page.labels)
    assert [name for name in (*AWKWARD, "<i>ill</i>", "<u>sex</u>") if name not in labels] == []


def test_an_image_study_shows_pictures_of_its_prototypes_and_of_a_row(image_pages):
    n_pictures = {title: page.n_pictures for title, page in image_pages.items() if page.n_pictures}
    assert n_pictures == {"Overview": 1, "Prototypes": 3, "Maps": 2, "Cases": 2}


def test_a_study_with_an_encoder_shows_its_maps_with_their_checks(browser, site, encoded):
    pages = see_every_page(open_tab(browser, site, "encoded"))
    assert [error for page in pages.values() for error in page.errors] == []
    assert pages["Maps"].findings == [view_of(encoded).summary["findings"]["maps"]]
    assert pages["Maps"].n_pictures >= 3  # of predictions, of prototypes, and of near-duplicates
    assert pages["Prototypes"].n_pictures == 2  # of the refit, and of a fold


def test_an_images_heat_map_is_drawn_on_request(opened):
    reader = opened("encoded")
    reader.visit("Cases")
    n_before = reader.count("img")
    reader.press("Draw its heat map")
    assert reader.count("img") == n_before + 1


def test_an_image_study_opens_without_torch(image_pages, site):
    assert [mapped.path for mapped in site.server.memory_maps() if "libtorch" in mapped.path] == []


def test_the_server_talks_only_on_loopback(image_pages, site):
    assert addresses_in_use(site.server) == {"127.0.0.1"}


def test_a_double_click_on_the_front_selects_a_trial_on_every_page(opened, awkward):
    trial = study.load(awkward).pareto.query("not recommended")["trial"].iloc[-1]
    reader = opened("table")
    reader.visit("Search")
    reader.click_trial(trial, click_count=2)
    reader.visit("Prototypes")
    assert reader.chosen("Selected trial").startswith(f"Trial {trial},")
    assert reader.paragraphs("finding") == [prototypes.finding(view_of(awkward), trial)]


def test_the_margin_and_a_pages_menu_outlast_another_page_and_a_reload(opened, awkward):
    results = study.load(awkward)
    at_zero = results.at(0).summary["findings"]
    assert at_zero["cases"] != results.summary["findings"]["cases"]
    reader = opened("table")
    reader.visit("Search")
    reader.enter("Margin ε", "0")
    reader.choose("Across", "Davies-Bouldin")

    reader.visit("Cases")
    assert reader.paragraphs("finding")[0] == at_zero["cases"]
    reader.visit("Search")
    reader.reload()
    assert [reader.chosen("Study"), reader.chosen("Across")] == ["table", "Davies-Bouldin (lower is better)"]
    assert reader.paragraphs("finding")[0] == at_zero["search"]


def test_a_panels_table_and_figure_download_under_the_name_of_their_study(opened, awkward):
    reader = opened("table")
    reader.visit("Search")
    file = reader.download("pareto", "CSV")
    assert file.name == "table-pareto-accuracy-diversity.csv"
    assert pd.read_csv(io.BytesIO(file.content))["trial"].tolist() == study.load(awkward).pareto["trial"].tolist()
    assert "The front of accuracy against diversity" in texts_in(reader.download("pareto", "SVG").content)


def test_printed_on_a4_the_report_shows_every_table_within_the_page(browser, finished):
    page = browser.new_page(viewport={"width": A4_WIDTH, "height": 1000})
    page.goto((finished / "report.html").as_uri())
    page.emulate_media(media="print")
    edges = page.evaluate("[...document.querySelectorAll('table')].map(table => table.getBoundingClientRect().right)")
    page.close()
    assert len(edges) > 20
    assert 0 < min(edges) <= max(edges) <= A4_WIDTH


def test_a_row_is_looked_up_by_its_id(opened, awkward):
    view = view_of(awkward)
    expected = one_row.nearest_prototypes(view, view.trial(), row=7)
    reader = opened("table")
    reader.visit("Cases")
    reader.enter("Or any row", "=P7")
    assert expected.title in reader.paragraphs("title")
    assert expected.caption in reader.paragraphs("caption")


def test_a_second_trial_is_shown_with_the_first(opened):
    reader = opened("deeper/images")
    reader.visit("Prototypes")
    reader.choose("Compare with", 2)
    assert reader.count("img") == 4  # the refit and its nearest images, and a fold of each trial
    assert reader.download("prototypes", "PNG").content.startswith(b"\x89PNG")


def test_protopnet_shows_its_prototypes(opened):
    reader = opened("baselines")
    n_pictures = {title: reader.count("img") for title in reader.tour()}
    assert n_pictures["Prototypes"] == 3  # of the refit, its nearest images, and of a fold


def test_a_black_box_has_every_page_and_says_what_it_lacks(opened, baselines):
    reader = opened("baselines")
    reader.visit("Search")
    reader.choose("Selected trial", "black-box")
    reader.visit("Overview")
    for title in reader.tour():
        if title == "Prototypes":
            assert reader.paragraphs("absent") == [why_not(prototypes.decoded, view_of(baselines), 1)]
        elif title not in ("Effects", "Maps"):  # which have no charts for images
            assert reader.count(CHART) > 0, title


@pytest.mark.parametrize("name", ["empty", "failed"])
def test_without_a_complete_trial_every_page_says_so(opened, home, name):
    view = view_of(home / name)
    expected = {title: [why_not(StudyView.require_trials, view)] for title in PAGES}
    expected["Fairness"] = [why_not(fairness.gaps, view)]
    reader = opened(name)
    assert {title: reader.paragraphs("absent") for title in reader.tour()} == expected


def test_the_search_page_lists_the_trials_even_if_all_failed(opened):
    reader = opened("failed")
    reader.visit("Search")
    assert reader.paragraphs("title") == ["Failed trials"]
    assert reader.count(TABLE) == 1


def test_before_the_explanations_the_pages_show_the_rest(opened, home):
    view = view_of(home / "unexplained")
    reader = opened("unexplained")
    for title in reader.tour():
        if title == "Stability":
            reader.unfold(FOLDS)
            assert why_not(stability.folds, view) in reader.paragraphs("absent")
        elif title == "Performance":
            assert why_not(performance.roc, view) in reader.paragraphs("absent")
        elif title not in ("Fairness", "Maps"):
            assert reader.count(CHART) > 0, title


def test_shapley_values_that_are_not_stored_are_computed_on_request(opened, home):
    view = view_of(home / "unexplained")
    reader = opened("unexplained")
    reader.visit("Cases")
    assert why_not(one_row.shapley, view, 0, 0, "shap_out") in reader.paragraphs("absent")
    reader.press("Compute them now")
    assert reader.paragraphs("title")[-1] == one_row.shapley(view, 0, 0, "shap_out", compute=True).title


def test_any_page_follows_a_running_study(browser, tmp_path):
    fields = {"data": patients(), "target": "diagnosis", "trials": 3}
    run_here(tmp_path, stop_after=0, **fields)
    with served(tmp_path) as (address, _):
        reader = Reader(browser, address)
        reader.visit("Search")
        assert "0 of 3 trials" in reader.text
        findings = run_here(tmp_path, stop_after=2, **fields).summary["findings"]
        reader.page.get_by_text(findings["search"]).wait_for()
        close_tab(reader)


def test_plain_streamlit_stays_on_loopback(browser, home):
    with served(home / "empty", plain_streamlit=True) as (address, server):
        reader = Reader(browser, address)
        assert addresses_in_use(psutil.Process(server.pid)) == {"127.0.0.1"}
        close_tab(reader)


def test_a_study_of_lgmlvq_shows_each_class_its_profile(opened):
    reader = opened("localised")
    reader.visit("Stability")
    assert "Relevance by class" in reader.paragraphs("title")
    assert reader.unreadable_labels() == []
    assert len(pd.read_csv(io.BytesIO(reader.download("class-profiles", "CSV").content))) == 4 * 6
