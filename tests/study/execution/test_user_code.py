"""Which of the user's files travel to a cluster."""

import pytest

from study.errors import StudyError
from study.execution.cluster.client import drive_remotely
from study.execution.cluster.ssh import Head
from study.execution.user_code import gather_user_code
from study.prepare import prepared


def gathered(tmp_path, monkeypatch, files, *models):
    for name, text in files.items():
        (tmp_path / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lab" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "lab")
    into = tmp_path / "code"
    tops = [path.name for path in gather_user_code(models, into)]
    return tops, sorted(str(path.relative_to(into)) for path in into.rglob("*") if path.is_file())


def test_a_module_travels_with_the_neighbours_that_it_imports_and_no_others(tmp_path, monkeypatch):
    files = {
        "lab_svm.py": "import numpy, os, study\ndef make():\n    from lab_kernels import rbf",
        "lab_kernels.py": "import lab_svm\nraise SystemExit",
        "lab_notes.py": "",
    }
    tops, _ = gathered(tmp_path, monkeypatch, files, "gmlvq", "lab_svm:make")
    assert tops == ["lab_kernels.py", "lab_svm.py"]


def test_a_package_travels_without_the_data_in_it(tmp_path, monkeypatch):
    files = {"lab_tools/__init__.py": "", "lab_tools/models/svm.py": "", "lab_tools/patients.csv": "a,b"}
    tops, copied = gathered(tmp_path, monkeypatch, files, "lab_tools.models.svm:make")
    assert tops == ["lab_tools"]
    assert copied == ["lab_tools/__init__.py", "lab_tools/models/svm.py"]


def test_what_is_installed_stays(tmp_path, monkeypatch):
    assert gathered(tmp_path, monkeypatch, {}, "sklearn.svm:SVC", "trainables:GMLVQ") == ([], [])


@pytest.mark.slow
def test_the_head_is_sent_the_module_beside_the_packages(tmp_path, monkeypatch):
    sent = {}

    class Recorder:
        address = "nowhere"

        def run(self, script):
            return b"\n\n\n\n"  # it has no run of this study

        def put(self, destination, entries):
            sent.update({name: path.read_text() for name, path in entries.items() if name.endswith(".py")})
            raise StudyError("enough")

    source = "from sklearn.svm import SVC as svm"
    (tmp_path / "lab_sent.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(Head, "from_cluster_file", lambda path, sockets: Recorder())
    fields = {"data": "iris", "model": "lab_sent:svm", "out": tmp_path / "study"}
    with prepared(fields) as folder, pytest.raises(StudyError, match="enough"):
        drive_remotely(folder, tmp_path / "cluster.yaml", on_event=lambda event: None)
    assert sent == {"code/lab_sent.py": source}
