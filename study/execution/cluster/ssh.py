"""A cluster's head, reached with the address, user and key of its cluster file."""

import contextlib
import io
import shlex
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

from study.config.address import read_config
from study.errors import StudyError

SSH_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=accept-new",
    "ConnectTimeout=10",
    "ServerAliveInterval=10",
    "ControlMaster=auto",
    "ControlPersist=10",
)
NO_CONNECTION_STATUS = 255  # ssh's own, where any other status is the script's


class Unreachable(StudyError):
    """The head does not answer."""


@dataclass(frozen=True)
class Head:
    """The head's address, and the arguments with which ssh reaches it."""

    address: str
    ssh_arguments: tuple[str, ...]

    @classmethod
    def from_cluster_file(cls, path: Path, sockets: Path) -> Self:
        """Find the head of a cluster. All calls share one connection, whose socket lies in the folder `sockets`."""
        config = read_config(path)
        if config.get("docker"):
            raise StudyError(f"{path.name} runs Ray in Docker; run the study inside the head's container")
        provider = config["provider"]
        address = provider.get("external_head_ip") or provider.get("head_ip")
        of_cloud: tuple[str, ...] = ()
        if not address:
            # A cloud gives old addresses to new machines, whose keys the user's own list would refuse.
            of_cloud = ("-o", f"UserKnownHostsFile={sockets}/known_hosts")
            from ray.autoscaler import sdk  # only the cloud knows the address and the key

            try:
                config = sdk.bootstrap_config(config)
                address = sdk.get_head_node_ip(str(path))
            except Exception as error:  # each cloud's library has errors of its own
                raise Unreachable(f"the head of {path.name} was not found ({error})") from None
        return cls(str(address), _ssh_arguments(config.get("auth") or {}, sockets) + of_cloud)

    def run(self, script: str) -> bytes:
        """Run a shell script on the head, and return what it prints."""
        with self._shell(script) as (_, output):
            return output.read()

    def put(self, destination: str, entries: Mapping[str, Path]) -> None:
        """Copy files and folders to the head, each to its name below `destination`. Each appears whole."""
        script = f"""
            umask 077
            mkdir -p {destination}
            cd {destination}
            rm -rf .incoming
            mkdir .incoming
            tar -x --no-same-owner -C .incoming
            while read -r name; do
                mkdir -p "$(dirname "$name")"
                rm -rf "$name"
                mv ".incoming/$name" "$name"
            done < .incoming/.names"""
        names = "".join(f"{name}\n" for name in entries).encode()
        names_entry = tarfile.TarInfo(".names")
        names_entry.size = len(names)
        with self._shell(script) as (stream, _), tarfile.open(fileobj=stream, mode="w|", dereference=True) as archive:
            for name, path in entries.items():
                archive.add(path, name, filter=_unless_cache)
            archive.addfile(names_entry, io.BytesIO(names))  # last, so that a broken transfer moves nothing

    def get(self, origin: str, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each file in or below those names in the folder `origin`, in their order."""
        # All names are read before tar answers, or both sides could wait on a full pipe.
        script = f"cd {origin}; names=$(cat); printf '%s\\n' \"$names\" | tar -c -T -"
        with self._shell(script) as (stream, output):
            stream.write("\n".join(names).encode())
            stream.close()
            with tarfile.open(fileobj=output, mode="r|") as archive:
                for entry in archive:
                    file = archive.extractfile(entry) if entry.isfile() else None
                    if file is not None:
                        yield entry.name, file.read()

    @contextlib.contextmanager
    def _shell(self, script: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the input and the output of a script on the head, and raise afterwards if it has failed."""
        command = ["ssh", *self.ssh_arguments, "--", self.address, f"sh -ec {shlex.quote(script)}"]
        transfer_error = None
        with tempfile.TemporaryFile() as errors:
            ssh = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
            assert ssh.stdin is not None and ssh.stdout is not None
            try:
                with ssh:
                    yield ssh.stdin, ssh.stdout
                    ssh.stdin.close()
                    ssh.stdout.read()
            except (BrokenPipeError, tarfile.TarError) as error:
                transfer_error = error
            if ssh.returncode == 0 and transfer_error is None:
                return
            cause = _last_lines(errors) or transfer_error
        if ssh.returncode == NO_CONNECTION_STATUS:
            raise Unreachable(f"the head {self.address} does not answer ({cause})")
        raise StudyError(f"on the head {self.address}: {cause}")


def _ssh_arguments(auth: Mapping[str, Any], sockets: Path) -> tuple[str, ...]:
    """Translate the section `auth` of a cluster file."""
    arguments = []
    if auth.get("ssh_private_key"):
        key = Path(auth["ssh_private_key"]).expanduser()
        arguments += ["-i", str(key), "-o", "IdentitiesOnly=yes"]
    options = [*SSH_OPTIONS, f"ControlPath={sockets}/head"]
    if auth.get("ssh_user"):
        options.append(f"User={auth['ssh_user']}")
    if auth.get("ssh_proxy_command"):
        options.append(f"ProxyCommand={auth['ssh_proxy_command']}")
    for option in options:
        arguments += ["-o", option]
    return tuple(arguments)


def _unless_cache(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "__pycache__" in entry.name else entry


def _last_lines(file: IO[bytes]) -> str:
    """Return the last two lines of a file as one."""
    file.seek(0)
    lines = file.read().decode(errors="replace").strip().splitlines()
    return " ".join(lines[-2:])
