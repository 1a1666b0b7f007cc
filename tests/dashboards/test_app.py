"""Every page, without a browser. tests/end_to_end has what needs one."""

import shutil
import sys

import pytest
from bs4 import BeautifulSoup
from streamlit.testing.v1 import AppTest

import study
from dashboards import access, app
from dashboards.running import queue
from dashboards.screens import new_study
from tests.helpers.studies import FORMAT_1, contents, patients, run_here

pytestmark = pytest.mark.slow

TITLES = [*app.SCREENS, *app.FOLDER_SCREENS]
SECTIONS = {
    "Performance": ["every-score-beside-ordinary-models", "were-there-enough-people"],
    "Effects": ["would-a-few-features-do", "who-was-studied"],
    "Stability": [
        "the-selected-trial-fold-by-fold",
        "ranks-among-the-good-models-and-clusters",
        "stability-against-chance",
        "why-explanations-vary",
    ],
    "Search": ["how-the-settings-bear-on-a-measure", "which-settings-count-most"],
    "Prototypes": ["the-latent-map", "how-training-went"],
    "Fairness": [
        "other-rates-by-group",
        "whom-the-prototypes-stand-for",
        "would-another-trial-be-fairer",
        "every-trial-s-gap-and-score",
    ],
    "Cases": ["disagreement-by-margin"],
}


def script():
    from dashboards import app

    app.main()


@pytest.fixture(scope="module")
def home(tmp_path_factory, finished):
    home = tmp_path_factory.mktemp("pages")
    shutil.copytree(FORMAT_1, home / "old", copy_function=shutil.copy)
    shutil.copytree(finished, home / "table", copy_function=shutil.copy)
    (home / "half copied").mkdir()
    shutil.copy(finished / "study.json", home / "half copied")
    patients(seed=2).to_csv(home / "new.csv", index=False)
    return home


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setattr(access, "_token", None)  # so that it is taken back after the test
    return access.allow_running()


@pytest.fixture
def opened(monkeypatch, home):
    """Opens the page of a title, with those choices in its address."""

    def opened(title, place=home, **choices):
        monkeypatch.setattr(sys, "argv", ["app.py", str(place)])
        monkeypatch.setattr(app, "FIRST_PAGE", title)
        page = AppTest.from_function(script, default_timeout=120)
        page.query_params.update({name: str(value) for name, value in choices.items()})
        return drawn(page)

    return opened


def drawn(element):
    page = element.run()
    assert [error.value for error in page.exception] == []
    return page


def said(page, style):
    markup = "".join(element.proto.body for element in page.get("html"))
    return [paragraph.text for paragraph in BeautifulSoup(markup, "html.parser").select(f".said.{style}")]


def control(elements, label):
    [found] = [element for element in elements if element.label.startswith(label)]
    return found


def in_address(page, name):
    value = page.query_params.get(name)
    return value[0] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["table", "old"])
@pytest.mark.parametrize("title", TITLES)
def test_each_page_draws_with_all_its_sections(opened, token, title, name):
    unfolded = {f"show_{section}": 1 for section in SECTIONS.get(title, [])}
    page = opened(title, token=token, study=name, compared="table//old", **unfolded)
    assert [text for text in said(page, "warning") if text.startswith("error")] == []
    is_lacking = title == "Maps" or (title, name) == ("Prototypes", "old")
    assert said(page, "title") or said(page, "heading") or (is_lacking and said(page, "absent"))
    assert all(section.children for section in page.expander if section.proto.expanded)
    assert sum(section.proto.expanded for section in page.expander) == len(unfolded)


def test_the_overview_is_the_four_answers_with_a_figure_each(opened, finished):
    page = opened("Overview", study="table")
    assert said(page, "answer") == [answer.text for answer in study.load(finished).answers]
    assert len(page.get("vega_lite_chart")) == 4
    assert "What not to conclude" in said(page, "heading")


def test_without_a_study_in_the_address_the_latest_readable_one_is_put_there(opened):
    assert in_address(opened("Maps"), "study") == "table"


def test_the_address_chooses_the_trial_the_margin_and_the_pages_menus(opened):
    page = opened("Search", study="table", trial=4, epsilon=0.005, across="davies_bouldin")
    assert control(page.selectbox, "Selected trial").value == "4"
    assert page.number_input[0].value == 0.005
    assert said(page, "title") == ["The front of accuracy against Davies-Bouldin"]


def test_each_choice_goes_into_the_address_and_another_study_drops_them(opened):
    page = drawn(control(opened("Search", study="table").selectbox, "Selected trial").select("3"))
    page = drawn(page.number_input[0].set_value(0.02))
    assert [in_address(page, name) for name in ("study", "trial", "epsilon")] == ["table", "3", "0.02"]
    page = drawn(control(page.selectbox, "Study").select("old"))
    assert [in_address(page, name) for name in ("study", "trial", "epsilon")] == ["old", None, None]


@pytest.mark.parametrize(("choice", "notice"), [({"trial": 99}, "trial '99'"), ({"epsilon": "nan"}, "ε = 'nan'")])
def test_a_choice_that_cannot_be_had_is_not_replaced_in_silence(opened, choice, notice):
    assert notice in said(opened("Maps", study="table", **choice), "warning")[0]


@pytest.mark.parametrize("name", ["gone", "../table", "half copied"])
def test_a_study_that_cannot_be_opened_is_not_replaced_by_another(opened, name):
    page = opened("Overview", study=name)
    assert said(page, "answer") == []
    assert name in " ".join(said(page, "absent") + said(page, "warning"))
    assert "table" in control(page.selectbox, "Study").options


def test_during_a_run_the_chosen_trial_stays_and_the_page_grows(opened, tmp_path):
    fields = {"data": patients(), "target": "diagnosis", "trials": 6, "stop_early": False, "space": {"max_steps": 20}}
    run_here(tmp_path, stop_after=2, **fields)
    page = drawn(control(opened("Maps", tmp_path).selectbox, "Selected trial").select("1"))
    assert "The study has stopped" in said(page, "warning")[0]
    run_here(tmp_path, stop_after=3, **fields)
    menu = control(drawn(page).selectbox, "Selected trial")
    assert (menu.value, len(menu.options)) == ("1", 5)


def test_a_lookup_shows_its_row_or_none_and_the_menu_takes_over_again(opened):
    page = drawn(opened("Cases", study="table").text_input[0].input("P0-41"))
    assert "The prototypes that P0-41 resembles" in said(page, "title")
    assert in_address(page, "row") == "41"

    page = drawn(page.text_input[0].input("43"))
    assert said(page, "title") == ["Rows on which good models disagree"]

    menu = control(page.selectbox, "The most disputed")
    name = menu.options[0].removeprefix("1. ")
    page = drawn(menu.select_index(0))
    assert f"The prototypes that {name} resembles" in said(page, "title")
    assert page.text_input[0].value == ""


def test_a_disputed_row_offers_a_fit_from_each_side(opened):
    options = control(opened("Cases", study="table").selectbox, "Look into the fit").options
    assert {option.rpartition(" ")[2] for option in options} == {"ill", "well"}


def test_computed_shapley_values_stay_when_a_control_changes(opened, tmp_path):
    run_here(tmp_path, stop_after=1, data=patients(), target="diagnosis", model="glvq", trials=2)
    page = drawn(control(opened("Cases", tmp_path).button, "Compute them now").click())
    page = drawn(control(page.selectbox, "Kind of Shapley value").select("shap_cost"))
    assert said(page, "title")[-1] == "Shapley values of P0-0"
    assert [text for text in said(page, "absent") if "Shapley" in text] == []


def test_the_list_marks_the_damaged_study_and_offers_no_change_without_the_flag(opened):
    page = opened("Studies")
    assert said(page, "title") == ["half copied", "table", "old"]
    assert ["Cannot be read" in badge.value for badge in page.markdown] == [True, False, False]
    assert list(page.button) == []


@pytest.mark.parametrize("title", app.NEED_RUNNING)
def test_without_the_flag_the_pages_that_write_do_not_exist(opened, title):
    page = opened(title)
    assert title not in page.session_state["pages"]
    assert list(page.get("file_uploader")) == []


@pytest.mark.parametrize("given", [{}, {"token": "wrong"}, {"token": ""}, {"token": "é"}])
@pytest.mark.parametrize("title", ["Overview", "Studies", "New study", "Predict"])
def test_without_the_token_a_page_shows_nothing(opened, token, title, given):
    page = opened(title, **given)
    assert {element.type for element in page.main if not hasattr(element, "children")} == {"html"}
    assert said(page, "warning") == [app.NO_TOKEN]
    assert said(page, "caption") == []


def test_predictions_are_those_of_the_model(opened, token, home):
    page = drawn(control(opened("Predict", token=token, study="table").selectbox, "Or choose").select("new.csv"))
    expected = study.load(home / "table").model().predict_table(home / "new.csv", on_note=lambda note: None)
    assert page.dataframe[0].value["predicted"].tolist() == expected["predicted"].tolist()


def test_the_form_shows_the_dry_run_takes_its_advice_and_queues_what_was_chosen(opened, token, tmp_path, monkeypatch):
    table = patients()
    table.loc[[3, 20, 50], "b"] = -999
    table.to_csv(tmp_path / "ward.csv", index=False)
    before = contents(tmp_path)
    launched = []
    monkeypatch.setattr(queue, "_launch", lambda place, name, fields: launched.append((name, fields)))
    monkeypatch.setattr(new_study, "go_to", lambda title, study: None)

    page = drawn(control(opened("Overview", tmp_path, token=token).selectbox, "Or choose").select("ward.csv"))
    page = drawn(control(page.selectbox, "The column of classes").select("diagnosis"))
    page = drawn(control(page.multiselect, "Groups that").select("sex"))
    assert page.dataframe[1].value["column"].tolist() == table.columns.tolist()
    assert "-999" in said(page, "warning")[0]

    page = drawn(control(page.button, "Take the advice").click())
    assert said(page, "warning") == []
    page = drawn(page.radio[0].set_value("quick"))
    drawn(control(page.button, "Start").click())
    assert launched == [
        (
            "ward",
            {
                "data": "ward.csv",
                "target": "diagnosis",
                "sensitive": ("sex",),
                "model": ("gmlvq",),
                "preset": "quick",
                "table": {"columns": {"b": {"missing": ["-999"]}}},
            },
        )
    ]
    assert contents(tmp_path) == before
