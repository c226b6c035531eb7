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

from spacy_negnap.errors import NegnapError, explain_missing_training_library

ROOT = Path(__file__).parents[2]
SETUP = ConfigParser()
SETUP.read(ROOT / "setup.cfg")


def requirements_in(text):
    """Comments and pip's own options are passed over."""
    return [Requirement(line) for line in text.splitlines() if line[:1].isalpha()]


def ranges(text):
    """The versions that each package may have."""
    return {canonicalize_name(wanted.name): wanted.specifier for wanted in requirements_in(text)}


def listed(name):
    """The ranges in a list's first paragraph. Any other paragraphs add to what setup.cfg says."""
    text = (ROOT / "requirements" / f"{name}.txt").read_text()
    first_paragraph, _, _ = text.partition("\n\n")
    return ranges(first_paragraph)


def bounds(package_ranges, operator):
    """The version after an operator such as ">=", for each package whose range has one."""
    versions = {}
    for name, specifiers in package_ranges.items():
        for specifier in specifiers:
            if specifier.operator == operator:
                versions[name] = Version(specifier.version)
    return versions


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
    providers = packages_distributions()
    undeclared = []
    # IPython is imported only inside a notebook.
    for package in set(imported_packages()) - sys.stdlib_module_names - {"IPython"}:
        names = providers.get(package, [package])
        if not any(canonicalize_name(name) in DECLARED for name in names):
            undeclared.append(package)
    assert undeclared == []


def test_the_lowest_versions_are_the_declared_bounds():
    pinned = bounds(listed("lowest"), "==")
    declared_pins = {name: version for name, version in pinned.items() if name in DECLARED}
    assert declared_pins == bounds(DECLARED, ">=")


def test_the_tested_versions_are_within_the_declared_ranges():
    for name, (pin,) in (listed("run") | listed("test")).items():
        if name in DECLARED:
            assert pin.version in DECLARED[name], name


def test_the_versions_that_make_demo_pins_allow_the_oldest_python():
    """Only the installed versions can be checked, and they are the pins for the newest Python."""
    oldest = SETUP["options"]["python_requires"].removeprefix(">=")
    allowed = {
        (canonicalize_name(package.name), package.version): package.metadata.get("Requires-Python")
        for package in distributions()
    }
    pins = [
        pin
        for pin in requirements_in((ROOT / "requirements/run.txt").read_text())
        if not pin.marker or pin.marker.evaluate({"python_version": oldest})
    ]
    assert {canonicalize_name(pin.name) for pin in pins} == listed("run").keys()
    for pin in pins:
        (version,) = (specifier.version for specifier in pin.specifier)
        pythons = allowed.get((canonicalize_name(pin.name), version))
        assert oldest in SpecifierSet(pythons or ""), pin


def test_the_error_in_training_names_all_that_the_labelling_install_leaves_out():
    with pytest.raises(NegnapError) as raised, explain_missing_training_library():
        raise ModuleNotFoundError(name="torch")
    _, _, to_install = str(raised.value).partition("pip install ")
    left_out = to_install.split()
    remaining = {name: versions for name, versions in REQUIRED.items() if name not in left_out}
    assert listed("inference") == remaining
