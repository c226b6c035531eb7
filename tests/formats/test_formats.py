import json
import zipfile

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_negnap.errors import InputError, NegnapWarning
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.files import read_inputs
from spacy_negnap.formats.rows import ReadOptions
from spacy_negnap.formats.spacy_docs import row_to_doc

NLP = spacy.blank("en")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())


def mentions(rows):
    """The words of each span, and whether it is negated."""
    found = []
    for row in rows:
        for span in row["spans"]:
            found.append((row["text"][span["start"] : span["end"]], span.get("negated")))
    return found


def test_jsonl_keeps_every_field_and_fills_in_ids(tmp_path):
    first = {"id": 0, "text": "No fever", "meta": {"a": 1}, "spans": [{"start": 3, "end": 8}]}
    write(tmp_path, {"a.jsonl": f'{json.dumps(first)}\r\n\r\n{{"text": null}}'})
    assert list(read_rows(tmp_path / "a.jsonl")) == [first, {"id": "a-2", "text": ""}]


def test_a_rows_own_id_is_never_replaced_by_a_guess(tmp_path):
    write(tmp_path, {"a.jsonl": '{"id": "a", "note_id": "b", "note": "Well."}'})
    assert next(read_rows(tmp_path / "a.jsonl"))["id"] == "a"


def test_a_json_array_with_other_field_names_and_pandas_offsets(tmp_path):
    rows = [{"NoteID": "007", "note_text": "No fever", "spans": [{"start": 3.0, "end": "8"}]}]
    write(tmp_path, {"a.json": json.dumps(rows, indent=2)})
    (row,) = read_rows(tmp_path / "a.json")
    assert (row["id"], mentions([row])) == ("007", [("fever", None)])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "Secret', "not valid JSON"),
        ('"Secret"', "not a JSON object"),
        ('{"hpi": "Secret"}', "--text-column"),
        ('{"text": ["Secret"]}', "not a string"),
        ('{"text": "Secret \\ud83d"}', "surrogate"),
        ('{"text": "Secret", "spans": [{"start": 2, "end": 9}]}', "span 1 runs from 2 to 9"),
        ('{"text": "Secret", "spans": [{"start": 2, "end": 2}]}', "span 1 runs from 2 to 2"),
        ('{"text": "Secret", "spans": [{"start": 0.5, "end": 2}]}', "whole-number"),
        ('{"text": "Secret", "spans": [{"start": 0, "end": 2, "negated": "no"}]}', "true or false"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_and_not_quoted(tmp_path, line, message):
    write(tmp_path, {"a.jsonl": '{"text": "ok"}\n' + line})
    with pytest.raises(InputError, match=f"a.jsonl, line 2: .*{message}") as error:
        list(read_rows(tmp_path / "a.jsonl"))
    assert "Secret" not in str(error.value)


def test_a_folder_gives_its_notes_in_order_and_mentions_what_it_leaves(tmp_path):
    files = {"b.txt": "B\r\n", "a/007.TXT": "A", "c.csv": "text\nC", ".DS_Store": "", "d.pdf": ""}
    write(tmp_path, files)
    with pytest.warns(NegnapWarning, match=r"1 with \.pdf"):
        rows = [(row["id"], row["text"]) for row in read_rows(tmp_path)]
    assert rows == [("a/007", "A"), ("b", "B\r\n"), ("c-1", "C")]


def test_a_folders_document_is_a_bad_row_unless_its_text_lies_beside_it(tmp_path):
    write(tmp_path, {"a.pdf": "%PDF-1.7", "a.txt": "A"})
    assert [row["text"] for row in read_rows(tmp_path)] == ["A"]
    write(tmp_path, {"b.pdf": "%PDF-1.7"})
    with pytest.raises(InputError, match="b.pdf: this is a PDF document"):
        list(read_rows(tmp_path))


def test_linked_subfolders_are_read_once(tmp_path):
    write(tmp_path, {"notes/z/1.txt": "A", "elsewhere/2.txt": "B"})
    for name, target in (("linked", "elsewhere"), ("again", "notes/z"), ("loop", "notes")):
        (tmp_path / "notes" / name).symlink_to(tmp_path / target)
    with pytest.warns(NegnapWarning, match="read already"):
        assert [row["id"] for row in read_rows(tmp_path / "notes")] == ["linked/2", "z/1"]


def test_a_note_that_starts_like_parquet(tmp_path):
    write(tmp_path, {"a.txt": "PAR1 inhibitor. No rash."})
    assert next(read_rows(tmp_path / "a.txt"))["text"] == "PAR1 inhibitor. No rash."


def test_semeval_line_breaks_and_markers_that_its_script_trims(tmp_path):
    write(tmp_path, {"a.tsv": "Fever </e> is\nno <e> chest<cr>pain </e> ,<cr>ok\nhas a <e> rash\n"})
    rows = list(read_rows(tmp_path / "a.tsv"))
    assert [row["text"] for row in rows] == ["Fever is", "no chest\npain ,\nok", "has a rash"]
    assert [text for text, _ in mentions(rows)] == ["Fever", "chest\npain", "rash"]


@pytest.mark.parametrize("line", ["no marker", "a </e> b <e> c", "<e> a </e> <e> b </e>"])
def test_a_semeval_line_with_no_single_mention(tmp_path, line):
    write(tmp_path, {"a.tsv": f"no <e> x </e>\n{line}\n"})
    with pytest.raises(InputError, match="line 2: it has no single mention"):
        list(read_rows(tmp_path / "a.tsv"))


def test_a_note_with_headings_is_not_taken_for_a_table(tmp_path):
    text = "Progress note\nPatient ID, note\nDenies fever, chills. No cough.\nPlan, rest, fluids\n"
    write(tmp_path, {"a.txt": "Seen today.\n" + text, "b.txt": "Note\nNo fever, cough\n"})
    assert [row["id"] for row in read_rows(tmp_path)] == ["a", "b"]


def test_inputs_with_the_same_name_get_different_ids(tmp_path):
    write(tmp_path, {"x/1.txt": "A", "y/1.txt": "B"})
    for inputs in (["x", "y"], ["x/1.txt", "y/1.txt"]):
        rows = read_inputs([tmp_path / name for name in inputs], ReadOptions())
        assert len({row["id"] for row in rows}) == 2


def test_one_note_a_line(tmp_path):
    write(tmp_path, {"a.txt": "No fever\r\n\r\nCough\n"})
    rows = read_rows(tmp_path / "a.txt", format="lines")
    assert [row["text"] for row in rows] == ["No fever", "Cough"]


BRAT = (
    "T1\tSign 7 12\tfever\nE1\tSign:T1\nA1\tPOLARITY E1 NEG\n"
    "T2\tSign 0 5\tCough\n#1\tAnnotatorNotes T2\tcheck\n"
    "T3\tSign 21 25;30 34\tleft rash\nA2\tNegation T3\n"
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_brat_in_a_folder_and_a_zip_whatever_happened_to_line_ends(tmp_path, line_end):
    text = "Cough.\nfever gone.\nA left arm rash".replace("\n", line_end)
    write(tmp_path, {"brat/a.txt": text, "brat/a.ann": BRAT, "brat/annotation.conf": ""})
    with zipfile.ZipFile(tmp_path / "brat.zip", "w") as archive:
        archive.writestr("a.txt", text)
        archive.writestr("a.ann", BRAT)
    for path in ("brat", "brat.zip", "brat/a.ann"):
        found = mentions(read_rows(tmp_path / path))
        assert found == [("Cough", False), ("fever", True), ("left arm rash", True)]


def test_brat_offsets_that_miss_are_refused(tmp_path):
    write(tmp_path, {"a.txt": "Edited. Cough", "a.ann": "T1\tSign 0 5\tCough\n"})
    with pytest.raises(InputError, match="a.ann, line 1: the offsets"):
        list(read_rows(tmp_path))


@pytest.mark.parametrize("delimiter", ["\t", ";"])
def test_the_negex_kit_is_lower_cased_again(tmp_path, delimiter):
    kit = (
        "Report No.\tConcept\tSentence\tNegation\r\n"
        '1\tchest  pain\t"Chest pain? No CHEST PAIN, ok."\tNegated\r\n'
        "1\tcough\tHAS COUGH.\tAffirmed\r\n2\trash\tNothing here.\tAffirmed\r\n"
    )
    write(tmp_path, {"kit.txt": kit.replace("\t", delimiter)})
    rows = list(read_rows(tmp_path / "kit.txt"))
    assert [row["text"] for row in rows] == ["Chest pain? No chest pain, ok.", "HAS COUGH."]
    assert mentions(rows) == [("chest pain", True), ("COUGH", False)]


def test_semeval_labels_in_a_column_or_a_second_file(tmp_path):
    lines = ["no <e> fever </e> today", '"a" <e> bad cough </e>.']
    write(tmp_path, {"a.tsv": f"1\t{lines[0]}\n-1\t{lines[1]}\n", "b.tsv": "\n".join(lines)})
    write(tmp_path, {"labels.txt": "1\n-1\n", "short.txt": "1\n"})
    for name, labels in (("a.tsv", None), ("b.tsv", tmp_path / "labels.txt")):
        rows = list(read_rows(tmp_path / name, labels=labels))
        assert [row["text"] for row in rows] == ["no fever today", '"a" bad cough.']
        assert mentions(rows) == [("fever", True), ("bad cough", False)]
    with pytest.raises(InputError, match="1 labels for the 2 instances"):
        list(read_rows(tmp_path / "b.tsv", labels=tmp_path / "short.txt"))


def test_a_semeval_label_that_is_not_one(tmp_path):
    write(tmp_path, {"a.tsv": "1\tno <e> x </e>\n0\t<e> y </e>\n"})
    with pytest.raises(InputError, match="line 2: the first column is not a label"):
        list(read_rows(tmp_path / "a.tsv"))


def test_docbin_entities_and_groups_but_not_cues(tmp_path):
    doc = NLP("No fever or cough")
    doc.ents = [doc.char_span(3, 8, "SIGN")]
    doc.spans["sc"] = [doc[3:], *doc.ents]
    doc.spans["negation_cues"] = [doc[:1]]
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert mentions(read_rows(tmp_path / "a.spacy")) == [("fever", None), ("cough", None)]
    assert mentions(read_rows(tmp_path / "a.spacy", span_key="ents")) == [("fever", None)]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("NV/ .\n'é😀", min_size=1), st.data())
def test_a_doc_has_the_exact_text_and_offsets_of_its_row(text, data):
    pairs = data.draw(st.lists(st.sets(st.integers(0, len(text)), min_size=2, max_size=2)))
    spans = [{"start": min(pair), "end": max(pair)} for pair in pairs]
    doc = row_to_doc(NLP, {"text": text, "spans": spans})
    assert doc.text == text
    found = [{"start": span.start_char, "end": span.end_char} for span in doc.spans["mentions"]]
    assert found == spans
