"""The real app in Chromium."""

import io
import re
import shutil

import pandas as pd
import psutil
import pytest

import study
from dashboards import __main__ as command
from dashboards import app
from tests.helpers.browser import CHROMIUM, PAGES, Reader, chromium, served
from tests.helpers.studies import AWKWARD, FIXED, patients, run_here

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
# Labels that reach beyond their chart, or were shortened, or lie on another one.
BAD_LABELS = """() => [...document.querySelectorAll('.stVegaLiteChart svg.marks')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll('text')].filter(t => t.textContent && t.getAttribute('opacity') != '0')
    .map(t => [t.textContent, t.getBoundingClientRect()]);
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  return labels.filter(([text, box], i) => text.includes('…') || box.left < frame.left - 2
    || box.right > frame.right + 2 || labels.slice(0, i).some(([, other]) => meet(box, other))).map(([text]) => text);
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def site(tmp_path_factory, awkward, pictured, baselines):
    """One server for a folder of studies."""
    home = tmp_path_factory.mktemp("site")
    shutil.copytree(awkward, home / "table")
    shutil.copytree(pictured[0], home / "deeper/images")
    shutil.copytree(baselines, home / "baselines")
    fields = {"data": patients(), "target": "diagnosis"}
    run_here(home / "empty", stop_after=0, trials=2, **fields)
    run_here(home / "failed", space={**FIXED, "prototypes_per_class": 2, "volume_scale": 1e308}, **fields)
    run_here(home / "unexplained", stop_after=1, trials=1, model="glvq", **fields)
    with served(home) as (address, server):
        yield home, address, server


@pytest.fixture
def opened(browser, site):
    readers = []

    def opened(name, theme="light"):
        readers.append(reader := Reader(browser, site[1], theme))
        if reader.chosen("Study") != name:
            reader.choose("Study", name)
        return reader

    yield opened
    for reader in readers:
        assert all(url.startswith((site[1], "data:", "blob:")) for url in reader.requests)
        reader.page.close()


def test_every_page_of_a_table_study_keeps_names_as_text(opened, awkward):
    reader, findings, seen = opened("table", "dark"), study.load(awkward).summary["findings"], ""
    openings = {"Overview": "features", "Search": "search", "Stability": "stability", "Cases": "cases"}
    for title in (*PAGES[1:], PAGES[0]):
        reader.visit(title)
        opening = reader.page.locator("p.finding").first.inner_text()
        assert opening == findings[openings[title]] if title in openings else "rial" in opening
        assert reader.page.locator(".stVegaLiteChart").count() and reader.page.get_by_test_id("stDataFrame").count()
        assert not reader.page.evaluate(BAD_LABELS), title
        assert not reader.page.locator(".stMain :is(b, i, u, em, .katex)").count()
        seen += "\n".join(reader.page.locator(".stVegaLiteChart text").all_text_contents())
    assert all(name in seen for name in (*AWKWARD, "<i>ill</i>", "<u>sex</u>"))


def test_a_click_selects_a_trial_everywhere_the_slider_redraws_and_files_download(opened, awkward):
    reader, results = opened("table"), study.load(awkward)
    trial = results.pareto.query("not recommended")["trial"].iloc[-1]
    reader.visit("Search")
    reader.click_trial(trial)
    assert reader.chosen("Selected trial").startswith(f"Trial {trial},")
    front = pd.read_csv(io.BytesIO(reader.download("pareto", "CSV")))
    assert front["trial"].tolist() == results.pareto["trial"].tolist()
    assert reader.download("pareto", "PDF").startswith(b"%PDF")
    reader.visit("Stability")
    assert f"Trial {trial}, fold by fold" in reader.text
    assert f"close to optimum: {len(results.summary['close_to_optimum']['trials'])}." in reader.text
    reader.slide("Home")
    narrow = results.at(0).summary
    assert narrow["findings"]["features"] != results.summary["findings"]["features"]
    assert narrow["findings"]["features"] in reader.text
    reader.visit("Cases")
    assert narrow["findings"]["cases"] in reader.text
    with reader.acting():
        reader.page.get_by_label("Or any row").fill("=P7")
        reader.page.keyboard.press("Enter")
    assert "The prototypes that =P7 resembles" in reader.text and f"Trial {trial} held it out" in reader.text


def test_every_page_of_an_image_study_opens_without_torch(opened, site):
    reader = opened("deeper/images")
    for title in (*PAGES[1:], PAGES[0]):
        reader.visit(title)
        assert reader.page.locator(".stVegaLiteChart").count() and "error" not in reader.text.split()
        assert not reader.page.evaluate(BAD_LABELS), title
        assert reader.page.locator(".stMain img").count() == (title in ("Prototypes", "Cases"))
    reader.visit("Prototypes")
    reader.choose("Beside it", 0)
    assert reader.page.locator(".stMain img").count() == 2
    assert reader.download("prototypes", "PNG").startswith(b"\x89PNG")
    server = psutil.Process(site[2].pid)
    assert not any("libtorch" in mapped.path for mapped in server.memory_maps())
    sockets = server.net_connections()
    assert {address.ip for own in sockets for address in (own.laddr, own.raddr) if address} == {"127.0.0.1"}


def test_a_black_box_has_every_page_and_says_what_it_lacks(opened):
    reader = opened("baselines")
    for title in ("Search", "Stability", "Fairness", "Cases", "Prototypes"):
        reader.visit(title)
    assert reader.page.locator(".stMain img").count() == 1
    reader.choose("Selected trial", 1)
    assert "a black box has neither prototypes nor a matrix" in reader.text
    for title in ("Cases", "Fairness", "Stability", "Search"):
        reader.visit(title)
        assert reader.page.locator(".stVegaLiteChart").count()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("empty", dict.fromkeys(PAGES, "No trial is complete yet") | {"Fairness": "--sensitive"}),
        (
            "failed",
            dict.fromkeys(PAGES, "Every trial failed") | {"Fairness": "--sensitive", "Search": "Failed trials"},
        ),
        ("unexplained", {"Stability": "explain_trials", "Fairness": "--sensitive", "Cases": "no stored Shapley"}),
    ],
)
def test_pages_say_what_would_fill_them(opened, name, expected):
    reader = opened(name)
    for title in (*PAGES[1:], PAGES[0]):
        reader.visit(title)
        assert expected.get(title, "rial") in reader.text


def test_plain_streamlit_stays_on_loopback_and_follows_a_running_study(browser, tmp_path):
    fields = {"data": patients(), "target": "diagnosis", "trials": 3}
    run_here(tmp_path, stop_after=0, **fields)
    plain = served(tmp_path, lambda port: ["streamlit", "run", app.__file__, "--server.port", port, "--", tmp_path])
    with plain as (address, server):
        reader = Reader(browser, address)
        assert "has run 0 of 3 trials" in reader.text
        run_here(tmp_path, stop_after=2, **fields)
        reader.page.get_by_text(re.compile("The best of 2 trials")).wait_for()
        assert {own.laddr.ip for own in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
        assert all(url.startswith((address, "data:", "blob:")) for url in reader.requests)


def test_a_place_without_studies_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit) as stop:
        command.main([str(tmp_path)])
    assert stop.value.code == 2 and "holds no study" in capsys.readouterr().err
