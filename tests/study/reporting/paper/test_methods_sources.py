"""The methods text defines its terms, and names a departure from a paper only where the study made it."""

from study.reporting.panels.base import StudyView
from study.reporting.paper.methods_sources import definitions_and_departures
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from tests.helpers.studies import planted, run_here


def text_of(view):
    return " ".join(definitions_and_departures(view))


def test_a_study_of_gmlvq_defines_diversity_and_cip_and_names_its_penalty(view):
    text = text_of(view)
    assert "Diversity was coverage" in text
    assert "classification information profile (CIP)" in text
    assert "log-determinant penalty" in text
    assert "autoencoders" not in text


def test_plain_glvq_claims_no_matrix_penalty_or_volume_loss(tmp_path):
    space = {"prototypes_per_class": 1, "volume_scale": 0}
    run_here(tmp_path, data=planted(2, 2, 60), target="y", model="glvq", space=space, stop_after=1)
    text = text_of(StudyView(Snapshot(StudyFolder(tmp_path))))
    assert "Diversity was coverage" in text
    assert not [term for term in ("CIP", "penalty", "volume loss") if term in text]
