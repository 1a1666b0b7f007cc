"""A laptop, a head and a worker on one machine, on a network of their own with no way out.

Each has its own processes, since `ray stop` kills by name, and its own /tmp and home. In each home is a virtual
environment that sees this one's libraries, so that pip has only the project left to install.
"""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
ADDRESSES = {"laptop": "10.77.0.1", "head": "10.77.0.2", "worker": "10.77.0.3"}
# As a host sees them.
HOME = "/tmp/home"
PROJECT = f"{HOME}/checkout"
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts", "--ipc"]
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this 0 as "no isolation"
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
# Ray finds its own address by a route to a public one.
OWN_ADDRESS = """
import sys
if any(word in " ".join(sys.orig_argv) for word in ("/bin/ray", "/ray/", "study.execution.driver_main")):
    import ray._common.network_utils, ray._private.services
    for module in (ray._common.network_utils, ray._private.services):
        module.node_ip_address_from_perspective = lambda address=None: {address!r}
"""


def obstacle():
    """Return why there can be no hosts on this machine, or None if there can."""
    for program in ("unshare", "nsenter", "ip", "rsync", "ssh", "ssh-keygen", "/usr/sbin/sshd"):
        if not shutil.which(program):
            return f"needs {program}"
    probe = subprocess.run([*UNSHARE, "ip", "link", "add", "probe", "type", "bridge"], capture_output=True, text=True)
    return f"cannot make namespaces: {probe.stderr.strip()}" if probe.returncode else None


class Host:
    """One host, with an SSH server. It ends with the `stack`.

    Attributes
    ----------
    home, checkout
        Its home folder and the project in it, as seen from outside.
    init
        Its first process, whose namespaces `start` enters.
    """

    def __init__(self, name, place, key, stack):
        self.name = name
        self.address = ADDRESSES[name]
        self.home = place / name / "home"
        self.checkout = self.home / "checkout"
        self._make_virtual_environment()
        self._write_settings(key)
        command = [*UNSHARE, "bash", "-ec", self._boot_script()]
        outer = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert outer.stdout.readline() == b"ready\n"
        [self.init] = psutil.Process(outer.pid).children()

    def start(self, command):
        """Start a shell command on the host, in the project if it has one. Its errors are part of its output."""
        path = f"{HOME}/.protostudy/bin:/usr/sbin:/usr/bin:/bin"
        enter = ["nsenter", f"--target={self.init.pid}", "--net", "--mount", "--pid", "--uts", "--ipc"]
        return subprocess.Popen(
            [*enter, "bash", "-c", f"cd {PROJECT} 2>/dev/null || cd; {command}"],
            env={"HOME": HOME, "PATH": path, "LANG": "C.UTF-8", **QUIET},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, command, status=0):
        """Run a shell command on the host, check its exit status, and return its output."""
        with self.start(command) as process:
            output, _ = process.communicate(timeout=900)
        assert process.returncode == status, output
        return output

    def processes(self, text):
        """Return the processes of this host whose command holds the text."""
        namespace = _pid_namespace(self.init)
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if _pid_namespace(process) == namespace and text in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def study_copies(self):
        """Return the folders of the runs that were sent to this host."""
        return list(self.home.glob(".protostudy-runs/*"))

    def outside_attempts(self):
        """Return how often the host has tried to reach an address beyond its network."""
        names, values = self.run("grep ^Ip: /proc/net/snmp").splitlines()
        counters = dict(zip(names.split(), values.split(), strict=True))
        return int(counters["OutNoRoutes"])

    def _make_virtual_environment(self):
        environment = self.home / ".protostudy"
        venv.create(environment, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
        (packages / "libraries.pth").write_text(os.path.realpath(sysconfig.get_path("purelib")))
        (packages / "sitecustomize.py").write_text(OWN_ADDRESS.format(address=self.address))
        for name, module in {"ray": "ray.scripts.scripts", "pip": "pip._internal.cli.main"}.items():
            program = environment / "bin" / name
            program.write_text(f"#!{HOME}/.protostudy/bin/python\nfrom {module} import main\nraise SystemExit(main())")
            program.chmod(0o755)

    def _write_settings(self, key):
        variables = " ".join(f"{name}={value}" for name, value in QUIET.items())
        lines_by_file = {
            "sshd_config": [
                f"HostKey {HOME}/key",
                f"AuthorizedKeysFile {HOME}/key.pub",
                "StrictModes no",
                "PermitRootLogin yes",
                f"SetEnv {variables}",
            ],
            "passwd": [f"root:*:0:0::{HOME}:/bin/bash", "sshd:*:100:65534::/run/sshd:/bin/false"],
            "hosts": ["127.0.0.1 localhost", *(f"{address} {name}" for name, address in ADDRESSES.items())],
            "ray_bootstrap_config.yaml": ["provider: {type: local}"],  # or Ray asks the clouds where it runs
            ".bashrc": [],
        }
        for name, lines in lines_by_file.items():
            (self.home / name).write_text("\n".join(lines) + "\n")
        shutil.copy(key, self.home)
        shutil.copy(key.with_suffix(".pub"), self.home)

    def _boot_script(self):
        lines = [
            "mount -t tmpfs none /run",
            "mount -t tmpfs none /dev/shm",
            "mkdir /run/outer /run/sshd",
            "mount --rbind /tmp /run/outer",
            f"mount --bind {self.home}/passwd /etc/passwd",
            f"mount --bind {self.home.parent} /tmp",
            f"hostname {self.name}",
            f"mount --bind {HOME}/hosts /etc/hosts",
        ]
        # The host's own /tmp would hide a Python that lies in the outer one.
        for python in {Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}:
            if python.is_relative_to("/tmp"):
                lines.append(f"mkdir -p {python}")
                lines.append(f"mount --bind /run/outer/{python.relative_to('/tmp')} {python}")
        lines += [
            "ip link set lo up",
            f"/usr/sbin/sshd -f {HOME}/sshd_config",
            "echo ready",
            "read -r _",  # the host ends, with all its processes, when this process does and its input closes
        ]
        return "\n".join(lines)


def _pid_namespace(process):
    return Path(f"/proc/{process.pid}/ns/pid").readlink()


class Cluster(NamedTuple):
    laptop: Host
    head: Host
    worker: Host


@contextlib.contextmanager
def hosts(place):
    """Yield the three hosts. The laptop has the project, and its cluster.yaml with the four fields filled in."""
    key = place / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with contextlib.ExitStack() as stack:
        cluster = Cluster(*(Host(name, place, key, stack) for name in Cluster._fields))
        _connect(cluster)
        _copy_project(cluster.laptop.checkout)
        yield cluster


def _connect(cluster):
    """Join the head and the worker to a bridge on the laptop."""
    laptop = cluster.laptop
    laptop.run(f"ip link add net type bridge; ip address add {laptop.address}/24 dev net; ip link set net up")
    for host in (cluster.head, cluster.worker):
        link = f"ip link add {host.name} type veth peer name net netns {host.init.pid}"
        subprocess.run(["nsenter", f"--target={laptop.init.pid}", "--net", *shlex.split(link)], check=True)
        laptop.run(f"ip link set {host.name} master net up")
        host.run(f"ip address add {host.address}/24 dev net; ip link set net up")


def _copy_project(checkout):
    for name in ("analysis", "dashboards", "study", "trainables"):
        shutil.copytree(CHECKOUT / name, checkout / name)
    for name in ("pyproject.toml", "constraints.txt", "README.md"):
        shutil.copy(CHECKOUT / name, checkout)
    blanks = {
        "HEAD_ADDRESS": ADDRESSES["head"],
        "WORKER_ADDRESS": ADDRESSES["worker"],
        "USER": "root",
        "~/.ssh/KEY": "~/key",
    }
    text = (CHECKOUT / "cluster.yaml").read_text()
    for blank, value in blanks.items():
        text = text.replace(blank, value)
    (checkout / "cluster.yaml").write_text(text)


def study_command(fields, out):
    """Return the shell command that runs a study with those fields in the folder `out`."""
    settings = []
    for name, value in fields.items():
        text = json.dumps(value) if isinstance(value, dict | list) else value
        settings.append(f"{name}={text}")
    return "exec " + shlex.join(["python", "-m", "study.run", "--out", out, "--set", *settings])
