"""`python -m dashboards`: serve the dashboard, to this machine alone unless told otherwise.

Streamlit and the study's code are imported late, so that --help and refusals are quick.
"""

import argparse
import importlib
import socket
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, exit_on_error
from study.reporting.console.log import warnings_on_stderr

LOOPBACK = "127.0.0.1"
APP = Path(__file__).with_name("app.py")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command with those arguments, or else with the arguments of this process."""
    flags = _parser().parse_args(arguments)
    with warnings_on_stderr():
        with exit_on_error():
            _check_address(flags.host, flags.port)
            _preload(flags.folder)
        _serve(flags.folder.expanduser().resolve(), flags.host, flags.port)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m dashboards", description="Show a study in the browser.")
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a study, finished or still running, or a folder of studies"
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    parser.add_argument(
        "--host", default=LOOPBACK, metavar="ADDRESS", help="listen here instead; whoever reaches it sees the data"
    )
    return parser


def _check_address(host: str, port: int | None) -> None:
    """Refuse an address at which no server can listen."""
    try:
        socket.create_server((host, port or 0)).close()
    except (OSError, OverflowError) as error:
        flags = f"--host {host} --port {port}" if port else f"--host {host}"
        raise StudyError(f"{flags} cannot be used: {error}") from None


def _preload(place: Path) -> None:
    """Read the latest study and import the screens, so that the first page waits for neither."""
    from dashboards import loading

    latest = loading.find_studies(place)[0]
    _ = loading.open_study(latest).summary
    importlib.import_module("dashboards.app")


def _serve(place: Path, host: str, port: int | None) -> None:
    from streamlit.web import cli

    from dashboards.loading import stay_local

    stay_local()
    options = [f"--server.address={host}"]
    if port:
        options.append(f"--server.port={port}")
    if host != LOOPBACK:
        options.append("--server.allowedHosts=*")
    cli.main(["run", str(APP), *options, "--", str(place)])


if __name__ == "__main__":
    main()
