"""A study whose recommended trial diverges after the search still ends, and claims nothing that it did not measure."""

import json
import shutil

import pytest

import study
from study.errors import StudyError
from study.reporting.catalogue import TABLES
from study.reporting.console.summary import print_summary
from study.reporting.outputs import conclude
from study.reporting.paper.methods_text import methods
from study.results.topics.base import Reason
from study.results.warnings.run import DivergedFits, DivergedShuffles
from study.results.warnings.scores import ConfirmationDiverged
from study.storage.folder import StudyFolder
from study.storage.keys import Batch
from tests.study.reporting.views import view_of
from tests.study.results.helpers import check_statement, rerun_diverging, run_small, warnings_of_kind

pytestmark = pytest.mark.slow

# A stage, how many of its fits diverge, and the warning that follows.
DIVERGENCES = [
    ("confirm", 1, ConfirmationDiverged(n_diverged=1, n_fits=3)),
    ("confirm", 2, ConfirmationDiverged(n_diverged=2, n_fits=3)),
    ("confirm", 3, ConfirmationDiverged(n_diverged=3, n_fits=3)),
    ("reseed", 1, DivergedFits(n_diverged=1, stages=("reseed",))),
    ("reseed", 3, DivergedFits(n_diverged=3, stages=("reseed",))),
    ("refit", 1, DivergedFits(n_diverged=1, stages=("refit",))),
]


@pytest.fixture
def diverge(small_copy, monkeypatch):
    return lambda purpose, n_fits: rerun_diverging(small_copy, purpose, n_fits, monkeypatch)


@pytest.mark.parametrize(("purpose", "n_fits", "warning"), DIVERGENCES)
def test_the_study_opens_whole_and_warns(diverge, small, purpose, n_fits, warning):
    results = diverge(purpose, n_fits)

    assert results.finished
    assert results.warnings == [warning]
    for statement in [*results.findings.values(), *results.warnings]:
        check_statement(statement)
    for name in TABLES:
        assert getattr(results, name).columns.tolist()[:2] == getattr(small, name).columns.tolist()[:2]


@pytest.mark.parametrize(("purpose", "n_fits", "warning"), DIVERGENCES)
def test_the_run_writes_its_summary_and_report(diverge, small_copy, purpose, n_fits, warning):
    diverge(purpose, n_fits)
    folder = StudyFolder(small_copy)

    print_summary(conclude(folder), folder)

    assert warning.code in json.loads((small_copy / "summary.json").read_text())["warning_codes"]
    assert (small_copy / "report.html").exists()


def test_a_run_goes_on_to_its_end_after_a_diverged_confirmation(diverge, small_copy):
    diverge("confirm", 1)
    folder = StudyFolder(small_copy)
    folder.remove_batch(Batch("refit", 0))
    assert run_small(small_copy).summary["finished"]


def test_a_confirmation_with_a_diverged_fit_has_no_score(diverge):
    results = diverge("confirm", 1)
    assert set(results.summary["confirmation"].values()) == {None}
    assert results.summary["beats_chance"] is None
    assert results.findings["accuracy"].confirmed is None
    assert "fresh splits" not in results.scores["rows"].tolist()


def test_a_confirmation_with_a_diverged_fit_withholds_verdicts_and_claims(diverge):
    results = diverge("confirm", 1)
    assert results.findings["features"].withheld is Reason.DIVERGED
    assert {claim["reason"] for claim in results.summary["claims"].values()} == {Reason.DIVERGED}
    assert results.orderings.empty


def test_the_stability_of_a_confirmation_comes_from_its_complete_fits(diverge):
    confirmed = diverge("confirm", 1).stability.query("purpose == 'confirm'")
    assert set(confirmed["pairs"]) == {1}


def test_a_confirmation_with_one_complete_fit_says_why_it_has_no_stability(diverge):
    by_kind = diverge("confirm", 2).summary["stability"]
    assert {entry["reason"] for entry in by_kind.values()} == {Reason.DIVERGED}


def test_fairness_is_not_judged_while_rows_lack_a_prediction(diverge):
    assert diverge("confirm", 1).summary["fairness"] is None


def test_variation_is_not_divided_without_every_reseeded_fit(diverge):
    assert diverge("reseed", 1).variation.empty


@pytest.mark.parametrize("n_fits", [1, 3])
def test_a_diverged_shuffle_is_left_out_and_does_not_count_as_beaten(finished, tmp_path, monkeypatch, n_fits):
    assert study.load(finished).summary["ccm_similarity"]["p_value"] == 1 / 20

    results = rerun_diverging(shutil.copytree(finished, tmp_path / "copy"), "shuffle", n_fits, monkeypatch)

    assert results.summary["ccm_similarity"]["p_value"] == 1 / 19
    assert warnings_of_kind(results, DivergedShuffles) == [DivergedShuffles(n_diverged=1, n_shuffles=19)]
    assert "from 18 shuffles" in methods(view_of(tmp_path / "copy"))


def test_a_diverged_refit_has_no_test_score(diverge):
    assert diverge("refit", 1).summary["test"] is None


def test_a_diverged_refit_gives_no_model(diverge):
    with pytest.raises(StudyError, match="diverged on all rows"):
        diverge("refit", 1).model()
