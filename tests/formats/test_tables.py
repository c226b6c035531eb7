import csv
import gzip
import io
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.errors import InputError
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.delimited import read_delimited
from spacy_negnap.formats.files import read_input
from spacy_negnap.formats.limits import MAX_NOTE_CHARS, MAX_ROW_CHARS
from spacy_negnap.formats.rows import BadRow, ReadOptions
from spacy_negnap.formats.sources import Source

NOTES = [
    {"id": "007", "text": "Denies fever, chills; café rash."},
    {"id": "1e3", "text": 'Says "fine".\r\nNo cough.'},
    {"id": "9", "text": ""},
]
CELLS = [[note["id"], "ward A", note["text"]] for note in NOTES]
HEADER = ["note_id", "ward", "text"]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(tmp_path, content, name="notes.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_rows(tmp_path / name, **options))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


CLEAN = as_csv([HEADER, *CELLS])
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": as_csv([HEADER, *CELLS], delimiter="\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": as_csv([HEADER, *CELLS], delimiter=";"),
    "sep line": "sep=;\n" + as_csv([HEADER, *CELLS], delimiter=";"),
    "pipes": as_csv([HEADER, *CELLS], delimiter="|"),
    "cr": as_csv([HEADER, *CELLS], lineterminator="\r"),
    "all quoted": as_csv([HEADER, *CELLS], quoting=csv.QUOTE_ALL),
    "title": as_csv([["Notes", "", ""], ["Report:", "March"], [], HEADER, *CELLS]),
    "empty rows": as_csv([HEADER, [], CELLS[0], ["", "", ""], *CELLS[1:], [" "]]),
    "header case": as_csv([[" Note ID ", "Ward", " NOTE TEXT"], *CELLS]),
    "wrapped header": as_csv([["Note\nID", "Ward", "Text"], *CELLS]),
    "joined exports": as_csv([HEADER, CELLS[0]]) + "\ufeff" + as_csv([HEADER, *CELLS[1:]]),
    "trailing delimiter": as_csv([HEADER, *(row + [""] for row in CELLS)]),
    "pandas index": as_csv([["", *HEADER], *([i, *row] for i, row in enumerate(CELLS))]),
}


@pytest.mark.parametrize("name", ["notes.csv", "notes.txt", "export"])
@pytest.mark.parametrize("variant", AS_PEOPLE_SAVE_IT)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, variant, name):
    assert read(tmp_path, AS_PEOPLE_SAVE_IT[variant], name) == NOTES


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text('ab ,;|\t"\r\né😀'), max_size=5), st.sampled_from(",;|\t"))
def test_any_cell_comes_back_exactly(texts, delimiter):
    content = as_csv([["id", "text"], *enumerate(texts)], delimiter=delimiter)
    rows = read_delimited(Source("x", io.BytesIO(content.encode())), ReadOptions())
    assert [row["text"] for row in rows] == texts


def test_a_very_long_cell_is_read_and_a_longer_one_refused(tmp_path):
    assert len(read(tmp_path, "id,text\n1," + "a" * MAX_NOTE_CHARS)[0]["text"]) == MAX_NOTE_CHARS
    with pytest.raises(InputError, match="line 2: the note has 1,000,001 characters"):
        read(tmp_path, "id,text\n1," + "a" * (MAX_NOTE_CHARS + 1))


def test_notes_with_no_id_are_numbered(tmp_path):
    assert read(tmp_path, "text\nNo fever, no cough.\n\nRash\n") == [
        {"id": "notes-1", "text": "No fever, no cough."},
        {"id": "notes-2", "text": "Rash"},
    ]


def test_an_unquoted_tsv_keeps_its_quotes(tmp_path):
    rows = read(tmp_path, 'id\ttext\n1\t"Fine" she says\n2\t"No pain\n3\tok\n', "a.tsv")
    assert [row["text"] for row in rows] == ['"Fine" she says', '"No pain', "ok"]


@pytest.mark.parametrize(
    ("content", "message", "options", "row"),
    [
        ("id,note,narrative\n1,a,b", "--text-column", {"text_column": "NOTE"}, ("1", "a")),
        ("Notes\nkey,hpi\n1,a", "--text-column", {"text_column": "hpi"}, ("notes-1", "a")),
        ("lab_id,bed_id,text\n1,2,a", "--id-column", {"id_column": "bed id"}, ("2", "a")),
    ],
)
def test_an_ambiguous_table_names_the_option(tmp_path, content, message, options, row):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
    note_id, text = row
    assert read(tmp_path, content, **options) == [{"id": note_id, "text": text}]


@pytest.mark.parametrize("content", ["1,Mrs Secret denies fever\n", "Secret,MRN1,Denies fever\n"])
def test_a_missing_header_does_not_put_a_cell_in_the_message(tmp_path, content):
    with pytest.raises(InputError, match="needs a header") as error:
        read(tmp_path, content)
    assert "Secret" not in str(error.value)


def test_a_bad_row_gives_its_line_and_does_not_swallow_the_next(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"a\nb"\n2,x,y\n3,"open\n4,fine\n5\n6,"ok"\n')
    records = list(read_input(tmp_path / "a.csv", ReadOptions()))
    found = [each.error.place if isinstance(each, BadRow) else each["id"] for each in records]
    assert found == ["1", "line 4", "line 5", "4", "line 7", "6"]


def test_spans_in_a_table(tmp_path):
    content = as_csv([["text", "spans"], ["N/V/D", '[{"start": 2, "end": 3}]'], ["ok", ""]])
    assert [row["spans"] for row in read(tmp_path, content)] == [[{"start": 2, "end": 3}], []]


def test_a_workbook_with_a_cover_sheet_a_title_and_formatted_ids(tmp_path):
    rows = [["March notes"], [], ["Note ID", "Text"], [7, "No_x000D_\nfever"], [], [8.0, None]]
    book = workbook(tmp_path / "a.xlsx", cover=[["Notes"], ["Made in March"]], data=rows)
    book["data"]["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    expected = [{"id": "007", "text": "No\r\nfever"}, {"id": "8", "text": ""}]
    assert list(read_rows(tmp_path / "a.xlsx")) == expected
    packed = gzip.compress((tmp_path / "a.xlsx").read_bytes())
    assert read(tmp_path, packed, "a.xlsx.gz") == expected


def test_a_cell_beyond_the_header_is_not_dropped(tmp_path, notes):
    workbook(tmp_path / "a.xlsx", data=[["id", "text"], [1, "Has cough", "and fever"]])
    with pytest.raises(InputError, match="row 2: the row has a cell beyond"):
        list(read_rows(tmp_path / "a.xlsx"))
    assert notes("id,text,\n1,Has cough,and fever\n2,Well,\n") == ["line 2", ("2", "Well")]


def test_an_id_that_excel_has_rounded_is_a_bad_row(tmp_path):
    long = 123456789012345678
    rows = [["id", "mrn", "size", "text"], [str(long), 10**15 - 1, long, "a"], [long, 1, 1, "b"]]
    workbook(tmp_path / "a.xlsx", data=[*rows, [3, long, 1, "c"]])
    good, *bad = read_input(tmp_path / "a.xlsx", ReadOptions(keep=["mrn"]))
    assert (good["id"], good["kept"]) == (str(long), {"mrn": "9" * 15})
    assert ["over 15 digits" in row.error.problem for row in bad] == [True, True]


def test_two_sheets_of_notes_need_a_choice(tmp_path):
    workbook(tmp_path / "a.xlsx", May=[HEADER, CELLS[0]], June=[HEADER, CELLS[2]])
    with pytest.raises(InputError, match="'May' and 'June'.*--sheet"):
        list(read_rows(tmp_path / "a.xlsx"))
    assert list(read_rows(tmp_path / "a.xlsx", sheet="june")) == NOTES[2:]


def test_a_workbook_that_expands_implausibly_is_refused(tmp_path):
    workbook(tmp_path / "a.xlsx", data=[HEADER])
    with zipfile.ZipFile(tmp_path / "a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", "a" * (MAX_ROW_CHARS + 1))
    with pytest.raises(InputError, match="over the limit"):
        list(read_rows(tmp_path / "a.xlsx"))


def test_parquet_with_nulls_number_ids_and_spans(tmp_path):
    spans = [{"start": 3, "end": 8}]
    table = pyarrow.table({"ID": [7, 8], "Note": ["No fever", None], "spans": [spans, None]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert list(read_rows(tmp_path / "a.parquet")) == [
        {"id": "7", "text": "No fever", "spans": spans},
        {"id": "8", "text": "", "spans": []},
    ]


def test_a_huge_parquet_row_is_refused_from_the_footer(tmp_path):
    table = pyarrow.table({"text": ["a" * (MAX_ROW_CHARS + 1)]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(InputError, match="row group 1.*over the limit"):
        list(read_rows(tmp_path / "a.parquet"))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.spacy", "a.zip"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, "id,text\n1,a\n", name)
