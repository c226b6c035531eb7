"""What keeps a run from losing earlier results, a user's fields or hours of work."""

import json
import os
from pathlib import Path

import pytest

from spacy_negnap.batch.relabelling import with_labels
from spacy_negnap.batch.writers.output_formats import FORMATS
from spacy_negnap.formats import excel

ANNOTATE = "annotate in.csv --terms terms.txt"
AFFIRMED = {"negated": False, "score": 0.1, "cue": None}


@pytest.mark.parametrize("rows", ["", "1,\n", "1,No fever.,surplus\n"])
def test_an_input_with_no_notes_leaves_the_earlier_output(negnap, rows):
    Path("in.csv").write_text(f"note_id,text\n{rows}")
    Path("o.csv").write_text("earlier")
    printed = negnap(f"{ANNOTATE} -o o.csv --skip-bad", 1).err
    assert "no notes to label" in printed and "--resume" not in printed
    assert Path("o.csv").read_text() == "earlier" and not Path("o.csv.unfinished").exists()
    assert Path("o.csv.rejects.jsonl").exists() == ("surplus" in rows)
    negnap(f"{ANNOTATE} -o new.csv --skip-bad")
    assert Path("new.csv").read_text().startswith("note_id,start")


def test_notes_with_no_mentions_do_replace_it(negnap, table):
    Path("in.csv").write_text("note_id,text\n1,Feels well.\n")
    Path("o.csv").write_text("earlier\nrow\n")
    negnap(f"{ANNOTATE} -o o.csv")
    assert table("o.csv") == []


def test_labelling_again_gives_what_labelling_once_would(negnap):
    span = {"start": 7, "end": 12, "ward": "B", "pain": True, "pain_score": 7}
    Path("in.jsonl").write_text(json.dumps({"id": 1, "text": "Denies fever.", "spans": [span]}))
    negnap("annotate in.jsonl --assertion -o five.jsonl")
    assert json.loads(Path("five.jsonl").read_text())["spans"][0]["assertion"] == "absent"
    again = json.loads(negnap("annotate five.jsonl -o -").out)
    assert again == json.loads(negnap("annotate in.jsonl -o -").out)
    assert again["spans"][0].items() >= span.items()


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ({"negated": True, "assertion": "absent"}, {}),
        ({"severe": True, "severe_score": 0.9, "severe_cue": None}, {}),
        ({"negated": True, "cue": {"start": 0, "end": 2}}, {}),
        ({"family": True, "section": "HPI"}, {"family": True, "section": "HPI"}),
        ({"assertion": "conditional"}, {"assertion": "conditional"}),
        ({"score": 0.7}, {"input_score": 0.7}),
        ({"score": 0.7, "input_score": 3}, {"input_input_score": 0.7, "input_score": 3}),
    ],
)
def test_only_a_models_fields_are_dropped(given, left):
    assert with_labels(given, AFFIRMED) == left | AFFIRMED


def test_a_placeholder_is_no_patient(negnap, table):
    mrns = ["NULL", "#N/A", "1.23457E+11", "0042"]
    rows = "".join(f"{number},{mrn},A cough.\n" for number, mrn in enumerate(mrns))
    Path("in.csv").write_text(f"note_id,mrn,text\n{rows}")
    assert "3 rejected" in negnap(f"{ANNOTATE} --by mrn -o o.csv --skip-bad").err
    assert [row["mrn"] for row in table("o.csv")] == ["0042"]


def test_a_sample_of_patients_has_all_their_notes(negnap, table):
    rows = "".join(f"{i},p{i % 100},{'A' if i < 100 else 'No'} cough.\n" for i in range(300))
    Path("in.csv").write_text(f"note_id,mrn,text\n{rows}")
    assert "15 notes" in negnap(f"{ANNOTATE} --by mrn --sample 5 -o o.csv").err
    assert [row["SYMPTOM"] for row in table("o.csv")] == ["present"] * 5


def refused(negnap, command):
    before = set(os.listdir())
    printed = negnap(command, 1).err
    assert set(os.listdir()) == before and "--resume" not in printed
    return printed


def test_too_many_columns_or_rows_are_refused_before_the_model_is_loaded(negnap, monkeypatch):
    Path("many.txt").write_text("".join(f"t{i}\tL{i}\n" for i in range(excel.MAX_COLUMNS)))
    command = "annotate notes.csv --by note --model absent -o o.xlsx --terms"
    assert "16,384 columns" in refused(negnap, f"{command} many.txt")
    monkeypatch.setitem(FORMATS["xlsx"].limits, "mentions", 3)
    assert "3 rows" in refused(negnap, f"{command} terms.txt")
    assert "no such model" in refused(negnap, f"{command} terms.txt --sample 3")


@pytest.mark.parametrize(
    ("options", "problem"), [("--by note", "5 columns"), ("--note-text", "Excel holds 32,767")]
)
def test_what_only_the_notes_show_stops_the_run_at_its_batch(negnap, monkeypatch, options, problem):
    if "--by" in options:
        monkeypatch.setattr(excel, "MAX_COLUMNS", 5)
    spans = [{"start": 0, "end": 1, "label": label} for label in "ABCDE"]
    notes = [{"text": "x".ljust(40_000, "\n") + "x", "spans": spans}, *[{"text": "x"}] * 300]
    # A run that went on would stop at this last line.
    Path("in.jsonl").write_text("".join(json.dumps(note) + "\n" for note in notes) + "{broken\n")
    assert problem in refused(negnap, f"annotate in.jsonl {options} -o o.xlsx")
