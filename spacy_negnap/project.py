"""The spaCy project that ships inside the package."""

import shutil
from pathlib import Path

from .errors import InputError
from .formats.whole_files import write_whole

_PACKAGE = Path(__file__).parent
_GITIGNORE = """\
# These hold patient data, or are large.
/work/
/data/
/corpus/
/training/
/packages/
"""


def project_template() -> Path:
    """Find the folder that holds the project's files.

    RETURNS: The copy that a wheel carries or, in an editable install, the checkout itself.
    """
    packaged_copy = _PACKAGE / "project_template"
    return packaged_copy if packaged_copy.is_dir() else _PACKAGE.parent


def create_project(folder: Path) -> None:
    """Copy the project into a folder. If that would overwrite a file, copy nothing and raise.

    folder: Where to put the project. It is made if it is missing, and it may hold other files.
    """
    template = project_template()
    files = _project_files(template)
    for file in files:
        if (folder / file).exists():
            fix = "Nothing was written. Name a new folder."
            raise InputError(folder / file, None, "this file is there already", fix)
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(template / file, folder / file)
    if not (folder / ".gitignore").exists():
        write_whole(folder / ".gitignore", _GITIGNORE, private=False)


def _project_files(template: Path) -> list[Path]:
    """List the files that the `include` lines of MANIFEST.in name, relative to the template."""
    files: list[Path] = []
    for line in (template / "MANIFEST.in").read_text("utf8").splitlines():
        patterns = line.split()[1:]
        for pattern in patterns:
            files.extend(path.relative_to(template) for path in template.glob(pattern))
    return files
