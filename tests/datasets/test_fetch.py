import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from spacy_negnap.cli import main
from spacy_negnap.recipes.downloads import read_manifest

FILES = {"one/a.txt": b"alpha", "two/b.txt": b"beta"}


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """A folder of files, served on loopback, and a manifest of them in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "origin"
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    )
    lines = ["path\tsha256\turl\tmanual", f"notes/c.csv\t{'0' * 64}\t\tAsk the library."]
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(content)
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        lines.append(f"{name}\t{hashlib.sha256(content).hexdigest()}\t{url}")
    Path("m.tsv").write_text("\n".join(lines))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield folder
    server.shutdown()
    server.server_close()


def fetched():
    files = (path for path in Path("data").rglob("*") if path.is_file())
    return {path.relative_to("data").as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("how", [[], ["--from", "origin"], ["--from", ""]])
def test_files_arrive_once_and_the_manual_step_is_told(origin, capsys, how):
    assert main(["fetch", "m.tsv", *how]) == 0
    assert fetched() == FILES
    assert "Ask the library. Save it as data" in capsys.readouterr().err
    (origin / "one/a.txt").unlink()
    assert main(["fetch", "m.tsv", *how]) == 0
    assert "one: 1 present" in capsys.readouterr().out


@pytest.mark.parametrize("how", [[], ["--from", "origin"]])
@pytest.mark.parametrize("content", [b"changed", None])
def test_a_wrong_or_absent_file_stops_the_run_and_leaves_nothing(origin, capsys, how, content):
    (origin / "one/a.txt").unlink()
    if content:
        (origin / "one/a.txt").write_bytes(content)
    assert main(["fetch", "m.tsv", *how]) == 1
    assert ("wrong checksum" if content else "one/a.txt") in capsys.readouterr().err
    assert fetched() == {}


def test_a_file_that_changed_after_it_was_fetched_stops_the_run(origin, capsys):
    main(["fetch", "m.tsv"])
    Path("data/two/b.txt").write_bytes(b"edited")
    assert main(["fetch", "m.tsv"]) == 1
    assert "wrong checksum" in capsys.readouterr().err


def test_only_the_named_folders(origin, capsys):
    assert main(["fetch", "m.tsv", "--only", "two"]) == 0
    assert list(fetched()) == ["two/b.txt"]
    assert main(["fetch", "m.tsv", "--only", "tow"]) == 1
    assert "Choose from notes, one, two" in capsys.readouterr().err


def test_a_manual_file_that_is_asked_for_must_be_there_in_any_version(origin):
    assert main(["fetch", "m.tsv", "--only", "notes"]) == 1
    Path("data/notes").mkdir(parents=True)
    Path("data/notes/c.csv").write_text("another version")
    assert main(["fetch", "m.tsv", "--only", "notes"]) == 0


def test_a_path_cannot_leave_the_data_folder(origin, capsys):
    Path("m.tsv").write_text(Path("m.tsv").read_text().replace("\none/", "\n../one/"))
    assert main(["fetch", "m.tsv"]) == 1
    assert "line 3: the path leads out" in capsys.readouterr().err


def test_every_project_asset_has_an_address_or_a_manual_step():
    assets = read_manifest(Path(__file__).parents[2] / "assets/manifest.tsv")
    assert [asset.path for asset in assets if not asset.url] == ["mtsamples/mtsamples.csv"]
    assert all(asset.url.startswith("https://") or "Kaggle" in asset.manual for asset in assets)
