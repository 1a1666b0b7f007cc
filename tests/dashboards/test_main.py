"""What the dashboard's command refuses before it starts a server."""

import shutil
import socket

import pytest

from dashboards import __main__ as command


@pytest.fixture
def refused(monkeypatch, capsys):
    monkeypatch.setattr(command, "_serve", lambda *_: pytest.fail("a server would have started"))

    def refused(*arguments):
        with pytest.raises(SystemExit) as stop:
            command.main([str(argument) for argument in arguments])
        assert stop.value.code == 2
        return capsys.readouterr().err

    return refused


def test_a_place_without_studies_is_refused(refused, tmp_path):
    assert str(tmp_path) in refused(tmp_path)


def test_a_port_in_use_is_refused(refused, finished):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        _, port = taken.getsockname()
        assert f"--port {port}" in refused(finished, "--port", port)


def test_running_needs_a_folder_for_studies_and_not_one_study(refused, finished):
    assert "parent" in refused(finished, "--allow-run")


def test_one_damaged_study_does_not_keep_the_server_from_starting(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path / "good")
    (tmp_path / "half copied").mkdir()
    shutil.copy(finished / "study.json", tmp_path / "half copied")
    served = []
    monkeypatch.setattr(command, "_serve", lambda place, *_: served.append(place))
    monkeypatch.setattr("gc.freeze", lambda: None)
    command.main([str(tmp_path)])
    assert served == [tmp_path]
