"""Small studies for the tests of the results, and ways to make one go wrong."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd

import study
from study.fitting.run_job import plan_job, run_job
from study.results.snapshot import Snapshot
from study.results.statements import Severity
from study.storage.folder import StudyFolder
from tests.helpers.studies import FIXED, planted, run_here
from trainables.core.family import Family

THREE_TRIALS = {"target": "y", "trials": 3, "explain_trials": 1, "epsilon": 0.1}  # the opening ones


def small_table(count=150, seed=0):
    """Two features that tell the class, two that do not, and two sensitive groups."""
    table = planted(2, 2, count, seed)[["x0", "x1", "x2", "x3", "y"]]
    return table.assign(sex=np.where(np.arange(count) < count / 2, "f", "m"))


def run_small(out, **fields):
    """Run a study of one fixed trial, with test rows and a sensitive column, that deserves no warning."""
    data = {"data": small_table(), "test": small_table(20, seed=1), "target": "y", "sensitive": "sex"}
    return run_here(out, **{**data, "space": FIXED, **fields})


def rerun_diverging(path, purpose, n_fits, monkeypatch):
    """Run the first batch of a stage again, with its first fits diverging, and open the study."""
    folder = StudyFolder(path)
    snapshot = Snapshot(folder)
    batch = snapshot.batch_of(purpose)
    job = plan_job(folder, batch, snapshot.trials[batch.trial])
    train = Family.train

    def diverging(family, *arguments):
        outcomes = train(family, *arguments)
        diverged = [replace(fitted, model=None, converged=False, loss=np.nan) for fitted in outcomes[:n_fits]]
        return diverged + outcomes[n_fits:]

    with monkeypatch.context() as patch:
        patch.setattr(Family, "train", diverging)
        files = run_job(folder.data, job)
    folder.remove_batch(batch)
    folder.write_batch(batch, files)
    return study.load(path)


def with_stored_fits(path, purpose, change):
    """Pass the stored fits of a stage's first batch through `change`, and open the study."""
    folder = StudyFolder(path)
    file = folder.path_of(Snapshot(folder).batch_of(purpose)) / "fits.parquet"
    change(pd.read_parquet(file)).to_parquet(file)
    return study.load(path)


def with_manifest(path, **changes):
    """Change fields of the manifest, and open the study."""
    folder = StudyFolder(path)
    folder.write_manifest(folder.manifest.model_copy(update=changes))
    return study.load(path)


def check_statement(statement):
    """Check what holds for every finding and every warning."""
    record = statement.to_dict()
    assert json.loads(json.dumps(record, allow_nan=False)) == record
    assert record["code"] == statement.code
    assert Severity(record["severity"]) is statement.severity
    assert record["sentence"] == statement.sentence == str(statement)
    assert statement.sentence.endswith(".")
    assert not re.search(r"\b(nan|None)\b", statement.sentence)
    assert hash(replace(statement)) == hash(statement)  # only a record that cannot be changed has one


def warnings_of_kind(results, kind):
    """The study's warnings of one class, each checked."""
    found = [warning for warning in results.warnings if isinstance(warning, kind)]
    for warning in found:
        check_statement(warning)
    return found
