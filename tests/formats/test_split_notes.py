import json
import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.errors import NegnapWarning
from spacy_negnap.formats.piece_joiner import PieceJoiner
from spacy_negnap.formats.rows import ReadOptions
from spacy_negnap.formats.tables import read_cells


def test_scattered_rows_are_joined_by_their_numbers(records):
    content = "note_id,line,pat_id,text\n5,10,7,rash.\n6,1,8,Well\n5,1,7,She denies\n5,2,,a\n"
    assert records(content, keep=["pat_id"]) == [
        {"id": "5", "text": "She denies a rash.", "kept": {"pat_id": "7"}, "converted": True},
        {"id": "6", "text": "Well", "kept": {"pat_id": "8"}},
    ]


@pytest.mark.parametrize(
    "content",
    [
        "note_id,line,mrn,text\n5,1,7,a\n5,2,8,b\n",
        "note_id,line,PatientName,text\n5,1,X,a\n5,2,Y,b\n",
        "note_id,line,text\n5,1,a\n5,1,b\n",
        "patient_id,line,text\n5,1,a\n5,2,b\n",
        "note_id,text\n5,a\n5,b\n",
    ],
)
def test_rows_that_may_be_other_notes_stay_apart_with_a_warning(notes, content):
    with pytest.warns(NegnapWarning, match="note 2 has the id of an earlier one"):
        assert notes(content) == [("5", "a"), ("5", "b")]


def test_a_named_line_column_in_a_table_and_in_json(notes):
    assert notes("id,k,text\n5,2,B\n5,1,A\n", line_column="k") == [("5", "A\nB")]
    lines = '{"id": 5, "k": 2, "text": "B"}\n{"id": 5, "k": 1, "text": "A"}'
    assert notes(lines, "a.jsonl", line_column="k") == [("5", "A\nB")]


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["Denies:", "- rash", "", "Plan"], "Denies:\n- rash\n\nPlan"),
        (["She denies ", "rash"], "She denies rash"),
        (["a" * 300 + " denies", "SOB"], "a" * 300 + " denies SOB"),
        (["a" * 3997 + " ra", "sh"], "a" * 3997 + " rash"),
        (["a " * 961 + "pneu", "monia"], "a " * 961 + "pneumonia"),
        (["a " * 961 + "denies", "fever"], "a " * 961 + "denies fever"),
        (["{\\rtf1 a\\p", "ar B}"], "{\\rtf1 a\\par B}"),
    ],
    ids=range(7),
)
def test_what_goes_between_two_pieces(pieces, text):
    joiner = PieceJoiner()
    joiner.learn(pieces)
    assert joiner.join(pieces) == text


WORDS = "no fever cough pneumonia denies a rash of the café Has CHF. Seen today, well".split()
RANDOM = random.Random(0)
TEXTS = [" ".join(RANDOM.choices(WORDS, k=900)) for _ in range(8)]


def cut_in_bytes(text, width):
    while text:
        piece = text.encode()[:width].decode(errors="ignore")
        yield piece
        text = text[len(piece) :]


def cut(text, width):
    return [text[start : start + width] for start in range(0, len(text), width)]


def cut_and_trimmed(text, width):
    return [piece.rstrip() for piece in cut(text, width)]


@pytest.mark.parametrize("width", [72, 199, 254, 1950, 2047])
@pytest.mark.parametrize("split", [cut, cut_and_trimmed, cut_in_bytes, textwrap.wrap])
def test_the_width_is_taken_from_the_file(split, width):
    table = [
        (note, line, piece)
        for note, text in enumerate(TEXTS)
        for line, piece in enumerate(split(text, width))
    ]
    rows = read_cells(["note_id", "line", "text"], table, ReadOptions(), "the table")
    assert [row["text"].split() for row in rows] == [text.split() for text in TEXTS]


def test_lines_from_a_template_and_padded_lines_are_not_cuts(notes):
    rows = [f"{n},1,Note {n}: there is no evidence of\n{n},2,rash\n" for n in range(5)]
    assert notes("id,line,text\n" + "".join(rows)) == [
        (str(n), f"Note {n}: there is no evidence of rash") for n in range(5)
    ]
    rows = [f"1,{n},{line:50}\n" for n, line in enumerate(["Denies:", "Rash", "Pain", "Plan"])]
    ((_, text),) = notes("id,line,text\n" + "".join(rows))
    assert [line.rstrip() for line in text.split("\n")] == ["Denies:", "Rash", "Pain", "Plan"]


@pytest.mark.parametrize("id_", ["accession", "ACCESSION_NUMBER", "acc_num"])
def test_lines_under_an_accession_number(notes, id_):
    content = f"row_id,mrn,{id_},line,text\n1,7,A1,1,No\n2,7,A1,2,rash\n"
    assert notes(content) == [("A1", "No rash")]


def test_numbered_objects_are_joined_and_keep_their_other_fields(records):
    objects = [
        {"NOTE_ID": 5, "LINE": 2, "text": "rash", "meta": {"a": 1}},
        {"NOTE_ID": 6, "LINE": 1, "text": "Well", "spans": [{"start": 0, "end": 4}]},
        {"NOTE_ID": 5, "LINE": 1, "text": "No"},
    ]
    assert records("\n".join(map(json.dumps, objects)), "a.jsonl") == [
        {**objects[0], "id": 5, "text": "No rash", "converted": True},
        {**objects[1], "id": 6},
    ]


def test_rows_are_not_joined_by_a_placeholder(notes):
    assert notes("note_id,line,text\nNULL,1,a\nNULL,2,b\n") == ["line 3", ("NULL", "a")]


@pytest.mark.filterwarnings("ignore::spacy_negnap.errors.NegnapWarning")
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("12"), st.integers(0, 3), st.sampled_from("AB"))))
def test_every_piece_is_in_one_note_and_no_note_has_two_patients(rows):
    table = [
        (note, line, patient, f"{patient}{note}-{number}")
        for number, (note, line, patient) in enumerate(rows)
    ]
    found = read_cells(["note_id", "line", "mrn", "text"], table, ReadOptions(), "the table")
    notes = [row["text"].split() for row in found]
    assert sorted(sum(notes, [])) == sorted(text for *_, text in table)
    assert all(len({piece[:2] for piece in pieces}) == 1 for pieces in notes)
