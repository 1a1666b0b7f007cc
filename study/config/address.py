"""Where a study runs: on this machine, on a cluster that this machine is a node of, or behind a cluster file."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from study.errors import StudyError

LOCAL, AUTO = "local", "auto"
CLUSTER_FILE, UNFILLED = "cluster.yaml", "HEAD_ADDRESS"
ON_HEAD = "~/ray_bootstrap_config.yaml"  # `ray up` leaves the cluster's file there


def place(asked: str | None) -> str | Path:
    """LOCAL, an address that Ray takes, or a cluster file. A cluster that is named but down is an error later."""
    address = asked or os.environ.get("RAY_ADDRESS")
    if not address:
        if head_config():
            return AUTO
        filled = Path(CLUSTER_FILE).is_file() and _head_of(read_config(Path(CLUSTER_FILE))) not in (None, UNFILLED)
        return Path(CLUSTER_FILE).resolve() if filled else LOCAL
    if address in (LOCAL, AUTO) or re.fullmatch(r"([\w.-]+|\[[\w:]+\]):\d+", address):
        return address
    if (path := Path(address).expanduser()).is_file():
        if _head_of(read_config(path)) in (None, UNFILLED):
            raise StudyError(f"{address} is no Ray cluster file, or its head_ip is not filled in")
        return path.resolve()
    raise StudyError(
        f"--address must be local, a cluster's YAML file, or on one of its nodes auto or HOST:PORT; got {address!r}"
    )


def head_config() -> dict[str, Any]:
    """That of the cluster whose head this machine is; empty if it is none."""
    path = Path(ON_HEAD).expanduser()
    config = read_config(path) if path.is_file() else {}
    return config if "cluster_name" in config else {}


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise StudyError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    return config if isinstance(config, dict) else {}


def _head_of(config: dict[str, Any]) -> object:
    """Its address, or the kind of provider that knows it."""
    provider = config.get("provider")
    return provider.get("head_ip", provider.get("type")) if isinstance(provider, dict) else None
