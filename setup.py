"""Copies the spaCy project into the wheel, for `negnap init`. The rest is in setup.cfg."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithProject(build_py):
    def run(self):
        super().run()
        if not getattr(self, "editable_mode", False):
            target = Path(self.build_lib, "spacy_negnap", "project_template")
            shutil.rmtree(target, ignore_errors=True)
            # MANIFEST.in names the files one by one, so notes left in assets/ are never packaged.
            for line in Path("MANIFEST.in").read_text().splitlines():
                for path in (p for pattern in line.split()[1:] for p in Path().glob(pattern)):
                    (target / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, target / path)
            shutil.copyfile("MANIFEST.in", target / "MANIFEST.in")


setup(cmdclass={"build_py": BuildWithProject})
