import pytest

from spacy_negnap.formats.files import read_input
from spacy_negnap.formats.rows import BadRow, ReadOptions


@pytest.fixture
def records(tmp_path):
    """Saves some content and reads it, bad rows too."""

    def read(content, name="notes.csv", **options):
        (tmp_path / name).write_bytes(content.encode())
        return list(read_input(tmp_path / name, ReadOptions(**options)))

    return read


@pytest.fixture
def notes(records):
    """Like `records`, but gives only each note's id and text, and each bad row's place."""

    def read(*arguments, **options):
        return [
            record.error.place if isinstance(record, BadRow) else (record["id"], record["text"])
            for record in records(*arguments, **options)
        ]

    return read
