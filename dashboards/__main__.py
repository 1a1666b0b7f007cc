"""`python -m dashboards`: serve the dashboard, to this machine alone unless told otherwise."""

import argparse
import socket
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, exit_on_error

LOOPBACK = "127.0.0.1"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m dashboards", description="Show a study in the browser.")
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a study, finished or still running, or a folder of studies")
    add("--port", type=int, metavar="N", help="default: the first free one from 8501")
    add("--host", default=LOOPBACK, metavar="ADDRESS", help="listen here instead; whoever reaches it sees the data")
    flags = parser.parse_args(arguments)
    with exit_on_error():
        _check_address(flags.host, flags.port)
        from dashboards import loading as opening
        from dashboards import views  # noqa: F401 - the first page need not wait for these imports

        opening.current(opening.find_studies(flags.folder)[0]).results.summary  # noqa: B018 - nor for the study
    _serve(flags.folder.expanduser().resolve(), flags.host, flags.port)


def _check_address(host: str, port: int | None) -> None:
    try:
        socket.create_server((host, port or 0)).close()
    except (OSError, OverflowError) as error:
        raise StudyError(f"--host {host}{f' --port {port}' * bool(port)} cannot be used: {error}") from None


def _serve(path: Path, host: str, port: int | None) -> None:
    from streamlit.web import cli

    from dashboards.loading import stay_local

    stay_local()
    options = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if host != LOOPBACK:
        options.append("--server.allowedHosts=*")
    cli.main(["run", str(Path(__file__).with_name("app.py")), *options, "--", str(path)])


if __name__ == "__main__":
    main()
