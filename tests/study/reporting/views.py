"""Open a study as the panels take it, and read what they draw."""

from xml.etree import ElementTree

from study.reporting.panels.base import StudyView
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder


def view_of(path):
    return StudyView(Snapshot(StudyFolder(path)))


def texts_in(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]
