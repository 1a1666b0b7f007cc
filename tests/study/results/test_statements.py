"""The suite that every finding and every warning passes."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

import pytest

import study
from study.results.findings import registry as finding_registry
from study.results.findings.registry import FINDINGS
from study.results.snapshot import Snapshot
from study.results.statements import Finding, Severity, StudyWarning
from study.results.warnings import registry as warning_registry
from study.results.warnings.registry import WARNINGS
from study.storage.folder import StudyFolder
from tests.study.results.helpers import check_statement, run_small, with_stored_fits

ROOT = Path(__file__).parents[3]
every_kind = pytest.mark.parametrize("kind", [*FINDINGS, *WARNINGS], ids=lambda kind: kind.code)


def check_study(results):
    """Check every statement of a study, and that the summary has their sentences."""
    for statement in [*results.findings.values(), *results.warnings]:
        check_statement(statement)
    summary = results.summary
    assert summary["findings"] == {code: finding.sentence for code, finding in results.findings.items()}
    assert summary["warnings"] == [warning.sentence for warning in results.warnings]
    assert summary["warning_codes"] == [warning.code for warning in results.warnings]


@every_kind
def test_a_code_is_a_name_that_the_manual_lists(kind):
    assert re.fullmatch(r"[a-z_]+", kind.code)
    assert f"| `{kind.code}` |" in (ROOT / "docs" / "results.md").read_text()


@every_kind
def test_only_a_finding_has_the_severity_info(kind):
    assert (kind.severity is Severity.INFO) == issubclass(kind, Finding)


@every_kind
def test_no_field_hides_a_key_that_every_record_has(kind):
    assert not {field.name for field in fields(kind)} & {"code", "severity", "sentence"}


def test_no_two_kinds_share_a_code():
    codes = [kind.code for kind in [*FINDINGS, *WARNINGS]]
    assert len(set(codes)) == len(codes)


def test_the_statements_on_a_table_are_sound(finished):
    check_study(study.load(finished))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["awkward", "noise_folder", "three_markers_folder"])
def test_the_statements_on_other_tables_are_sound(name, request):
    check_study(study.load(request.getfixturevalue(name)))


@pytest.mark.slow
def test_the_statements_on_images_are_sound(pictured):
    check_study(study.load(pictured[0]))


@pytest.mark.slow
def test_the_statements_on_a_black_box_are_sound(baselines):
    check_study(study.load(baselines))


def test_the_statements_on_a_folder_of_the_first_format_are_sound():
    check_study(study.load(ROOT / "tests" / "folders" / "format-1"))


@pytest.mark.slow
def test_the_statements_are_sound_whichever_batches_have_run(small_copy):
    folder = StudyFolder(small_copy)
    for batch in reversed(Snapshot(folder).batches):
        folder.remove_batch(batch)
        check_study(study.load(small_copy))


@pytest.mark.parametrize("purpose", ["confirm", "reseed", "explain", "reliance"])
def test_the_statements_are_sound_while_one_batch_lags_behind(small_copy, purpose):
    folder = StudyFolder(small_copy)
    folder.remove_batch(Snapshot(folder).batch_of(purpose))
    check_study(study.load(small_copy))


def test_a_study_without_a_trial_says_nothing(tmp_path):
    results = run_small(tmp_path, stop_after=0)
    assert results.findings == {}
    assert results.warnings == []


def test_a_study_whose_only_trial_failed_has_no_findings(small_copy):
    results = with_stored_fits(small_copy, "search", lambda fits: fits.assign(status="failed"))
    check_study(results)
    assert results.findings == {}


def test_a_whole_study_has_every_finding_that_one_trial_allows(small):
    need_two_trials = {"strategies", "diversity", "costs", "prototype_cost", "families"}
    not_asked_for = {"covariates", "sites", "panels", "instability", "learning_curve"}
    absent = need_two_trials | not_asked_for | {"maps"}
    assert list(small.findings) == [kind.code for kind in FINDINGS if kind.code not in absent]


@pytest.mark.slow
def test_a_study_that_asks_for_the_further_clinical_fits_has_their_findings(confounded):
    assert {"covariates", "sites", "panels", "instability", "learning_curve"} <= set(study.load(confounded).findings)


def test_a_new_finding_is_one_class_and_one_line(small_folder, monkeypatch):
    @dataclass(frozen=True)
    class Size(Finding):
        code = "size"

        n_rows: int

        @classmethod
        def find(cls, study, chosen):
            return cls(study.folder.data.n_study_rows)

        @property
        def sentence(self):
            return f"The study has {self.n_rows} rows."

    monkeypatch.setattr(finding_registry, "FINDINGS", [*FINDINGS, Size])

    results = study.load(small_folder)
    assert results.findings["size"] == Size(n_rows=150)
    check_study(results)


def test_a_new_warning_is_one_class_and_one_line(small_folder, monkeypatch):
    @dataclass(frozen=True)
    class OneTrial(StudyWarning):
        code = "one_trial"
        severity = Severity.MINOR

        @classmethod
        def find(cls, study):
            if len(study.complete) == 1:
                yield cls()

        @property
        def sentence(self):
            return "Nothing was searched. Raise --trials."

    monkeypatch.setattr(warning_registry, "WARNINGS", [*WARNINGS, OneTrial])

    results = study.load(small_folder)
    assert results.warnings[-1] == OneTrial()
    check_study(results)
