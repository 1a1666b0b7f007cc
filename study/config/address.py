"""Where a study runs: on this machine, on a cluster that this machine is a node of, or behind a cluster file."""

import ipaddress
import os
import re
import socket
from pathlib import Path
from typing import Any

import psutil
import yaml

from study.errors import StudyError

LOCAL = "local"
AUTO = "auto"  # Ray's word for the cluster that this machine is a node of
HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\w:]+\]):\d+")  # an IPv6 address stands in brackets
CLUSTER_FILE = "cluster.yaml"
UNFILLED_HEAD = "HEAD_ADDRESS"  # what the repository's cluster file has in place of an address
CONFIG_ON_HEAD = "~/ray_bootstrap_config.yaml"  # `ray up` leaves the cluster's file there


def place(asked: str | None) -> str | Path:
    """Work out where a study runs. Whether a cluster answers is found out later.

    Parameters
    ----------
    asked
        The spec's `address`. Without one, RAY_ADDRESS decides, or else a cluster that is found from here.

    Returns
    -------
    str or Path
        `LOCAL`, an address that Ray takes, or the whole path of a cluster file.
    """
    address = asked or os.environ.get("RAY_ADDRESS")
    if not address:
        return _default_place()
    if address in (LOCAL, AUTO) or HOST_AND_PORT.fullmatch(address):
        return address

    path = Path(address).expanduser()
    if not path.is_file():
        forms = "local, a cluster's YAML file, or on one of its nodes auto or HOST:PORT"
        if asked:
            raise StudyError(f"--address must be {forms}; got {address!r}")
        raise StudyError(f"RAY_ADDRESS is {address!r}, which no study can use. Unset it, or pass --address: {forms}")
    if not _names_a_head(path):
        raise StudyError(f"{address} is no Ray cluster file, or its head_ip is not filled in")
    return path.resolve()


def head_config() -> dict[str, Any]:
    """Return the content of the file of the cluster whose head this machine is. It is empty on any other machine."""
    path = Path(CONFIG_ON_HEAD).expanduser()
    config = read_config(path) if path.is_file() else {}
    if "cluster_name" not in config:
        return {}
    # Where homes are shared, every machine sees the head's file.
    head = config.get("provider", {}).get("head_ip")
    return config if head is None or _is_this_machine(str(head)) else {}


def _is_this_machine(host: str) -> bool:
    addresses = {entry.address for entries in psutil.net_if_addrs().values() for entry in entries}
    try:
        address = socket.gethostbyname(host)
    except OSError:
        return False
    return address in addresses or ipaddress.ip_address(address).is_loopback


def read_config(path: Path) -> dict[str, Any]:
    """Read a cluster file. The result is empty if the file holds no mapping."""
    try:
        config = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        one_line = " ".join(str(error).split())
        raise StudyError(f"{path} is not valid YAML: {one_line}") from None
    return config if isinstance(config, dict) else {}


def _default_place() -> str | Path:
    """Return the cluster whose head this machine is, or that of a filled-in file here, or else this machine."""
    if head_config():
        return AUTO
    path = Path(CLUSTER_FILE)
    if path.is_file() and _names_a_head(path):
        return path.resolve()
    return LOCAL


def _names_a_head(cluster_file: Path) -> bool:
    """Tell whether the file gives its head's address, or a kind of provider that knows it."""
    provider = read_config(cluster_file).get("provider")
    if not isinstance(provider, dict):
        return False
    head = provider.get("head_ip", provider.get("type"))
    return head not in (None, UNFILLED_HEAD)
