"""The view of a study that panels are made from."""

import pytest

from study.errors import StudyError
from study.reporting.panels.base import NotAvailable


def test_the_default_trial_is_the_recommended_one(view):
    assert view.trial() == view.results.trials.query("recommended")["trial"].item()


def test_a_trial_that_has_not_run_is_refused(view):
    with pytest.raises(StudyError, match="trial 99"):
        view.trial(99)


def test_a_study_without_a_complete_trial_has_no_panel(all_failed):
    with pytest.raises(NotAvailable):
        all_failed.require_trials()


def test_only_the_recommended_trial_has_a_confirmation(view):
    assert [trial for trial in view.snapshot.complete if view.confirmation_of(trial)] == [view.trial()]


def test_a_topic_without_a_finding_is_skipped(begun):
    findings = begun.summary["findings"]
    assert begun.findings("search", "fairness", "accuracy") == [findings["search"], findings["accuracy"]]
