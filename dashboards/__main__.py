"""`python -m dashboards`: serve a study's dashboard to this machine alone."""

import argparse
import socket
from collections.abc import Sequence
from pathlib import Path

from study.errors import StudyError, exit_on_error
from study.store import Folder

ADDRESS = "127.0.0.1"
QUIET = {
    "server.address": ADDRESS,
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.toolbarMode": "minimal",
    "theme.base": "light",
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m dashboards", description="Show a study in the browser.")
    parser.add_argument("folder", metavar="DIR", help="a study folder, finished or still running")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    flags = parser.parse_args(arguments)
    with exit_on_error():
        folder = Folder(flags.folder)
        folder.manifest  # noqa: B018 - refuses what is no study
        if flags.port is not None:
            _check_port(flags.port)
    _serve(folder.path.resolve(), flags.port)


def _check_port(port: int) -> None:
    try:
        socket.create_server((ADDRESS, port)).close()
    except (OSError, OverflowError) as error:
        raise StudyError(f"--port {port} cannot be used: {error}") from None


def _serve(path: Path, port: int | None) -> None:
    from streamlit import net_util
    from streamlit.web import cli

    # A request from a foreign origin makes Streamlit look up this machine's addresses, and no option stops that.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    options = [f"--{name}={value}" for name, value in QUIET.items()]
    # Against a foreign page that points its own host name at this address.
    options += [f"--server.allowedHosts={host}" for host in (ADDRESS, "localhost")]
    if port is not None:
        options.append(f"--server.port={port}")
    cli.main(["run", str(Path(__file__).with_name("app.py")), *options, "--", str(path)])


if __name__ == "__main__":
    main()
