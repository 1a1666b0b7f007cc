"""What figures, files and the report show, without a browser."""

import base64
import shutil
from xml.etree import ElementTree

import altair as alt
import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

import study
from analysis.figures.style import short
from analysis.prototypes import projection as latent
from study import export
from study.data.preprocessing import TablePreprocessor
from study.reporting.figure_files import figure_file
from study.reporting.panels import latent as latent_panels
from study.reporting.panels import one_row as cases
from study.reporting.panels import prototypes, search, stability
from study.reporting.panels.base import StudyView
from study.reporting.table_files import write_table
from study.results.snapshot import Snapshot
from study.storage.folder import INDEX, StudyFolder
from study.storage.keys import Batch, FitKey
from tests.helpers.studies import AWKWARD, patients


def opened(folder):
    return StudyView(Snapshot(StudyFolder(folder)))


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("what", export.FIGURES)
def test_every_figure_is_valid_and_draws(awkward, tmp_path, what):
    export.main([str(awkward), "--what", what, "--to", str(tmp_path / "f.svg")])
    assert len(texts((tmp_path / "f.svg").read_bytes())) > 3
    assert 'font-family="sans-serif"' not in (tmp_path / "f.svg").read_text()


def test_the_exported_front_carries_parameters_and_errors(finished, tmp_path):
    for name in ("f.xlsx", "f.png", "f.pdf"):
        export.main([str(finished), "--what", "pareto", "--to", str(tmp_path / name)])
    with Image.open(tmp_path / "f.png") as image:
        assert image.width > 2000 and (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")
    front, fits = (
        pd.read_excel(tmp_path / "f.xlsx", engine="openpyxl"),
        study.load(finished).fits.query("purpose == 'search'"),
    )
    assert {"trial", "volume_scale", "prototypes_per_class"} <= set(front)
    for name in ("accuracy", "diversity"):
        expected = np.sqrt((1 / 6 + 1 / 2) * fits.groupby("trial")[name].var())[front["trial"]]
        assert front[f"{name}_error"].tolist() == pytest.approx(expected.tolist())
    alt.LayerChart.from_dict(search.front(opened(finished)).spec)  # validates it


def test_text_stays_text_in_excel_and_latex(tmp_path):
    names = [*AWKWARD, "{=1+1}", "http://a.b", "[x] & y~^#{}--"]
    table = pd.DataFrame({"=head": names, "value": [1234.56, -2.5e-7, np.nan, *[1.0] * (len(names) - 3)]})
    for suffix in ("xlsx", "tex", "csv"):
        write_table(table, tmp_path / f"t.{suffix}")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (n, "s", None) for n in ["=head", *names]
    ]
    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert lines[4:8] == [
        r"\textless{}b\textgreater{}x\textless{}/b\textgreater{} & $1235$ \\",
        r"a.b{[}0{]} & $-2.5\mathrm{e}{-}07$ \\",
        r"=1+1 &  \\",
        r"50\%\_x & $1$ \\",
    ]
    assert lines[-3] == r"{[}x{]} \& y\textasciitilde{}\textasciicircum{}\#\{\}-{}-{} & $1$ \\"
    assert (tmp_path / "t.csv").read_text().startswith("'=head,")


def test_the_report_is_one_offline_file_of_text_and_pictures(awkward):
    source = (awkward / "report.html").read_text()
    page, summary = BeautifulSoup(source, "html.parser"), study.load(awkward).summary
    assert all(sentence in page.text for sentence in [*summary["findings"].values(), *summary["warnings"]])
    assert not page.select("script, link, a, i, u, iframe") and "x" not in [tag.text for tag in page("b")]
    kinds, pictures = zip(*(image["src"].split(",") for image in page("img")), strict=True)
    assert set(kinds) == {"data:image/svg+xml;base64"} and len(pictures) >= 10
    assert set(AWKWARD) <= {text for picture in pictures for text in texts(base64.b64decode(picture))}
    assert "=P" not in page.text  # the rows' IDs


def test_the_methods_paragraph_says_what_ran(finished, awkward, pictured):
    table, plain, images = (
        BeautifulSoup((folder / "report.html").read_text(), "html.parser").find(id="methods").text
        for folder in (finished, awkward, pictured[0])
    )
    facts = ["90 rows with 5 features", "3 of GMLVQ", "3 of GLVQ", "3-fold cross-validation, repeated 2 times"]
    facts += ["19 shuffles of the labels", "30 test rows", "took the median", "gradient boosting", "within 0.2 of"]
    assert all(fact in table and fact not in plain for fact in facts)
    assert "16 patches" in images and "1 of PanVAE" in images and "sampled from 2 antithetic" in images


def test_a_perfect_score_still_has_an_interval(pictured):
    corrected = study.load(pictured[0]).summary["corrected"]
    assert corrected["accuracy"] == 1 and corrected["score_low"] == pytest.approx(36 / (36 + 1.96**2), abs=1e-4)


def test_fold_panels_show_the_stored_model(finished):
    view = opened(finished)
    panels = stability.fold_cells(view, view.trial(), 1, 0)
    stored = view.results.profiles.query("purpose == 'confirm' and repeat == 1 and fold == 2")
    stored = stored.pivot(index="feature", columns="profile", values="value")
    drawn = panels.matrices.query("fold == 'Fold 3'").pivot(index="row", columns="column", values="value")
    np.testing.assert_allclose(drawn.abs().sum(axis=1), stored["cip"])
    cell = panels.correlations.query("fold == 'Fold 3' and row == 'CIP' and column == 'PFI'")["spearman"].item()
    assert cell == pytest.approx(spearmanr(stored["cip"], stored["pfi"]).statistic)
    assert panels.features[0] == "marker"


def test_prototypes_are_shown_in_the_users_units_beside_real_rows(finished):
    features = patients()[["a", "marker", "ward"]].assign(constant=7.0).dropna(ignore_index=True)
    coding = TablePreprocessor.fit(features)
    pd.testing.assert_frame_equal(coding.show(coding.apply(features)), features)
    table = prototypes.decoded(opened(finished), 0).table.set_index("feature")
    ill, well = (float(table.loc["marker", name]) for name in ("ill #0", "well #1"))
    assert ill > 2 and well < 1
    nearest = patients().set_index("code").loc[table.loc["(row)", "nearest to ill #0"]]
    assert table.loc[["marker", "ward"], "nearest to ill #0"].tolist() == [str(nearest["marker"]), nearest["ward"]]


def test_a_row_is_shown_by_the_fit_that_held_it_out(finished):
    view, data = opened(finished), StudyFolder(finished).data
    row, trial = cases.find_row(view, "P0-41"), view.trial()
    assert row == cases.find_row(view, "43") == 41
    key = FitKey(0, int(StudyFolder(finished).folds("search")[0, row]), 0)
    fit = StudyFolder(finished).stored_fits(Batch("search", trial))[key]
    embedded = fit.preprocessor.apply(data.features.iloc[[row]]) @ fit.arrays["omega"].T
    distances = cdist(embedded, fit.arrays["prototypes"])[0]
    shown = cases.nearest_prototypes(view, trial, row)
    assert shown.chart.data["value"].tolist() == pytest.approx(np.sort(distances)[:3])
    assert shown.table.columns[2].endswith(f"#{distances.argmin()}")
    stored = cases.shapley(view, trial, row, "shap_cost").table
    assert (
        stored["feature"][0]
        == cases._computed_shapley(view, trial, row, "shap_cost").nsmallest(1, "value")["feature"].item()
    )
    assert stored["feature"][0] == "marker"


def test_hulls_of_a_square():
    rows = np.array([(x, y) for x in np.linspace(-1, 1, 11) for y in np.linspace(-1, 1, 11)])
    corners = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1], [9, 9]])
    found = latent.hulls(rows, rows, np.zeros(121, int), 0.57 * corners, np.zeros(5, int), np.arange(5) < 4)
    assert found.groupby("hull")["x"].max().to_dict() == pytest.approx({"class": 1, "covered": 0.6})
    turned, moved = latent.principal(rows @ [[3.0, 0, 4], [0, 1, 0]], np.array([[3.0, 0, 4]]))
    assert np.abs(moved[0]) == pytest.approx([5, 0, 0]) and np.abs(turned).max(axis=0) == pytest.approx([5, 1, 0])


def test_the_umap_plane_keeps_classes_apart(finished):
    pytest.importorskip("umap")
    table = latent_panels.latent_map(opened(finished), 0, "UMAP").table
    distances = cdist(points := table[["x", "y"]], points) + 1e9 * np.eye(len(table))
    assert (table["label"] == table["label"][distances.argmin(axis=1)].to_numpy()).mean() > 0.8


def test_pictures_export_in_every_format(pictured):
    exhibit = prototypes.decoded(opened(pictured[0]))
    assert figure_file(exhibit, ".pdf").startswith(b"%PDF")
    assert ElementTree.fromstring(figure_file(exhibit, ".svg"))[0].get("href").startswith("data:image/png")


def test_long_names_are_shortened_but_stay_distinct():
    names = ["a" * 50 + middle + "z" * 50 for middle in "12"]
    assert len(set(short(names))) == 2 and max(map(len, short(names))) < 100
    assert short(["a\nb", "c" * 90]) == ["a b", "c" * 90]


def test_the_index_only_repeats_the_batches(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "s")
    (folder / INDEX).write_text("cut short")
    assert study.load(folder).summary == study.load(finished).summary
    pd.testing.assert_frame_equal(study.load(folder).trials, study.load(finished).trials, check_exact=True)
