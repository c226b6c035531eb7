"""Environments that hold only some packages, and a machine with no network."""

import shutil
import subprocess
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import pytest
from packaging.requirements import Requirement

UNSHARE = ["unshare", "--net", "--map-root-user"]


class Traces(NamedTuple):
    """What a script printed, what it left in its home and temporary folders, and its calls out."""

    stdout: str
    stderr: str
    files: list[str]
    connections: int


def attempts_with_no_route(counters):
    """The kernel counts each connection or datagram that finds no route, DNS included."""
    rows = [line.split() for line in counters.splitlines()]
    # IPv4 has a row of names and a row of values. IPv6, if it is on, has a row for each counter.
    names, values = (row for row in rows if row[0] == "Ip:")
    ipv4 = int(values[names.index("OutNoRoutes")])
    ipv6 = sum(int(row[1]) for row in rows if row[0] == "Ip6OutNoRoutes")
    return ipv4 + ipv6


@pytest.fixture(scope="session")
def sealed(tmp_path_factory):
    """Runs a script in a network namespace of its own, with no variables and an empty home."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("a network namespace cannot be made here: that needs Linux and `unshare`")

    def run(script, *, scripts, cwd):
        home = tmp_path_factory.mktemp("home")
        (home / "tmp").mkdir()
        counters = tmp_path_factory.mktemp("net") / "snmp"
        env = {
            "HOME": home,
            "TMPDIR": home / "tmp",
            "PATH": f"{scripts}:/usr/bin:/bin",
            "PIP_CONFIG_FILE": "/dev/null",
            "OMP_NUM_THREADS": "1",
            "LANG": "C.UTF-8",
        }
        command = [*UNSHARE, "bash", "-ec", f"{script}\ncat /proc/net/snmp* > '{counters}'"]
        result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        files = [str(path.relative_to(home)) for path in home.rglob("*") if not path.is_dir()]
        connections = attempts_with_no_route(counters.read_text())
        return Traces(result.stdout, result.stderr, sorted(files), connections)

    return run


def dependencies(package, extra):
    """What an installed package requires on this system, with one extra or with "" for none."""
    for line in package.requires or ():
        requirement = Requirement(line)
        if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
            yield requirement


def installed_closure(requirements):
    """The installed packages that these requirements name, and all that those depend on."""
    packages = {}
    visited = set()
    waiting = [Requirement(line) for line in requirements]
    while waiting:
        wanted = waiting.pop()
        package = distribution(wanted.name)
        packages[package.name] = package
        for extra in {"", *wanted.extras}:
            if (package.name, extra) not in visited:
                visited.add((package.name, extra))
                waiting += dependencies(package, extra)
    return list(packages.values())


@pytest.fixture(scope="session")
def linked_environment():
    """Makes a virtual environment that has these requirements and no others.

    They are links to the installed packages, since copying PyTorch takes a minute.
    """

    def make(folder, requirements):
        venv.create(folder, symlinks=True)
        site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
        for package in installed_closure([*requirements, "pip"]):
            top_level = {file.parts[0] for file in package.files}
            for name in top_level - {"..", "__pycache__"}:
                if not (site / name).exists():
                    (site / name).symlink_to(package.locate_file(name))

    return make
