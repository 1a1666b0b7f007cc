"""Folders as each format version stored them, made from the synthetic `patients` table."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import study
from study.reporting.catalogue import TABLES
from tests.helpers.studies import run_here

FOLDERS = sorted((Path(__file__).parents[2] / "folders").glob("format-*"))


@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
def test_a_stored_folder_opens_whole_and_extends(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "study")
    results = study.load(folder)
    then, now = (
        pd.json_normalize(summary)
        .iloc[0]
        .drop(["format_version", "pareto", "warnings", "recommended.reason"])
        .to_dict()
        for summary in (json.loads((folder / "summary.json").read_text()), results.summary)
    )
    for key, value in then.items():
        assert now[key] == pytest.approx(value), key
    unstored = {"prototypes", "epochs", "verdicts", "clusters", "variation"}  # its batches lack their files
    assert {name for name in TABLES if getattr(results, name).empty} == unstored
    extended = run_here(folder, folds=2, trials=3, verdict_trials=3)
    assert extended.finished
    assert set(extended.prototypes.query("purpose == 'search'")["trial"]) == {2}
    assert extended.trials["accuracy"][:2].tolist() == results.trials["accuracy"].tolist()
