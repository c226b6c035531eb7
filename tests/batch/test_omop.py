import datetime
import json
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
import spacy

import spacy_negnap

NOTE_NLP = (
    "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
    "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal "
    "term_modifiers"
).split()
NOTE = (
    "note_id,person_id,note_date,note_datetime,note_type_concept_id,note_class_concept_id,"
    "note_title,note_text,encoding_concept_id,language_concept_id,provider_id,"
    "visit_occurrence_id,visit_detail_id,note_source_value,note_event_id,"
    "note_event_field_concept_id\n11,5,2024-02-01,,0,0,Fever clinic,{},0,0,,,,,,\n"
)
OMOP = "annotate note.csv --terms concepts.csv --omop"


@pytest.fixture(autouse=True)
def files(negnap):
    Path("note.csv").write_text(NOTE.format("Denies fever. Has a cough."))
    Path("concepts.csv").write_text("term,concept_id\nfever,437663\ncough,R05\n")


def test_a_note_table_needs_no_options(negnap):
    assert "1 of the terms have no OMOP concept id" in negnap(f"{OMOP} -o o.parquet").err
    fever, cough = pyarrow.parquet.read_table("o.parquet").to_pylist()
    assert list(fever) == NOTE_NLP
    names = ("note_nlp_id", "note_id", "offset", "lexical_variant", "note_nlp_concept_id")
    assert [fever[name] for name in names] == [1, 11, "7", "fever", 437663]
    assert [cough[name] for name in names] == [2, 11, "20", "cough", 0]
    assert fever["snippet"] == "Denies fever. Has a cough."
    assert fever["nlp_system"] == f"spacy_negnap {spacy_negnap.__version__}, model bundled (en)"
    assert fever["nlp_date"] == fever["nlp_datetime"].date()
    assert "negated=true" in fever["term_modifiers"] and "code=R05" in cough["term_modifiers"]


def test_a_term_exists_where_the_patient_has_or_had_it(negnap, table):
    texts = [
        "She has a fever.",
        "History of fever.",
        "Denies fever.",
        "Possible fever.",
        "Return if fever develops.",
        "Her mother has a fever.",
    ]
    Path("note.csv").write_text("id,text\n" + "".join(f"{i},{t}\n" for i, t in enumerate(texts)))
    negnap(f"{OMOP} -o o.csv")
    assert "".join(row["term_exists"] for row in table("o.csv")) == "YYNNNN"
    assert [row["term_temporal"] for row in table("o.csv")[:2]] == ["present", "past"]


def test_the_modifiers_have_the_specifications_names_too(negnap, table):
    expected = {
        "She has a fever.": {},
        "Denies fever.": {"negation": "true"},
        "Her mother has a fever.": {"subject": "family"},
        "Return if fever develops.": {"conditional": "true"},
        "Possible fever.": {"uncertain": "true"},
        "Rule out fever.": {"uncertain": "true", "rule_out": "true"},
        "R/O fever.": {"uncertain": "true", "rule_out": "true"},
    }
    plain = dict.fromkeys(["negation", "conditional", "rule_out", "uncertain"], "false")
    Path("note.csv").write_text("id,text\n" + "".join(f"{i},{t}\n" for i, t in enumerate(expected)))
    negnap(f"{OMOP} -o o.csv")
    for row, special in zip(table("o.csv"), expected.values(), strict=True):
        modifiers = dict(pair.split("=") for pair in row["term_modifiers"].split(","))
        assert modifiers.items() >= (plain | {"subject": "patient"} | special).items()


def test_what_has_resolved_existed_in_the_past(negnap, table):
    Path("note.csv").write_text("id,text\n1,Had a fever last week that has since resolved.\n")
    negnap(f"{OMOP} -o o.csv")
    (row,) = table("o.csv")
    assert (row["term_exists"], row["term_temporal"]) == ("Y", "past")
    assert {"negated=true", "negation=false"} <= set(row["term_modifiers"].split(","))


@pytest.mark.parametrize(("threshold", "rows"), [(0, 0), (1, 2)])
def test_words_in_another_sense_get_no_row(negnap, table, threshold, rows):
    nlp = spacy.blank("en")
    config = {"threshold": threshold, "gate": False}
    nlp.add_pipe("assertion_classifier", config=config).network.add_attributes(["other_sense"])
    nlp.to_disk("taught")
    negnap(f"{OMOP} --model taught -o o.csv")
    assert len(table("o.csv")) == rows


def test_dates_in_the_formats_that_have_no_type_for_them(negnap, table):
    for name in ("o.csv", "o.xlsx", "o.jsonl"):
        negnap(f"{OMOP} -o {name}")
    header, first, _ = openpyxl.load_workbook("o.xlsx").active.values
    in_json = json.loads(Path("o.jsonl").read_text().splitlines()[0])
    for row in (table("o.csv")[0], dict(zip(header, first, strict=True)), in_json):
        assert list(row) == NOTE_NLP
        assert str(datetime.datetime.fromisoformat(row["nlp_datetime"]).date()) == row["nlp_date"]


@pytest.mark.parametrize("length", [1, 49, 50, 200, 250, 900])
def test_values_fit_their_columns(negnap, table, length):
    text = "- a " * 100 + "x" * length + " b" * 200
    span = {"start": 400, "end": 400 + length, "label": "L" * 3000}
    Path("in.jsonl").write_text(json.dumps({"id": 1, "text": text, "spans": [span]}))
    negnap("annotate in.jsonl --omop -o o.csv")
    (row,) = table("o.csv")
    assert row["lexical_variant"] == "x" * min(length, 250)
    assert row["lexical_variant"] in row["snippet"] in text and len(row["snippet"]) <= 250
    assert len(row["term_modifiers"]) == 2000


def test_an_id_that_is_no_number_is_a_bad_row(negnap):
    Path("note.csv").write_text("id,text\n1,Fever.\nA17,Fever.\n")
    message = negnap(f"{OMOP} -o o.csv", 1).err
    assert "note 2: its id is not a whole number" in message and "A17" not in message
