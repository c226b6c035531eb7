import io
import tempfile

import openpyxl
import pytest

from spacy_negnap.formats import excel, read_rows
from spacy_negnap.formats.limits import OutputLimitError
from spacy_negnap.formats.whole_files import replacing

COLUMNS = {"id": "string", "text": "string"}


def written(path, *texts):
    with replacing(path) as file:
        excel.write(COLUMNS, ([str(i), text] for i, text in enumerate(texts)), file)
    return [row["text"] for row in read_rows(path, as_is=True)]


def test_any_text_comes_back(tmp_path):
    texts = ["a\ufffeb\uffff", "\x00\x0b<&>\r\n", " _x000D_ ", "=1+1", "😀"]
    assert written(tmp_path / "a.xlsx", *texts) == texts
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active.freeze_panes == "A2"


def test_a_gzipped_workbook(tmp_path):
    assert written(tmp_path / "a.xlsx.gz", "rash") == ["rash"]


def test_a_cell_that_excel_cannot_hold_is_never_cut(tmp_path):
    assert written(tmp_path / "a.xlsx", "a" * 32_767) == ["a" * 32_767]
    with pytest.raises(OutputLimitError, match="row 3 has 40,000 characters"):
        written(tmp_path / "b.xlsx", "a", "😀" * 20_000)
    assert not (tmp_path / "b.xlsx").exists()


def test_more_columns_than_a_sheet_has():
    with pytest.raises(OutputLimitError, match="16,385 columns"):
        excel.write(dict.fromkeys(map(str, range(16_385)), "string"), [], io.BytesIO())


def test_a_number_that_excel_would_round_is_written_as_text():
    file = io.BytesIO()
    excel.write({"a": "int64", "b": "int64"}, [[10**15 - 1, 10**15 + 1]], file)
    assert list(openpyxl.load_workbook(file).active.values)[1] == (10**15 - 1, str(10**15 + 1))


def test_no_temporary_file_is_there_for_a_kill_to_leave(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen = []

    def records():
        yield ["1", "fever"]
        seen.append(list(tmp_path.iterdir()))

    excel.write(COLUMNS, records(), io.BytesIO())
    assert seen == [[]]
