"""setup.cfg, the lists in requirements/ and the package's imports agree."""

import ast
import sys
from configparser import ConfigParser
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from spacy_negnap.errors import NegnapError, training_libraries

ROOT = Path(__file__).parents[2]
SETUP = ConfigParser()
SETUP.read(ROOT / "setup.cfg")


def ranges(text):
    lines = (line for line in text.splitlines() if line[:1].isalpha())
    return {canonicalize_name(r.name): r.specifier for r in map(Requirement, lines)}


def listed(name):
    """The list's first paragraph. Any others add to what setup.cfg says."""
    return ranges((ROOT / "requirements" / f"{name}.txt").read_text().split("\n\n")[0])


REQUIRED = ranges(SETUP["options"]["install_requires"])
DECLARED = REQUIRED | ranges("\n".join(SETUP["options.extras_require"].values()))


def imported_packages():
    for path in (ROOT / "spacy_negnap").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    homes = packages_distributions()
    undeclared = [
        package
        # IPython is imported only inside a notebook.
        for package in set(imported_packages()) - sys.stdlib_module_names - {"IPython"}
        if DECLARED.keys().isdisjoint(map(canonicalize_name, homes.get(package, [package])))
    ]
    assert not undeclared


def test_the_lowest_versions_are_the_declared_bounds():
    def versions(specifiers, operator):
        pairs = ((name, s) for name, specifier in specifiers.items() for s in specifier)
        return {name: Version(s.version) for name, s in pairs if s.operator == operator}

    pinned = {name: v for name, v in versions(listed("lowest"), "==").items() if name in DECLARED}
    assert pinned == versions(DECLARED, ">=")


def test_the_tested_versions_are_within_the_declared_ranges():
    for name, (pin,) in (listed("run") | listed("test")).items():
        assert name not in DECLARED or pin.version in DECLARED[name], name


def test_the_versions_that_make_demo_pins_allow_the_oldest_python():
    """By the metadata of those that are installed, which are the pins for the newest Python."""
    oldest = SETUP["options"]["python_requires"].removeprefix(">=")
    allowed = {
        (canonicalize_name(package.name), package.version): package.metadata.get("Requires-Python")
        for package in distributions()
    }
    lines = (ROOT / "requirements/run.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalpha()]
    pins = [r for r in pins if not r.marker or r.marker.evaluate({"python_version": oldest})]
    assert {canonicalize_name(pin.name) for pin in pins} == listed("run").keys()
    for pin in pins:
        (version,) = (specifier.version for specifier in pin.specifier)
        pythons = allowed.get((canonicalize_name(pin.name), version))
        assert oldest in SpecifierSet(pythons or ""), pin


def test_the_error_in_training_names_all_that_the_labelling_install_leaves_out():
    with pytest.raises(NegnapError) as raised, training_libraries():
        raise ModuleNotFoundError(name="torch")
    left_out = str(raised.value).partition("pip install ")[2].split()
    assert listed("inference") == {name: r for name, r in REQUIRED.items() if name not in left_out}
