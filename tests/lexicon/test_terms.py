import openpyxl
import pytest

from spacy_negnap.errors import InputError
from spacy_negnap.formats.term_files import read_terms
from spacy_negnap.lexicon.terms import TermMatcher

TERMS = ["pain", "chest pain", "chest pain on exertion", "V", "Crohn's disease", "n/v/d", "Ménière"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CHEST \r\n  Pain on rest", ["CHEST \r\n  Pain"]),
        ("chest pain on\u00a0exertion, pain", ["chest pain on\u00a0exertion", "pain"]),
        ("chest\r\n\r\npain", ["pain"]),
        ("painful Spain pain2", []),
        ("Meniere, l’PAIN", ["Meniere", "PAIN"]),
        ("e\u0301 ß pain\u0301 œ V", ["pain\u0301", "V"]),
        ("2.pain_N/V", ["pain", "V"]),
        ("N / V / D", ["N / V / D"]),
        ("İ Crohn’s disease", ["Crohn’s disease"]),
        ("ME\u0301NIE\u0300RE", ["ME\u0301NIE\u0300RE"]),
    ],
)
def test_terms_match_whole_and_longest_whatever_the_typing(text, expected):
    assert [text[s["start"] : s["end"]] for s in TermMatcher(TERMS)(text)] == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# signs\rfever\tSIGN\r\rpain, café\r".encode("cp1252")),
        ("a.txt", "Term\tLabel\r\nfever\tSIGN\r\npain, café\t\r\n".encode("utf-16")),
        ("a.csv", 'My list\n\n Label ;code;TERM\nSIGN;1; fever \n;2;"pain,\ncafé"\n'.encode()),
        ("a.csv", 'fever,SIGN\n"pain, café"\n'.encode("utf-8-sig")),
        ("a.jsonl", '{"label": "SIGN", "pattern": "fever"}\n{"pattern": "pain, café"}'.encode()),
    ],
)
def test_term_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    found = [(term.text, term.label) for term in read_terms(tmp_path / name)]
    assert found == [("fever", "SIGN"), ("pain, café", "MENTION")]


def test_terms_that_differ_only_in_an_accent_keep_their_labels():
    matcher = TermMatcher({"côte": "RIB", "côté": "SIDE"})
    assert [span["label"] for span in matcher("Côté, côte, cote")] == ["SIDE", "RIB", "RIB"]


def test_terms_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Category", "Term"])
    book.active.append(["SIGN", "fever"])
    book.save(tmp_path / "a.xlsx")
    matcher = TermMatcher.from_file(tmp_path / "a.xlsx")
    assert matcher("No fever") == [{"start": 3, "end": 8, "label": "SIGN", "term": "fever"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "# nothing\n", "no terms"),
        ("a.csv", "fever,cough,rash\nnausea\n", "line 1: the row has 3 cells"),
        ("a.jsonl", '{"label": "X", "pattern": [{"LOWER": "fever"}]}', "need --ner"),
    ],
)
def test_unusable_term_lists(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_terms(tmp_path / name)
