from pathlib import Path

import pytest

import spacy_negnap
from spacy_negnap import NegnapError, NegnapWarning

pandas = pytest.importorskip("pandas")

EXPORT = "note_id,mrn,text\n1,007,Denies fever. Has a cough.\n2,008,\n3,007,No rash.\n"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--assertion --keep mrn --sentence", {"assertion": True, "keep": "mrn", "sentence": True}),
        ("--by mrn", {"by": "mrn"}),
        ("--threshold 1", {"threshold": 1}),
    ],
)
def test_it_gives_the_commands_table(negnap, flags, options):
    Path("in.csv").write_text(EXPORT)
    negnap(f"annotate in.csv --terms terms.txt {flags} -o o.parquet")
    expected = pandas.read_parquet("o.parquet")
    for notes in (pandas.read_csv("in.csv", dtype={"mrn": str}), Path("in.csv")):
        found = spacy_negnap.annotate(notes, terms="terms.txt", **options)
        pandas.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("notes", "ids"),
    [
        (["No fever.", None, "A fever."], ["0", "2"]),
        (iter(["No fever.", "A fever."]), ["0", "1"]),
        ({"a": "No fever.", "b": "A fever."}, ["a", "b"]),
        (pandas.Series(["No fever.", "A fever."], [9, 4], name="body"), ["9", "4"]),
        (pandas.DataFrame({"text": ["No fever.", "A fever."]}, index=[5, 6]), ["5", "6"]),
        (
            pandas.DataFrame({"id": [7, 8], "text": ["No fever.", "A fever."]}).set_index("id"),
            ["7", "8"],
        ),
        ([{"id": "x", "text": "No fever."}, {"id": "y", "text": "A fever."}], ["x", "y"]),
    ],
)
def test_texts_in_any_container(notes, ids):
    found = spacy_negnap.annotate(notes, {"fever": "SIGN"})
    assert found[["note_id", "label", "negated"]].values.tolist() == [
        [ids[0], "SIGN", True],
        [ids[1], "SIGN", False],
    ]


def test_the_warning_of_missing_concept_ids_names_the_callers_file():
    with pytest.warns(NegnapWarning, match="no OMOP concept id") as caught:
        spacy_negnap.annotate([], ["fever"], omop=True)
    assert caught.pop(NegnapWarning).filename == __file__


def test_no_notes_give_the_columns():
    assert list(spacy_negnap.annotate([], ["fever"]))[:3] == ["note_id", "start", "end"]


def test_a_converted_note_brings_its_text():
    (row,) = spacy_negnap.annotate(["<p>No <b>fever</b>.</p>"], ["fever"]).itertuples()
    assert row.negated and row.note_text[row.start : row.end] == "fever"


@pytest.mark.parametrize(
    ("notes", "terms", "message"),
    [
        ("notes.csv", ["fever"], "pathlib.Path"),
        (["No fever."], None, "nothing to label"),
        (["No fever."], [], "nothing to label"),
        ([7], ["fever"], "row 1: the text is not a string"),
    ],
)
def test_mistakes(notes, terms, message):
    with pytest.raises(NegnapError, match=message) as caught:
        spacy_negnap.annotate(notes, terms)
    assert "--skip-bad" not in str(caught.value)
