"""Copy the spaCy project into the wheel, for `negnap init`. All other settings are in setup.cfg."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithProject(build_py):
    """The usual build step, which then adds the project as `spacy_negnap/project_template`."""

    def run(self) -> None:
        """Build the package, and copy the project unless the install is editable."""
        super().run()
        # Older versions of setuptools have no `editable_mode`.
        if getattr(self, "editable_mode", False):
            return
        target = Path(self.build_lib, "spacy_negnap", "project_template")
        shutil.rmtree(target, ignore_errors=True)
        for path in _project_files():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / path)
        shutil.copyfile("MANIFEST.in", target / "MANIFEST.in")


def _project_files() -> Iterator[Path]:
    # MANIFEST.in names the files one by one, so notes left in assets/ are never packaged.
    for line in Path("MANIFEST.in").read_text().splitlines():
        patterns = line.split()[1:]  # The first word is "include".
        for pattern in patterns:
            yield from Path().glob(pattern)


setup(cmdclass={"build_py": BuildWithProject})
