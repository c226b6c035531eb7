import bz2
import io
import zipfile

import pytest

from spacy_negnap.errors import InputError, NegnapWarning
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.files import read_input
from spacy_negnap.formats.rows import ReadOptions


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), "Secret")
    return file.getvalue()


OTHER_KINDS = {
    "a PDF": b"%PDF-1.7 Secret",
    "a Word document": zipped("word/document.xml"),
    "a zip archive": zipped("a.txt"),
    "old Word or Excel": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1Secret",
    "an image": b"\x89PNG\r\n\x1a\n",
    "DICOM": b"\0" * 128 + b"DICM\x02\0Secret",
    "bzip2": bz2.compress(b"Secret"),
    "SQLite": b"SQLite format 3\0",
    "binary data": bytes(range(256)),
    "XML other": b"<notes>\n<note id='1'>Secret</note>\n</notes>\n",
    "other than a C-CDA": b"<table><row><id>1</id><note>Secret</note></row></table>",
    "FHIR in XML": b'<?xml version="1.0"?><Bundle xmlns="http://hl7.org/fhir"/>',
    "an e-mail": b"From: Secret\r\nMIME-Version: 1.0\r\n\r\nNo fe=\r\nver",
    "X12": b"ISA*00*Secret",
    "SQL": b"INSERT INTO notes VALUES (1, 'Secret');",
    "with no MSH": b"PID|1||Secret\rOBX|1|TX|||No rash\r",
}


@pytest.mark.parametrize("name", ["a", "a.txt", "a.csv"])
@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_what_is_not_plain_text_is_refused_by_name(tmp_path, kind, name):
    (tmp_path / name).write_bytes(OTHER_KINDS[kind])
    with pytest.raises(InputError, match=kind) as error:
        list(read_rows(tmp_path / name))
    assert "Secret" not in str(error.value)


@pytest.mark.parametrize(
    "note",
    [
        "<NAME> has no rash.",
        "<HPI>Cough</HPI> No rash.",
        "BMI 30. MSH: normal.",
        "From: Dr A\nTo: Dr B\n\nNo rash.",
        "[Draft] No rash.",
    ],
)
def test_a_note_that_starts_like_something_else(notes, note):
    assert notes(note, "a.txt") == [("a", note)]


def test_a_folders_notes_whatever_their_names(tmp_path):
    message = "MSH|^~\\&|||||||ORU^R01|M1\rOBX|1|TX|||D"
    files = {"a.html": "<p>A</p>", "b": "B", "c 2024.03.05": "C", "d.dat": message, "a2": "%PDF-1"}
    for name, content in (files | {"LICENSE": "MIT", "f.css": "p {}"}).items():
        (tmp_path / name).write_text(content)
    with pytest.warns(NegnapWarning, match=r"\(1 with \.css\)"):
        rows = list(read_input(tmp_path, ReadOptions()))
    bad = rows.pop(1)
    assert [(row["id"], row["text"]) for row in rows] == [
        ("a", "A"),
        ("b", "B"),
        ("c 2024.03.05", "C"),
        ("M1", "D"),
    ]
    assert "a PDF document" in str(bad.error)


WEB_TABLE = """<html><body><h1>March</h1><table><thead><tr><th>Note ID<th>MRN<th>Text</thead>
<tr><td>1<td rowspan=2>007<td>Denies:<br>rash<tr><td>2<td>Has <s>no </s>cough</table>"""


@pytest.mark.parametrize("name", ["a.xls", "a.html", "a"])
def test_a_table_in_a_web_page(records, name):
    rows = records(WEB_TABLE, name, keep=["mrn"])
    assert [(row["id"], row["kept"]["mrn"], row["text"]) for row in rows] == [
        ("1", "007", "Denies:\nrash"),
        ("2", "007", "Has cough"),
    ]


def test_a_page_of_patients_is_never_one_note_and_a_note_may_have_a_table(notes):
    with pytest.raises(InputError, match="--text-column"):
        notes(WEB_TABLE.replace("Text", "HPI"), "a.html")
    page = "<p>Well</p><table><tr><td>Sign<td>Notes<tr><td>Rash<td>no</table>"
    ((_, text),) = notes(page, "a.html")
    assert text.strip() == "Well\nSign | Notes\nRash | no"
