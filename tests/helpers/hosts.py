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
import time
import venv
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parents[2]
ADDRESSES = {"laptop": "10.77.0.1", "head": "10.77.0.2", "worker": "10.77.0.3"}
HOME, PROJECT = "/tmp/home", "/tmp/home/checkout"
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts", "--ipc"]
QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "off", "PIP_NO_INDEX": "1"}
QUIET |= {"PIP_NO_BUILD_ISOLATION": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}  # pip reads this 0 as "no isolation"
# Ray finds its own address by a route to a public one.
OWN_ADDRESS = """
import sys
if any(word in " ".join(sys.orig_argv) for word in ("/bin/ray", "/ray/", "study.execution.driver_main")):
    import ray._common.network_utils, ray._private.services
    for module in (ray._common.network_utils, ray._private.services):
        module.node_ip_address_from_perspective = lambda address=None: {address!r}
"""


def obstacle():
    """Why there can be no hosts here, if there cannot."""
    for program in ("unshare", "nsenter", "ip", "rsync", "ssh", "ssh-keygen", "/usr/sbin/sshd"):
        if not shutil.which(program):
            return f"needs {program}"
    probe = subprocess.run([*UNSHARE, "ip", "link", "add", "probe", "type", "bridge"], capture_output=True, text=True)
    return f"cannot make namespaces: {probe.stderr.strip()}" if probe.returncode else None


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Host:
    """`home` is its home folder as seen from outside."""

    def __init__(self, name, place, key, stack):
        self.address, self.home = ADDRESSES[name], place / name / "home"
        self._furnish(key)
        kept = {Path(path).resolve() for path in (sys.prefix, sys.base_prefix)}
        script = [
            "mount -t tmpfs none /run; mount -t tmpfs none /dev/shm; mkdir /run/outer /run/sshd",
            f"mount --rbind /tmp /run/outer; mount --bind {self.home}/passwd /etc/passwd",
            f"mount --bind {self.home.parent} /tmp; hostname {name}; mount --bind {HOME}/hosts /etc/hosts",
            *(
                f"mkdir -p {path}; mount --bind /run/outer/{path.relative_to('/tmp')} {path}"
                for path in kept
                if path.is_relative_to("/tmp")
            ),
            f"ip link set lo up; /usr/sbin/sshd -f {HOME}/sshd_config; echo ready; read -r _",
        ]
        # It ends, with all its processes, when this process does and its input closes.
        outer = subprocess.Popen([*UNSHARE, "bash", "-ec", "\n".join(script)], stdin=-1, stdout=-1)
        stack.enter_context(outer)
        assert outer.stdout.readline() == b"ready\n"
        [self.init] = psutil.Process(outer.pid).children()

    def _furnish(self, key):
        own = self.home / ".protostudy"
        venv.create(own, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": own}))
        (packages / "libraries.pth").write_text(os.path.realpath(sysconfig.get_path("purelib")))
        (packages / "sitecustomize.py").write_text(OWN_ADDRESS.format(address=self.address))
        for name, module in (("ray", "ray.scripts.scripts"), ("pip", "pip._internal.cli.main")):
            lines = [f"#!{HOME}/.protostudy/bin/python", f"from {module} import main", "raise SystemExit(main())"]
            (own / "bin" / name).write_text("\n".join(lines))
            (own / "bin" / name).chmod(0o755)
        settings = [
            f"HostKey {HOME}/key",
            f"AuthorizedKeysFile {HOME}/key.pub",
            "StrictModes no",
            "PermitRootLogin yes",
        ]
        files = {
            "sshd_config": "\n".join([*settings, "SetEnv " + " ".join(map("=".join, QUIET.items()))]),
            "passwd": f"root:*:0:0::{HOME}:/bin/bash\nsshd:*:100:65534::/run/sshd:/bin/false",
            "hosts": "\n".join(["127.0.0.1 localhost", *(f"{address} {name}" for name, address in ADDRESSES.items())]),
            "ray_bootstrap_config.yaml": "provider: {type: local}",  # or Ray asks the clouds where it runs
            ".bashrc": "",
        }
        for name, text in files.items():
            (self.home / name).write_text(text + "\n")
        for file in (key, key.with_suffix(".pub")):
            shutil.copy(file, self.home)

    def start(self, command, **options):
        environment = {
            "HOME": HOME,
            "PATH": f"{HOME}/.protostudy/bin:/usr/sbin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        } | QUIET
        enter = ["nsenter", f"--target={self.init.pid}", "--net", "--mount", "--pid", "--uts", "--ipc"]
        script = f"cd {PROJECT} 2>/dev/null || cd; {command}"
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        return subprocess.Popen([*enter, "bash", "-c", script], env=environment, text=True, **streams)

    def run(self, command, status=0):
        with self.start(command) as process:
            output = process.communicate(timeout=900)[0]
        assert process.returncode == status, output
        return output

    def processes(self, text):
        """Those of this host whose command holds the text."""
        found, space = [], Path(f"/proc/{self.init.pid}/ns/pid").readlink()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if Path(f"/proc/{process.pid}/ns/pid").readlink() == space and text in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def outside_attempts(self):
        names, values = (line.split() for line in self.run("grep ^Ip: /proc/net/snmp").splitlines())
        return int(values[names.index("OutNoRoutes")])


@contextlib.contextmanager
def hosts(place):
    """The three, by name. The laptop has the project, and its cluster.yaml with the four fields filled in."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", place / "key"], check=True)
    with contextlib.ExitStack() as stack:
        found = {name: Host(name, place, place / "key", stack) for name in ADDRESSES}
        laptop = found["laptop"]
        laptop.run(f"ip link add net type bridge; ip address add {laptop.address}/24 dev net; ip link set net up")
        for name in ("head", "worker"):
            link = f"ip link add {name} type veth peer name net netns {found[name].init.pid}"
            subprocess.run(["nsenter", f"--target={laptop.init.pid}", "--net", *shlex.split(link)], check=True)
            laptop.run(f"ip link set {name} master net up")
            found[name].run(f"ip address add {ADDRESSES[name]}/24 dev net; ip link set net up")
        for name in ("analysis", "dashboards", "study", "trainables"):
            shutil.copytree(CHECKOUT / name, laptop.home / "checkout" / name)
        for name in ("pyproject.toml", "constraints.txt", "README.md"):
            shutil.copy(CHECKOUT / name, laptop.home / "checkout")
        text = (CHECKOUT / "cluster.yaml").read_text()
        filled = {"HEAD_ADDRESS": ADDRESSES["head"], "WORKER_ADDRESS": ADDRESSES["worker"], "USER": "root"}
        for blank, value in (filled | {"~/.ssh/KEY": "~/key"}).items():
            text = text.replace(blank, value)
        (laptop.home / "checkout/cluster.yaml").write_text(text)
        yield found


def command(fields, out):
    settings = (
        f"{key}={json.dumps(value) if isinstance(value, dict | list) else value}" for key, value in fields.items()
    )
    return "exec " + shlex.join(["python", "-m", "study.run", "--out", out, "--set", *settings])
