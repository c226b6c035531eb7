"""Build a pipeline's wheel with `spacy package`, offline and without patient words."""

import contextlib
import io
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import srsly
from packaging.version import InvalidVersion, Version

from .. import __version__
from ..errors import NegnapError, explain_missing_training_library
from ..formats.whole_files import write_whole
from ..pipeline.export import save_for_sharing
from ..pipeline.loader import load_pipeline


def checked_version(name: str, version: str) -> str:
    """Refuse a name that Python could not import, or a version that pip would not accept.

    name: The wheel's name, without the language code.
    version: The wheel's version, as the user typed it.
    RETURNS: The version as pip spells it.
    """
    if not re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", name):
        raise NegnapError(f"The name {name!r} cannot be imported. Use a-z, digits and underscores.")
    try:
        return str(Version(version))
    except InvalidVersion:
        raise NegnapError(
            f"pip does not accept the version {version!r}. Give one such as 1.0.0."
        ) from None


def build_wheel(model: str, output: Path, *, name: str, version: str) -> Path:
    """Build a wheel that installs a pipeline.

    model: A saved pipeline, or "bundled".
    output: The folder to put the wheel in.
    name: The wheel's name. The pipeline's language code is put before it.
    version: The wheel's version.
    RETURNS: The wheel's path.
    """
    from spacy.cli.package import package

    # `build` runs in another process, whose error would be obscure if it were not installed.
    with explain_missing_training_library():
        import build  # noqa: F401

    version = checked_version(name, version)
    with tempfile.TemporaryDirectory() as temporary:
        pipeline = Path(temporary, "pipeline")
        save_for_sharing(load_pipeline(model), pipeline)
        _loosen_requirements(pipeline / "meta.json")

        sources = Path(temporary, "sources")
        sources.mkdir()
        with contextlib.redirect_stdout(io.StringIO()):
            package(pipeline, sources, name=name, version=version, create_sdist=False, silent=True)
        (project,) = sources.iterdir()
        wheel = _run_build(project)
        write_whole(output / wheel.name, wheel.read_bytes(), private=False)
        return output / wheel.name


def _loosen_requirements(meta_file: Path) -> None:
    """spaCy would pin itself to the builder's patch release, and this package to a minor one."""
    meta: Any = srsly.read_json(meta_file)
    meta["spacy_version"] = ">=3.7.5,<4"
    others = [line for line in meta.get("requirements", []) if not re.match("spacy.negnap", line)]
    meta["requirements"] = [*others, f"spacy_negnap>={__version__}"]
    srsly.write_json(meta_file, meta)


def _run_build(project: Path) -> Path:
    """Build the wheel of a folder that `spacy package` wrote, and give its path."""
    # An isolated build would download setuptools.
    options = ["--wheel", "--no-isolation", "--skip-dependency-check"]
    result = subprocess.run(
        [sys.executable, "-m", "build", *options], cwd=project, capture_output=True, text=True
    )
    if result.returncode:
        raise NegnapError(f"The wheel could not be built:\n{result.stdout}{result.stderr}")
    (wheel,) = (project / "dist").glob("*.whl")
    return wheel
