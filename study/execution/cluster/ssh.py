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
from typing import IO

from study.config.address import read_config
from study.errors import StudyError

OPTIONS = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", "ConnectTimeout=10", "ServerAliveInterval=10"]
OPTIONS += ["ControlMaster=auto", "ControlPersist=10"]
NO_CONNECTION = 255  # ssh's own exit status


class Unreachable(StudyError):
    """The head does not answer."""


@dataclass(frozen=True)
class Head:
    address: str
    options: tuple[str, ...]

    @classmethod
    def of(cls, path: Path, sockets: Path) -> "Head":
        """Calls share one connection, whose socket lies in `sockets`."""
        config = read_config(path)
        if config.get("docker"):
            raise StudyError(f"{path.name} runs Ray in Docker; run the study inside the head's container")
        if not (address := config["provider"].get("external_head_ip") or config["provider"].get("head_ip")):
            from ray.autoscaler import sdk  # only the cloud knows the address and the key

            try:
                config, address = sdk.bootstrap_config(config), sdk.get_head_node_ip(str(path))
            except Exception as error:  # each cloud's library has its own
                raise Unreachable(f"the head of {path.name} was not found ({error})") from None
        auth, options = config.get("auth") or {}, [*OPTIONS, f"ControlPath={sockets}/head"]
        key = auth.get("ssh_private_key")
        given = {"User": auth.get("ssh_user"), "ProxyCommand": auth.get("ssh_proxy_command")}
        options += [f"{name}={value}" for name, value in given.items() if value]
        identity = ["-i", str(Path(key).expanduser()), "-o", "IdentitiesOnly=yes"] if key else []
        return cls(str(address), (*identity, *(word for option in options for word in ("-o", option))))

    def run(self, script: str) -> bytes:
        """What a shell script prints there."""
        with self._shell(script) as (_, output):
            return output.read()

    def put(self, place: str, entries: Mapping[str, Path]) -> None:
        """Copy files and folders to those names below `place`. Each appears whole."""
        script = f"""
            umask 077; mkdir -p {place}; cd {place}; rm -rf .incoming; mkdir .incoming
            tar -x --no-same-owner -C .incoming
            while read -r name; do mkdir -p "$(dirname "$name")"; rm -rf "$name"; mv ".incoming/$name" "$name"
            done < .incoming/.names"""
        with self._shell(script) as (stream, _), tarfile.open(fileobj=stream, mode="w|", dereference=True) as archive:
            for name, path in entries.items():
                archive.add(path, name, filter=lambda entry: None if "__pycache__" in entry.name else entry)
            names, listing = "".join(f"{name}\n" for name in entries).encode(), tarfile.TarInfo(".names")
            listing.size = len(names)
            archive.addfile(listing, io.BytesIO(names))

    def get(self, place: str, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The path and content of each file in or below those names, in their order."""
        script = f"cd {place}; names=$(cat); printf '%s\\n' \"$names\" | tar -c -T -"
        with self._shell(script) as (stream, output):
            stream.write("\n".join(names).encode())
            stream.close()
            with tarfile.open(fileobj=output, mode="r|") as archive:
                for entry in archive:
                    if file := entry.isfile() and archive.extractfile(entry):
                        yield entry.name, file.read()

    @contextlib.contextmanager
    def _shell(self, script: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        command = ["ssh", *self.options, "--", self.address, f"sh -ec {shlex.quote(script)}"]
        with tempfile.TemporaryFile() as errors:
            ssh, broken = subprocess.Popen(command, 0, None, subprocess.PIPE, subprocess.PIPE, errors), None
            assert ssh.stdin is not None and ssh.stdout is not None
            try:
                with ssh:
                    yield ssh.stdin, ssh.stdout
                    ssh.stdin.close()
                    ssh.stdout.read()
            except (BrokenPipeError, tarfile.TarError) as error:
                broken = error
            if ssh.returncode or broken:
                errors.seek(0)
                cause = " ".join(errors.read().decode(errors="replace").strip().splitlines()[-2:]) or broken
                if ssh.returncode == NO_CONNECTION:
                    raise Unreachable(f"the head {self.address} does not answer ({cause})")
                raise StudyError(f"on the head {self.address}: {cause}")
