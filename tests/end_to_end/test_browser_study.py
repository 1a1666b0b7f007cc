"""A whole study from the browser, as a biologist would make it.

It uses the cachexia table of examples/cachexia.yaml if the environment's CACHEXIA_CSV names that file. The table states
no licence, so otherwise a made-up one of the same shape stands in.
"""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import study
from study.storage.folder import StudyFolder
from tests.helpers.browser import CHROMIUM, Reader, chromium, served
from tests.helpers.studies import contents

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]


def cachexia():
    if "CACHEXIA_CSV" in os.environ:
        return Path(os.environ["CACHEXIA_CSV"]).read_bytes()
    is_ill = np.arange(77) < 47
    logarithms = np.random.default_rng(0).normal(4, 0.6, size=(77, 63))
    logarithms[:, :6] += is_ill[:, None]
    table = pd.DataFrame(np.exp(logarithms).round(2)).add_prefix("Metabolite ")
    table.insert(0, "Muscle loss", np.where(is_ill, "cachexic", "control"))
    table.insert(0, "Patient ID", [f"PIF_{number:03d}" for number in range(77)])
    return table.to_csv(index=False).encode()


def test_from_an_empty_folder_to_predictions_and_the_report_past_a_restart(tmp_path):
    place = tmp_path / "studies"
    table = cachexia()
    folder = StudyFolder(place / "muscle")
    with chromium() as browser:
        with served(place, allow_run=True) as (first_address, _):
            reader = Reader(browser, first_address, height=2400)
            reader.upload("../x.csv", table)
            reader.choose("The column of classes", "Muscle loss")
            reader.choose("The class that you look for", "cachexic")
            assert reader.paragraphs("finding")[0].startswith("77 rows with 63 features: 47 'cachexic', 30 'control'")
            reader.enter("The study's name", "muscle")
            reader.press("Start the study")
            reader.page.get_by_text("Step 1 of 2").wait_for()
            assert reader.outside_requests() == []
        assert folder.is_locked, "the run must outlive the server"
        assert [path.name for path in tmp_path.iterdir()] == ["studies"]
        assert (place / "uploads/x.csv").read_bytes() == table

        with served(place, allow_run=True) as (address, _):
            bare = address.partition("?")[0]
            for refused in (bare, f"{bare}new-study", f"{bare}predict?{first_address.partition('?')[2]}"):
                stranger = Reader(browser, refused)
                assert stranger.text.strip().startswith("This dashboard needs its token")
                assert stranger.count("input, button, a") == 0
                stranger.page.close()

            reader = Reader(browser, address)
            reader.page.get_by_text("Use GMLVQ").wait_for()
            reader.page.get_by_text("The study is running").wait_for(state="detached")
            reader.reload()
            results = study.load(folder.path)
            assert results.finished
            assert reader.paragraphs("answer") == [answer.text for answer in results.answers]

            report = reader.save("The report")
            assert report.name == "muscle-report.html"
            assert BeautifulSoup(report.content, "html.parser").select_one("p.answer").text == results.answers[0].text
            spec = reader.save("The spec")

            new_rows = pd.read_csv(io.BytesIO(table)).drop(columns="Muscle loss").iloc[::10]
            reader.visit("Predict")
            reader.upload("new.csv", new_rows.to_csv(index=False).encode())
            predicted = pd.read_csv(io.BytesIO(reader.save("Predictions as CSV").content))
            expected = results.model().predict_table(new_rows, on_note=lambda note: None)
            assert predicted["predicted"].tolist() == expected["predicted"].tolist()
            assert predicted["id"].tolist() == new_rows["Patient ID"].tolist()
            reader.page.close()

        before = contents(place)
        with served(place) as (address, _):
            reader = Reader(browser, f"{address}/studies")
            links = [name.strip() for name in reader.page.get_by_role("link").all_inner_texts()]
            assert "Studies" in links
            assert {"New study", "Predict"}.isdisjoint(links)
            assert reader.count("button") == 0
        assert contents(place) == before

    # The command line takes the spec for this very study, and so has nothing left to do.
    (place / "uploads" / spec.name).write_bytes(spec.content)
    command = [sys.executable, "-m", "study.run", place / "uploads" / spec.name, "--out", folder.path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert results.answers[0].text in " ".join(printed.split())
