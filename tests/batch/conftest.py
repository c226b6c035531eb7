from pathlib import Path

import pytest

from spacy_negnap.cli import main

NOTES = (
    'note_id,text\r\n007,"Denies fever.\r\nShe has a cough."\r\n008,\r\n009,Feels well.\r\n'
    "010,😀 No rash.\r\n"
)


@pytest.fixture
def negnap(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with notes.csv and terms.txt, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    Path("notes.csv").write_bytes(NOTES.encode())
    Path("terms.txt").write_text("fever\tSYMPTOM\ncough\tSYMPTOM\nrash\n")

    def run(command, status=0):
        returned = main(command.split())
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run
