"""`python -m dashboards`: serve the dashboard, to this machine alone unless told otherwise.

Streamlit and the study's code are imported late, so that --help and refusals are quick.
"""

import argparse
import gc
import importlib
import socket
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, command_name, exit_on_error
from study.reporting.console.log import warnings_on_stderr

LOOPBACK = "127.0.0.1"
FIRST_PORT = 8501
N_PORTS = 100
APP = Path(__file__).with_name("app.py")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command with those arguments, or else with the arguments of this process."""
    flags = _parser().parse_args(arguments)
    place = flags.folder.expanduser().resolve()
    with warnings_on_stderr():
        with exit_on_error():
            port = _usable_port(flags.host, flags.port)
            if flags.allow_run:
                _prepare_for_runs(place)
            _preload(place, may_be_empty=flags.allow_run)
        _serve(place, flags.host, port, flags.allow_run)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(command_name("python -m dashboards"), description="Show studies in the browser.")
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a study, finished or still running, or a folder of studies"
    )
    parser.add_argument(
        "--allow-run",
        action="store_true",
        help="let the page upload tables, run studies and predict, below DIR; it then needs the printed token",
    )
    parser.add_argument("--port", type=int, metavar="N", help=f"default: the first free one from {FIRST_PORT}")
    parser.add_argument(
        "--host", default=LOOPBACK, metavar="ADDRESS", help="listen here instead; whoever reaches it sees the data"
    )
    return parser


def _usable_port(host: str, asked: int | None) -> int:
    """Return the port asked for, or else the first free one. Refuse an address at which no server can listen."""
    for port in [asked] if asked else range(FIRST_PORT, FIRST_PORT + N_PORTS):
        try:
            socket.create_server((host, port)).close()
        except (OSError, OverflowError) as error:
            failure = error
        else:
            return port
    flags = f"--host {host} --port {asked}" if asked else f"--host {host}"
    raise StudyError(f"{flags} cannot be used: {failure}")


def _prepare_for_runs(place: Path) -> None:
    from study.checks import check_platform
    from study.storage.folder import StudyFolder

    check_platform()
    if StudyFolder(place).holds_study:
        raise StudyError(f"--allow-run needs a folder for studies, and {str(place)!r} is one study; name its parent")
    place.mkdir(parents=True, exist_ok=True)


def _preload(place: Path, may_be_empty: bool) -> None:
    """Read the latest study and import the screens, so that the first page waits for neither."""
    from dashboards import loading

    studies = loading.find_studies(place)
    if not studies and not may_be_empty:
        raise StudyError(f"{str(place)!r} holds no study. With --allow-run, you can start one from the page.")
    for latest in studies[:1]:
        try:
            _ = loading.open_study(latest).summary
        except StudyError:
            if latest == place:  # among several, a damaged one is only marked
                raise
    importlib.import_module("dashboards.app")
    gc.freeze()  # or every full collection would walk the libraries again, and hold up a page


def _serve(place: Path, host: str, port: int, allow_run: bool) -> None:
    from streamlit.web import cli

    from dashboards import access
    from dashboards.loading import stay_local
    from dashboards.running.workspace import MAX_UPLOAD_MEBIBYTES

    stay_local()
    options = [f"--server.address={host}", f"--server.port={port}", "--logger.hideWelcomeMessage=true"]
    options.append(f"--server.maxUploadSize={MAX_UPLOAD_MEBIBYTES if allow_run else 1}")
    if host != LOOPBACK:
        options.append("--server.allowedHosts=*")

    address = f"http://{host}:{port}/"
    if allow_run:
        address += f"?token={access.allow_running()}"
    print(f"Open this address in your browser:\n\n    {address}\n")
    if allow_run:
        print("Keep it to yourself: whoever has it can read your data and start studies.")
    print("Ctrl-C ends the dashboard. Studies that are running go on.", flush=True)
    cli.main(["run", str(APP), *options, "--", str(place)])


if __name__ == "__main__":
    main()
