"""Run a prepared folder on a cluster's head, and mirror its trials and batches here.

The run there depends on no connection: this side only looks now and then, so it can leave and come back.
"""

import hashlib
import itertools
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from study.errors import StudyError
from study.execution.cluster.ssh import Head, Unreachable
from study.execution.driver_process import PACKAGES
from study.execution.events import Event, OnEvent
from study.storage.folder import CHECKPOINTS, LOG, MANIFEST, REMOTE, REMOTE_HOME, StudyFolder
from study.storage.manifest import Manifest

POLL_SECONDS, PATIENCE = 3, 10  # looks that may fail in a row


@dataclass(frozen=True)
class State:
    """Of the run on the head. `request` stands for its spec and code, and `events` are those not seen before."""

    running: bool
    ended: bool
    request: str
    stored: set[str]
    events: list[Event]


def drive_remotely(folder: StudyFolder, cluster_file: Path, on_event: OnEvent) -> None:
    """Start the study on the head, or attach to it, and follow it to its end. Ctrl-C stops it there too."""
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:  # a socket's path must be short
        try:
            run = Run(folder, cluster_file, Head.of(cluster_file, Path(sockets)), on_event)
            state = run.look()
        except Unreachable as error:
            raise StudyError(f"{error}. Run `ray up {cluster_file}`, or pass --address local.") from None
        try:
            if state.request == run.request and (state.running or state.ended):
                on_event(Event(text=f"Attached to the study on {run.head.address}."))
            else:
                run.stop()
                run.start()
            run.follow()
        except KeyboardInterrupt:
            try:
                run.stop()
                run.close()
            except StudyError as error:
                on_event(Event(text=f"! The study may still be running there: {error}."))
            raise


class Run:
    """The head has a copy of the study only from `start` to `close`. For that time the folder holds REMOTE."""

    def __init__(self, folder: StudyFolder, cluster_file: Path, head: Head, on_event: OnEvent) -> None:
        self.folder, self.head, self._tell, self._seen = folder, head, on_event, 0
        mark = folder.path / REMOTE
        self._mark = mark.read_bytes() if mark.is_file() else f"{uuid.uuid4().hex}\n{cluster_file}".encode()
        self._place = f"{REMOTE_HOME}/{hashlib.sha256(self._mark).hexdigest()[:16]}"
        code = (file.read_bytes() for package in PACKAGES for file in sorted(package.rglob("*.py")))
        spec = folder.spec.model_dump_json(exclude={"address", "data", "test"}).encode()
        self.request = hashlib.sha256(b"".join([spec, *code])).hexdigest()

    def look(self) -> State:
        script = f"""
            cd {self._place} 2>/dev/null || {{ printf '\\n\\n\\n\\n'; exit; }}
            flock -n lock echo || echo running
            echo $(cat ended 2>/dev/null); echo $(cat request 2>/dev/null)
            echo $(find study/data study/trials study/batches study/{CHECKPOINTS} -mindepth 1 -maxdepth 1 2>/dev/null)
            tail -n +{self._seen + 1} events 2>/dev/null || true"""
        running, ended, request, names, *events, _ = self.head.run(script).decode().split("\n")
        stored = {name.removeprefix("study/") for name in names.split() if "/." not in name}
        return State(bool(running), bool(ended), request, stored, [Event.parse(line) for line in events])

    def start(self) -> None:
        self._tell(Event(text=f"Sending the study to {self.head.address}."))
        self.folder.write(REMOTE, self._mark)
        missing = [*sorted(self._stored() - self.look().stored), MANIFEST]
        entries = {f"study/{name}": self.folder.path / name for name in missing}
        self.head.put(self._place, {f"code/{package.name}": package for package in PACKAGES} | entries)
        # The run inherits the lock, so it is held from now until the run ends in any way.
        self.head.run(f"""
            cd {self._place}; exec 9>lock; flock -w 10 9
            rm -f ended; echo {self.request} >request; cd code
            PATH="$HOME/.protostudy/bin:$PATH" setsid python3 -m study.execution.cluster.head_main ../study ../ended \\
                </dev/null >../events 2>../errors &
            echo $! >../pid""")

    def stop(self) -> None:
        """If it runs. What it has stored comes here."""
        self.head.run(f"""
            cd {self._place} 2>/dev/null || exit 0
            flock -n lock true || {{ kill $(cat pid) || true; flock -w 60 lock true; }}""")
        self._fetch(self.look())

    def follow(self) -> None:
        failures, error = 0, None
        while True:
            try:
                if (state := self.look()).request != self.request:
                    raise StudyError(f"the study on {self.head.address} was replaced or removed by another command")
                self._fetch(state)
            except Unreachable as lost:
                if (failures := failures + 1) > PATIENCE:
                    raise StudyError(f"{lost}. The study may still run there; the same command attaches.") from None
            else:
                failures, self._seen = 0, self._seen + len(state.events)
                for event in state.events:
                    error = event.error or error
                    self._tell(event)
                if not state.running:
                    break
            time.sleep(POLL_SECONDS)
        self.close()
        if not state.ended:
            cause = error or f"the run ended early. {self.folder.path / LOG} has its log, and the same command goes on."
            raise StudyError(f"on the head {self.head.address}: {cause}")

    def close(self) -> None:
        """Take the rest of a run that has stopped, and remove its copy of the user's data."""
        if (state := self.look()).request:
            log = self.head.run(f"cd {self._place}; tail -qc 1000000 study/{LOG} errors 2>/dev/null || true")
            self.folder.write(LOG, log)
            there = Manifest.model_validate_json(self.head.run(f"cat {self._place}/study/{MANIFEST}"))
            spec = self.folder.spec.model_copy(update={"trials": there.spec.trials} if state.ended else {})
            self.folder.write_manifest(
                self.folder.manifest.model_copy(update={"spec": spec, "versions": there.versions})
            )
            self._take(sorted(name for name in state.stored if name.startswith(CHECKPOINTS)))
        self.head.run(f"rm -rf {self._place}")
        (self.folder.path / REMOTE).unlink(missing_ok=True)

    def _stored(self) -> set[str]:
        kinds = ("data", "trials", "batches", CHECKPOINTS)
        return {f"{kind}/{entry.name}" for kind in kinds for entry in self.folder.path.glob(f"{kind}/[!.]*")}

    def _fetch(self, state: State) -> None:
        """Trials first and in order, so that the folder opens at any moment."""
        new = {name for name in state.stored - self._stored() if name.startswith(("trials/", "batches/"))}
        self._take(sorted(new, key=lambda name: (not name.startswith("trials/"), name)))

    def _take(self, new: list[str]) -> None:
        files = self.head.get(f"{self._place}/study", new) if new else iter(())
        done: tuple[str, dict[str, bytes]] | None = None
        for name, own in itertools.groupby(files, lambda file: "/".join(file[0].split("/")[:2])):
            if name not in new or ".." in name:
                raise StudyError(f"the head {self.head.address} sent {name!r}, which was not asked for")
            self._keep(done)  # only the next entry, or a clean end, shows that one is whole
            done = name, {PurePosixPath(path).name: content for path, content in own}
        self._keep(done)

    def _keep(self, entry: tuple[str, dict[str, bytes]] | None) -> None:
        if entry is not None:
            name, files = entry
            if name.startswith("batches/"):
                self.folder.write_folder(name, files)
            else:
                self.folder.write(name, *files.values())
