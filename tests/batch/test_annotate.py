import copy
import csv
import gzip
import io
import json
import os
import sys
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_negnap.batch.label_settings import LabelSettings
from spacy_negnap.batch.labeller import Labeller, shared_labeller
from spacy_negnap.batch.mentions import MentionFinder
from spacy_negnap.batch.tables.mentions import MentionTable
from spacy_negnap.batch.writers.output_formats import FORMATS
from spacy_negnap.formats import read_rows
from spacy_negnap.ml.pausable import finish

ANNOTATE = "annotate notes.csv --terms terms.txt"
TABLE = [
    ["007", 7, 12, "fever", "SYMPTOM", True, "Denies", 0, 6],
    ["007", 25, 30, "cough", "SYMPTOM", False, None, None, None],
    ["010", 5, 9, "rash", "MENTION", True, "No", 2, 4],
]
HEADER = ["note_id", "start", "end", "text", "label", "negated", "cue", "cue_start", "cue_end"]


def write_rows(path, *rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read_table(name):
    if name.endswith("parquet"):
        table = pyarrow.parquet.read_table(name)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    if name.endswith("xlsx"):
        return [list(row) for row in openpyxl.load_workbook(name).active.values]
    open_file = gzip.open if name.endswith("gz") else open
    with open_file(name, "rt", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if "tsv" in name else ","))


@pytest.mark.parametrize("name", ["o.csv", "o.tsv.gz", "o.xlsx", "new/o.parquet"])
def test_every_table_has_a_row_for_each_mention(negnap, name):
    printed = negnap(f"{ANNOTATE} --output {name}")
    rows = read_table(name)
    scores = [row.pop(6) for row in rows]
    expected = TABLE
    if ".csv" in name or ".tsv" in name:
        expected = [["" if cell is None else str(cell) for cell in row] for row in TABLE]
    assert rows == [HEADER, *expected]
    assert scores[0] == "score"
    assert [float(score) > 0.5 for score in scores[1:]] == [True, False, True]
    assert "4 notes: 2 with mentions, 1 without, 1 empty, 0 rejected. 3 mentions" in printed.err
    assert [path.name for path in Path(name).parent.glob("*o.*")] == [Path(name).name]


def test_jsonl_keeps_every_field_and_offsets_inside_a_token(negnap):
    span = {"start": 9, "end": 10, "cui": "C1"}
    write_rows("in.jsonl", {"id": 1, "text": "Denies N/V/D.", "meta": {"a": [1]}, "spans": [span]})
    row = json.loads(negnap("annotate in.jsonl --output -").out)
    assert row["spans"][0].pop("score") > 0.5
    labelled = {**span, "negated": True, "cue": {"start": 0, "end": 6, "text": "Denies"}}
    assert row == {"id": 1, "text": "Denies N/V/D.", "meta": {"a": [1]}, "spans": [labelled]}


def test_docbin_goes_out_and_comes_back(negnap):
    negnap(f"{ANNOTATE} -o o.spacy")
    docs = list(DocBin().from_disk("o.spacy").get_docs(spacy.blank("en").vocab))
    fever, cough = docs[0].spans["mentions"]
    assert (fever._.negated, fever._.negation_cue.text, cough._.negated) == (True, "Denies", False)
    assert [row["id"] for row in read_rows("o.spacy")] == ["007", "008", "009", "010"]
    from_docbin = negnap("annotate o.spacy -o - --format csv").out
    assert from_docbin == negnap(f"{ANNOTATE} -o - --format csv").out


def test_gzipped_standard_input_to_readable_output(negnap, monkeypatch):
    piped = io.BytesIO(gzip.compress(b"No fever \x1b[2J today."))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    name, line = negnap("annotate - --terms terms.txt").out.splitlines()
    assert name == "stdin"
    assert line.split()[0] == "negated"
    assert line.endswith("No [fever] ?[2J today.")


def test_semeval_in_and_out(negnap):
    Path("in.tsv").write_text("She has a <e> cough </e> .\nDenies <e> fever </e> .\n")
    negnap("annotate in.tsv --format semeval -o system.tsv")
    assert Path("system.tsv").read_text() == "-1\n1\n"
    assert "one mention in each row" in negnap(f"{ANNOTATE} -o o.labels", 1).err
    assert "no row may be skipped" in negnap("annotate in.tsv -o o.labels --skip-bad", 1).err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no POSIX modes")
def test_only_the_owner_may_read_what_holds_notes(negnap):
    Path("in.csv").write_text("id,text\n1,No fever\n2,bad,row\n")
    Path("o.csv").write_text("earlier")
    negnap("annotate in.csv --terms terms.txt --skip-bad -o o.csv")
    assert [os.stat(name).st_mode & 0o077 for name in ("o.csv", "o.csv.rejects.jsonl")] == [0, 0]


def test_the_columns_that_were_taken_are_announced(negnap):
    assert "text from 'text', ids from 'note_id'" in negnap(ANNOTATE).err


def test_formulas_stay_text(negnap):
    spans = [{"start": 0, "end": 4, "label": "@x"}]
    write_rows("in.jsonl", {"id": "-2+3", "text": "=1+1 today", "spans": spans})
    negnap("annotate in.jsonl -o o.csv")
    assert read_table("o.csv")[1][:5] == ["'-2+3", "0", "4", "'=1+1", "'@x"]
    negnap("annotate in.jsonl -o o.xlsx")
    cell = openpyxl.load_workbook("o.xlsx").active["D2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_ner_a_saved_model_and_its_overrides(negnap):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "SIGN", "pattern": "fever"}])
    nlp.add_pipe("negation_classifier", config={"threshold": 0})
    nlp.to_disk("saved")
    Path("a.txt").write_text("Denies cough but has fever.")

    def labels(options):
        row = json.loads(negnap(f"annotate a.txt --ner saved -o - {options}").out)
        return [(span["label"], span["negated"]) for span in row["spans"]]

    assert labels("--model saved --no-gate") == [("SIGN", True)]
    assert labels("--model saved --no-gate --threshold 0.5") == [("SIGN", False)]


def test_a_users_lexicon_is_used(negnap):
    Path("a.txt").write_text("Patient zorps fever.")
    Path("cues.txt").write_text("zorps\t\t[PREN]\n")
    printed = negnap("annotate a.txt --terms terms.txt --lexicon cues.txt -o -")
    assert json.loads(printed.out)["spans"][0]["cue"]["text"] == "zorps"


def test_found_mentions_give_way_to_a_rows_own():
    row = {"text": "rash, high fever, cough", "spans": [{"start": 6, "end": 16}]}
    (found,) = MentionFinder(["rash", "fever", "cough"])([row])
    assert [(span["start"], span["end"]) for span in found["spans"]] == [(0, 4), (6, 16), (18, 23)]
    assert len(row["spans"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o o.csv", "--terms FILE"),
        ("--terms terms.txt -o o.docx", "Cannot tell the format"),
        ("absent.csv --terms terms.txt -o o.csv", "absent.csv: there is no such file"),
        ("--terms terms.txt --model absent -o o.csv", "no such model"),
        ("--ner absent -o o.csv", "--ner absent could not be loaded"),
        ("--terms terms.txt --workers 0 -o o.csv", "1 or more"),
        ("--terms terms.txt -o o.csv --rejects o.csv", "the same file"),
    ],
)
def test_a_mistaken_command_says_why_and_leaves_nothing(negnap, options, message):
    assert message in negnap(f"annotate notes.csv {options}", 1).err
    assert sorted(os.listdir()) == ["notes.csv", "terms.txt"]


@pytest.mark.parametrize(
    "command",
    [
        f"{ANNOTATE} -o ./notes.csv",
        f"{ANNOTATE} -o soft.csv",
        f"{ANNOTATE} -o hard.csv",
        f"{ANNOTATE} -o terms.txt --format csv",
        f"{ANNOTATE} -o o.csv --rejects notes.csv",
        "annotate . --terms terms.txt -o o.csv",
        "annotate - --terms terms.txt -o notes.csv",
        "evaluate notes.csv -o notes.csv",
    ],
)
def test_it_never_writes_over_an_input(negnap, monkeypatch, command):
    os.symlink("notes.csv", "soft.csv")
    os.link("notes.csv", "hard.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with open("notes.csv") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert "input" in negnap(command, 1).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_process_loads_its_model_again_only_for_other_settings():
    first = shared_labeller(LabelSettings(terms=[("fever", "X")]))
    assert shared_labeller(LabelSettings(terms=[("fever", "X")])) is first
    assert shared_labeller(LabelSettings(terms=[("cough", "X")])) is not first


def test_a_classifier_that_needs_docs_gives_its_pipelines_scores(negnap):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    model = {"@architectures": "spacy_negnap.ListenerClassifier.v1", "tok2vec": listener}
    nlp.add_pipe("negation_classifier", config={"model": model, "ent_types": ["OTHER"]})
    nlp.initialize()
    nlp.to_disk("saved")
    doc = nlp.make_doc("Denies fever.")
    doc.ents = [doc.char_span(7, 12, "OTHER")]
    with pytest.warns(UserWarning, match="untrained"):
        expected = nlp(doc).ents[0]._.negation_score
    Path("a.txt").write_text(doc.text)
    row = json.loads(negnap("annotate a.txt --terms terms.txt --model saved -o -").out)
    assert row["spans"][0]["score"] == pytest.approx(expected, abs=1e-4)


@pytest.fixture(scope="module")
def labeller():
    return Labeller(LabelSettings(sentences=True))


def test_notes_come_back_in_their_shape_and_are_not_changed(labeller):
    def row(text, start):
        return {"text": text, "spans": [{"start": start, "end": len(text) - 1}]}

    spanish = row("La paciente tiene tos, pero niega fiebre.", 34)
    notes = [[row("No fever.", 3), spanish], [row("Has a cough.", 6)]]
    before = copy.deepcopy(notes)
    labelled = finish(labeller.label_notes(notes))
    assert notes == before
    assert labelled == [labeller(note) for note in notes]
    negated = [[row["spans"][0]["negated"] for row in note] for note in labelled]
    assert negated == [[True, True], [False]]
    assert [row.get("read_as") for row in labelled[0]] == [None, "es"]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["no", "fever", "-ve", *" \r\n\t\0/:.😀İ\u200b"]), min_size=1),
    st.data(),
)
def test_any_valid_span_is_labelled_and_can_be_written(labeller, pieces, data):
    text = "".join(pieces)
    pairs = data.draw(st.lists(st.sets(st.integers(0, len(text)), min_size=2, max_size=2)))
    spans = [{"start": min(pair), "end": max(pair)} for pair in pairs]
    (row,) = labeller([{"id": "1", "text": text, "spans": spans}])
    assert [{"start": s["start"], "end": s["end"]} for s in row["spans"]] == spans
    assert all(0 <= span["score"] <= 1 for span in row["spans"])
    table = MentionTable(added=["sentence"])
    for name in ("csv", "xlsx", "parquet"):
        FORMATS[name].write_table(*table.build(table.items([row])), io.BytesIO())
    for output in map(FORMATS.get, ("readable", "html")):
        output.write_rows([output.row_item(row)], io.BytesIO())
    assert all(text[s["start"] : s["end"]] in s["sentence"] for s in row["spans"])
