import sys

import numpy as np
import pandas as pd
import pytest
import vl_convert
from scipy.stats import spearmanr
from streamlit.testing.v1 import AppTest

import study
from analysis import figures
from dashboards import app
from study.folds import fold_panels
from study.store import Folder
from tests.studies import run_here


def open_page(folder, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["app.py", str(folder)])
    page = AppTest.from_file(app.__file__, default_timeout=120).run()
    assert not page.exception
    return page


def test_the_page_shows_the_front_and_the_folds_of_every_trial(finished, monkeypatch):
    page = open_page(finished, monkeypatch)
    assert page.metric[0].value == f"{study.load(finished).summary['best']['accuracy']:.3f}"
    assert len(page.get("vega_lite_chart")) == 7
    for option in page.selectbox[1].options:
        assert not page.selectbox[1].select(option).run().exception


@pytest.mark.parametrize("batches", [0, 1])
def test_the_page_opens_on_a_running_study(tmp_path, monkeypatch, batches):
    run_here(tmp_path, stop_after=batches, data="iris")
    assert len(open_page(tmp_path, monkeypatch).metric) == 2 * batches


def test_fold_panels_show_the_stored_model(finished):
    results = study.load(finished)
    trial = results.summary["recommended"]["trial"]
    panels = fold_panels(Folder(finished), results.profiles, "confirm", trial, 1, 0)
    stored = results.profiles.query("purpose == 'confirm' and repeat == 1 and fold == 2")
    stored = stored.pivot(index="feature", columns="profile", values="value")
    drawn = panels.matrices.query("fold == 'Fold 3'").pivot(index="row", columns="column", values="value")
    np.testing.assert_allclose(drawn.abs().sum(axis=1), stored["cip"])
    cell = panels.correlations.query("fold == 'Fold 3' and row == 'CIP' and column == 'PFI'")["spearman"].item()
    assert cell == pytest.approx(spearmanr(stored["cip"], stored["pfi"]).statistic)
    assert panels.features[0] == "marker"


def test_charts_draw_awkward_names_as_text(finished):
    names = ["a.b[0]", "<b>'x\"", "datum.y"]
    profiles = pd.DataFrame([[3.0, 2, 1], [0, 0, 0]], ["cip", "shap_out"], names)
    charts = figures.fold_charts(figures.fold_panels({0: np.eye(3)}, {0: profiles}))
    pictures = {row: vl_convert.vegalite_to_svg(chart.to_dict()) for row, chart in charts.items()}
    assert all(">a.b[0]<" in pictures[row] and "&lt;b&gt;" in pictures[row] for row in ("ccm", "profiles"))
    assert ">n/a<" in pictures["agreement"]
    front = figures.front_chart(figures.front_points(study.load(finished).trials), ["accuracy"], ["volume_scale"])
    assert "recommended (" in vl_convert.vegalite_to_svg(front.to_dict())
