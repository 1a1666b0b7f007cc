"""Run a prepared folder on a cluster's head, and mirror its trials and batches here.

The run there depends on no connection: this side only looks now and then, so it can leave and come back.
On the head, a run has a folder with:

    code/, study/   the packages with any models of the user's, and the study, as sent from here
    request         a hash of the spec and the code that it was started with
    lock, pid       a lock that is held while it runs, and its process
    events, errors  what it prints
    ended           written only if it has reached its end
"""

import hashlib
import itertools
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from study.data.encoder.files import model_files
from study.errors import StudyError
from study.execution.cluster.ssh import Head, Unreachable
from study.execution.events import Event, OnEvent
from study.execution.processes import PACKAGES
from study.execution.user_code import gather_user_code
from study.storage.embedding_files import EMBEDDING
from study.storage.folder import CHECKPOINTS, ENCODER_COPY, LOG, MANIFEST, REMOTE, REMOTE_HOME, StudyFolder
from study.storage.manifest import Manifest

POLL_SECONDS = 3
MAX_FAILED_LOOKS = 10  # in a row
MAX_LOG_BYTES = 1_000_000
# An entry is a file or a batch directly in one of these folders of a study. It is copied whole or not at all.
ENTRY_FOLDERS = ("data", EMBEDDING, "trials", "batches", CHECKPOINTS)


@dataclass(frozen=True)
class RunState:
    """What one look at the head shows.

    Attributes
    ----------
    running
        Whether the run's process is alive.
    ended
        Whether the run has reached its end.
    request
        The hash of its spec and code. It is empty if the head has no run of this study.
    entries
        The entries of the study there, such as `batches/search-0003`.
    events
        Those that have not been shown yet.
    """

    running: bool
    ended: bool
    request: str
    entries: set[str]
    events: list[Event]


def drive_remotely(folder: StudyFolder, cluster_file: Path, on_event: OnEvent) -> None:
    """Start the study on the head, or attach to it, and follow it to its end. Ctrl-C stops it there too.

    Parameters
    ----------
    folder
        A prepared study, which the caller has locked.
    cluster_file
        The file with which `ray up` started the cluster.
    on_event
        Is called with each event of the run.
    """
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:  # a socket's path must be short
        code = [*PACKAGES, *gather_user_code(folder.spec.model, Path(sockets, "code"))]
        try:
            head = Head.from_cluster_file(cluster_file, Path(sockets))
            run = RemoteRun(folder, code, cluster_file, head, on_event)
            state = run.look()
        except Unreachable as error:
            raise StudyError(f"{error}. Run `ray up {cluster_file}`, or pass --address local.") from None
        try:
            if state.request == run.request and (state.running or state.ended):
                on_event(Event(text=f"Attached to the study on {head.address}."))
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


class RemoteRun:
    """A study's run on a head.

    The head has a copy of the study only from `start` to `close`. For that time the folder here holds the file
    REMOTE, whose random content names the run's folder there.
    """

    def __init__(
        self, folder: StudyFolder, code: list[Path], cluster_file: Path, head: Head, on_event: OnEvent
    ) -> None:
        self._folder = folder
        self._code = code
        self._head = head
        self._on_event = on_event
        self._n_events_shown = 0
        if (folder.path / REMOTE).is_file():
            self._mark = (folder.path / REMOTE).read_bytes()
        else:
            self._mark = f"{uuid.uuid4().hex}\n{cluster_file}".encode()
        self._run_folder = f"{REMOTE_HOME}/{hashlib.sha256(self._mark).hexdigest()[:16]}"
        self.request = _hash_of_request(folder, code)

    def look(self) -> RunState:
        """Ask the head for the state of the run."""
        entry_folders = " ".join(f"study/{name}" for name in ENTRY_FOLDERS)
        # The script prints four lines, any of which may be empty, and then the new events.
        script = f"""
            cd {self._run_folder} 2>/dev/null || {{ printf '\\n\\n\\n\\n'; exit; }}
            flock -n lock echo || echo running
            echo $(cat ended 2>/dev/null)
            echo $(cat request 2>/dev/null)
            echo $(find {entry_folders} -mindepth 1 -maxdepth 1 2>/dev/null)
            tail -n +{self._n_events_shown + 1} events 2>/dev/null || true"""
        whole_lines = self._head.run(script).decode().split("\n")[:-1]  # the last event may be half written
        running, ended, request, paths, *event_lines = whole_lines
        entries = {path.removeprefix("study/") for path in paths.split() if "/." not in path}
        events = [Event.from_line(line) for line in event_lines]
        return RunState(bool(running), bool(ended), request, entries, events)

    def start(self) -> None:
        """Send the code and what the head lacks of the study, and start the run."""
        self._on_event(Event(text=f"Sending the study to {self._head.address}."))
        self._folder.write(REMOTE, self._mark)
        missing = sorted(self._entries_here() - self.look().entries)
        code = {f"code/{package.name}": package for package in self._code}
        study = {f"study/{name}": self._folder.path / name for name in [*missing, MANIFEST]}
        encoder = self._folder.data.encoder
        if encoder is not None:
            study |= {
                f"study/{ENCODER_COPY}/{file.name}": file for file in model_files(encoder.folder(may_download=True))
            }
        self._head.put(self._run_folder, code | study)
        # The run inherits the lock, so it is held from now until the run ends in any way.
        self._head.run(f"""
            cd {self._run_folder}
            exec 9>lock
            flock -w 10 9
            rm -f ended
            echo {self.request} >request
            cd code
            PATH="$HOME/.protostudy/bin:$PATH" setsid python3 -m study.execution.cluster.head_main ../study ../ended \\
                </dev/null >../events 2>../errors &
            echo $! >../pid""")

    def stop(self) -> None:
        """Stop the run if it is alive, and fetch what it has stored."""
        self._head.run(f"""
            cd {self._run_folder} 2>/dev/null || exit 0
            flock -n lock true || {{ kill $(cat pid) || true; flock -w 60 lock true; }}""")
        self._fetch_new_work(self.look())

    def follow(self) -> None:
        """Show the run's events and fetch its work until it stops. Then close it, and raise if it stopped early."""
        error = None
        while True:
            state = self._catch_up()
            self._n_events_shown += len(state.events)
            for event in state.events:
                error = event.error or error
                self._on_event(event)
            if not state.running:
                break
            time.sleep(POLL_SECONDS)
        self.close()
        if not state.ended:
            log = self._folder.path / LOG
            cause = error or f"the run ended early. {log} has its log, and the same command goes on."
            raise StudyError(f"on the head {self._head.address}: {cause}")

    def close(self) -> None:
        """Fetch the rest of a run that has stopped, and remove the head's copy of the user's data."""
        state = self.look()
        if state.request:
            self._fetch_log()
            self._fetch_manifest(state)
            self._fetch(sorted(name for name in state.entries if name.startswith(CHECKPOINTS)))
        self._head.run(f"rm -rf {self._run_folder}")
        (self._folder.path / REMOTE).unlink(missing_ok=True)

    def _catch_up(self) -> RunState:
        """Look at the run and fetch its new work, with patience for a connection that comes and goes."""
        n_failed_looks = 0
        while True:
            try:
                state = self.look()
                if state.request != self.request:
                    raise StudyError(f"the study on {self._head.address} was replaced or removed by another command")
                self._fetch_new_work(state)
                return state
            except Unreachable as error:
                n_failed_looks += 1
                if n_failed_looks > MAX_FAILED_LOOKS:
                    raise StudyError(f"{error}. The study may still run there; the same command attaches.") from None
            time.sleep(POLL_SECONDS)

    def _entries_here(self) -> set[str]:
        entries: set[str] = set()
        for parent in ENTRY_FOLDERS:
            entries.update(f"{parent}/{path.name}" for path in self._folder.path.glob(f"{parent}/[!.]*"))
        return entries

    def _fetch_log(self) -> None:
        script = f"cd {self._run_folder}; tail -qc {MAX_LOG_BYTES} study/{LOG} errors 2>/dev/null || true"
        self._folder.write(LOG, self._head.run(script))

    def _fetch_manifest(self, state: RunState) -> None:
        """Take over what only the head knows: its libraries' versions, and with how many trials the search ended."""
        remote = Manifest.model_validate_json(self._head.run(f"cat {self._run_folder}/study/{MANIFEST}"))
        spec = self._folder.spec
        if state.ended:
            spec = spec.model_copy(update={"trials": remote.spec.trials})
        manifest = self._folder.manifest.model_copy(update={"spec": spec, "versions": remote.versions})
        self._folder.write_manifest(manifest)

    def _fetch_new_work(self, state: RunState) -> None:
        """Fetch embeddings, then trials in order, and then batches, so that the folder opens at any moment."""
        new = sorted(state.entries - self._entries_here())
        trials = [name for name in new if name.startswith("trials/")]
        batches = [name for name in new if name.startswith("batches/")]
        embeddings = [name for name in new if name.startswith(f"{EMBEDDING}/")]
        self._fetch(embeddings + trials + batches)

    def _fetch(self, entries: list[str]) -> None:
        """Copy those entries here. Each is stored once the next one begins, or the transfer has ended cleanly."""
        if not entries:
            return
        files = self._head.get(f"{self._run_folder}/study", entries)
        received = None
        for entry, entry_files in itertools.groupby(files, key=_entry_of):
            if entry not in entries or ".." in entry:
                raise StudyError(f"the head {self._head.address} sent {entry!r}, which was not asked for")
            if received is not None:
                self._store(*received)
            contents = {PurePosixPath(path).name: content for path, content in entry_files}
            received = (entry, contents)
        if received is not None:
            self._store(*received)

    def _store(self, entry: str, contents: dict[str, bytes]) -> None:
        if entry.startswith("batches/"):
            self._folder.write_folder(entry, contents)
        else:
            [content] = contents.values()
            self._folder.write(entry, content)


def _entry_of(file: tuple[str, bytes]) -> str:
    """Return the entry that a file belongs to: the first two parts of its path."""
    path, _ = file
    return "/".join(path.split("/")[:2])


def _hash_of_request(folder: StudyFolder, code: list[Path]) -> str:
    """Hash the spec and the code, but for the fields that a command may spell otherwise and still attach."""
    spec = folder.spec.model_dump_json(exclude={"address", "engine", "data", "test"})
    digest = hashlib.sha256(spec.encode())
    for package in code:
        for file in sorted(package.rglob("*.py")) if package.is_dir() else [package]:
            digest.update(file.read_bytes())
    return digest.hexdigest()
