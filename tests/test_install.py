"""The built wheel, used from outside the checkout."""

import shutil
import zipfile

import pytest

# The bundled models must work where there is no network.
NO_NETWORK = "import socket\nsocket.socket.connect = None\n"


@pytest.fixture(scope="module")
def installed(root, python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    source = folder / "source"
    source.mkdir()
    for name in ("spacy_negnap", "assets", "configs"):
        shutil.copytree(root / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (
        "setup.cfg",
        "setup.py",
        "pyproject.toml",
        "MANIFEST.in",
        "README.md",
        "project.yml",
    ):
        shutil.copy(root / name, source)
    (source / "assets/private-notes.jsonl").write_text("{}")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source)
    (wheel,) = folder.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", folder / "site", wheel)
    return folder


def test_the_wheel_has_all_package_files_and_no_stray_notes(installed, root):
    (wheel,) = installed.glob("*.whl")
    names = set(zipfile.ZipFile(wheel).namelist())
    files = [p for p in (root / "spacy_negnap").rglob("*") if p.is_file() and p.suffix != ".pyc"]
    assert {path.relative_to(root).as_posix() for path in files} <= names
    assert not [name for name in names if "private" in name]


def test_the_readmes_code_runs_from_the_wheel(installed, blocks_of, python):
    (example,) = (block for block in blocks_of("README.md") if block.language == "python")
    check = f"import spacy_negnap\nassert spacy_negnap.__file__.startswith({str(installed)!r})\n"
    program = NO_NETWORK + example.text + check
    assert python("-c", program, cwd=installed, path=installed / "site").stdout == example.output


def test_init_from_the_wheel_gives_the_whole_project(installed, root, python):
    python("-m", "spacy_negnap", "init", "new", cwd=installed, path=installed / "site")
    wanted = [root / "project.yml", *root.glob("configs/*.cfg"), *root.glob("assets/*/*.txt")]
    for path in wanted:
        assert (installed / "new" / path.relative_to(root)).read_bytes() == path.read_bytes()


def test_each_bundled_model_is_small_and_has_a_card(root):
    for folder in (root / "spacy_negnap/models").iterdir():
        assert sum(path.stat().st_size for path in folder.iterdir()) <= 30_000_000
        assert "spacy project run" in (folder / "README.md").read_text("utf8")
