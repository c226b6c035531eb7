"""Journals of runs that stopped, as releases wrote them."""

import json
import shutil
from pathlib import Path

from spacy_negnap.batch import journal
from spacy_negnap.cli import main

STORED = Path(__file__).parent


def test_a_run_of_the_first_release_is_finished(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(STORED / "journal-1", tmp_path / "run"))
    command = ["annotate", "notes.csv", "--terms", "terms.txt", "-o"]
    assert main([*command, "out.csv", "--resume"]) == 0
    assert "labelled again" in capsys.readouterr().err
    assert main([*command, "whole.csv"]) == 0
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert not Path("out.csv.unfinished").exists()


def test_a_journal_of_format_2_gives_its_batch_to_its_own_release(tmp_path, monkeypatch):
    path = Path(shutil.copy(STORED / "journal-2/out.csv.unfinished", tmp_path))
    header, batch = map(json.loads, path.read_text().splitlines())
    monkeypatch.setattr(journal, "__version__", header["release"])
    opened = journal.Journal(path, header["settings"], resume=True)
    assert opened.reuse(batch["digest"]) == batch
    opened.close(keep=False)
