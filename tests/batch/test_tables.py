import json
import random
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_negnap.batch.tables.mentions import COLUMNS
from spacy_negnap.batch.tables.statuses import StatusTable
from spacy_negnap.types import STATUSES

EXPORT = """note_id,mrn,date,sex,text
1,0042,01/02/2024,F,Denies fever. Her mother has asthma.
2,0007,1 Mar 2024,M,Feels well.
3,0042,03/02/2024,F,She has a fever. Possible pneumonia.
4,0009,,M,
"""
TERMS = """term,label,concept_id
fever,FEVER,437663
asthma,ASTHMA,317009
pneumonia,LUNG,
ague,FEVER,
"""
ANNOTATE = "annotate export.csv --terms coded.csv"


@pytest.fixture(autouse=True)
def export(negnap):
    Path("export.csv").write_text(EXPORT)
    Path("coded.csv").write_text(TERMS)


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_kept_columns_concepts_and_sentences(negnap, table):
    negnap(f"{ANNOTATE} --keep mrn --keep date --keep text --sentence -o o.csv")
    rows = table("o.csv")
    assert list(rows[0]) == [*COLUMNS, "concept_id", "sentence", "mrn", "date", "input_text"]
    assert cells(rows, "text", "concept_id", "sentence", "mrn", "date") == [
        ("fever", "437663", "Denies fever.", "0042", "01/02/2024"),
        ("asthma", "317009", "Her mother has asthma.", "0042", "01/02/2024"),
        ("fever", "437663", "She has a fever.", "0042", "03/02/2024"),
        ("pneumonia", "", "Possible pneumonia.", "0042", "03/02/2024"),
    ]


def test_assertion_columns(negnap, table):
    Path("a.txt").write_text("Denies fever. Possible pneumonia.\n\nFAMILY HISTORY:\nAsthma.")
    negnap("annotate a.txt --terms terms.txt --assertion -o plain.csv")
    added = ["assertion", "uncertain", "hypothetical", "historical", "family", "section"]
    assert list(table("plain.csv")[0]) == [*COLUMNS, *added]
    negnap("annotate a.txt --terms coded.csv --assertion -o o.csv")
    assert cells(table("o.csv"), "assertion", "negated", "uncertain", "family", "section") == [
        ("absent", "True", "False", "False", ""),
        ("possible", "False", "True", "False", ""),
        ("family", "False", "False", "True", "family_history"),
    ]
    lines = negnap("annotate a.txt --terms coded.csv --assertion").out.splitlines()
    assert [line.split()[:2] for line in lines[1:3]] == [
        ["absent", "Denies"],
        ["possible", "Possible"],
    ]


def test_a_docbin_holds_every_attribute(negnap):
    negnap(f"{ANNOTATE} --assertion --keep mrn -o o.spacy")
    doc = next(DocBin().from_disk("o.spacy").get_docs(spacy.blank("en").vocab))
    fever, asthma = doc.spans["mentions"]
    assert (fever._.assertion, asthma._.assertion, asthma._.family) == ("absent", "family", True)
    assert (asthma._.family_cue.text, doc.user_data["kept"]) == ("mother", {"mrn": "0042"})


def test_statuses_by_note(negnap):
    negnap(f"{ANNOTATE} --by note --keep mrn -o o.csv")
    assert Path("o.csv").read_text().splitlines() == [
        "note_id,mrn,FEVER,ASTHMA,LUNG",
        "1,0042,absent,family,",
        "2,0007,,,",
        "3,0042,present,,possible",
        "4,0009,,,",
    ]
    assert negnap(f"{ANNOTATE} --by note").out.splitlines()[1] == "1\tabsent\tfamily\t"


def test_statuses_by_patient(negnap):
    printed = negnap(f"{ANNOTATE} --by mrn --keep sex --keep date -o -")
    empty = dict.fromkeys(("FEVER", "ASTHMA", "LUNG"))
    found = {"FEVER": "present", "ASTHMA": "family", "LUNG": "possible"}
    assert list(map(json.loads, printed.out.splitlines())) == [
        {"mrn": "0042", "sex": "F", "date": None, **found},
        {"mrn": "0007", "sex": "M", "date": "1 Mar 2024", **empty},
        {"mrn": "0009", "sex": "M", "date": None, **empty},
    ]
    assert "'date' is left empty" in printed.err and "'sex' is left" not in printed.err


def test_notes_with_no_patient_are_never_one_row(negnap, table):
    Path("export.csv").write_text(EXPORT.replace("0007", " ").replace("0009", ""))
    message = negnap(f"{ANNOTATE} --by mrn -o o.csv", 1).err
    assert "note 2: it has nothing in column 'mrn'" in message
    assert "2 rejected" in negnap(f"{ANNOTATE} --by mrn -o o.csv --skip-bad").err
    assert cells(table("o.csv"), "mrn") == [("0042",)]


def test_a_groups_status_is_the_first_that_any_note_has():
    chance = random.Random(0)
    table = StatusTable(by="mrn", labels=["b"])
    mentions = [
        (chance.randrange(300), chance.choice("abc"), chance.choice(STATUSES)) for _ in range(2000)
    ]
    flags = {"possible": "uncertain", "absent": "negated"}
    notes = [
        [{"kept": {"mrn": str(mrn)}, "spans": [{"label": label, flags.get(status, status): True}]}]
        for mrn, label, status in mentions
    ]
    columns, rows = table.build(table.items_of_all(notes))
    assert list(columns) == ["mrn", "b", "a", "c"]
    met = set(mentions)

    def strongest(mrn, label):
        return next((status for status in STATUSES if (mrn, label, status) in met), None)

    patients = dict.fromkeys(mrn for mrn, _, _ in mentions)
    assert list(rows) == [
        [str(mrn), strongest(mrn, "b"), strongest(mrn, "a"), strongest(mrn, "c")]
        for mrn in patients
    ]


def test_codes_stand_in_for_labels_and_names_never_clash(negnap, table):
    Path("coded.csv").write_text("code,description\nR50.9,Fever\nR05,Cough\n")
    negnap(f"{ANNOTATE} --by note -o o.csv")
    assert list(table("o.csv")[0]) == ["note_id", "R50.9", "R05"]
    Path("coded.csv").write_text("term,label\nfever,MRN\n")
    negnap(f"{ANNOTATE} --by mrn -o o.csv")
    assert list(table("o.csv")[0]) == ["mrn", "label_MRN"]


def test_each_unlabelled_term_has_a_column_and_what_has_resolved_is_historical(negnap, table):
    Path("list.txt").write_text("DVT\ncough\nCough\ndepression\n!ST depression\n")
    Path("a.txt").write_text(
        "Had a DVT last year that has since resolved. No coughs. ST depression."
    )
    printed = negnap("annotate a.txt --terms list.txt --by note -o o.csv").err
    assert [list(row.items())[1:] for row in table("o.csv")] == [
        [("DVT", "historical"), ("cough", "absent"), ("depression", "")]
    ]
    assert "1 term never matched: depression\n" in printed
    assert ["DVT", "0", "1", "0", "0", "0", "0"] in [line.split() for line in printed.splitlines()]


def test_several_text_columns_are_one_note(negnap, table):
    rows = "".join(f"{i},No fever.,Has a cough.\n" for i in range(300))
    Path("in.csv").write_text(f"id,findings,impression\n{rows}")
    command = "annotate in.csv --terms terms.txt --text-column findings --text-column impression"
    assert "300 notes: 300 with mentions" in negnap(f"{command} -o o.csv").err
    assert cells(table("o.csv")[:2], "note_id", "column", "start", "negated") == [
        ("0", "findings", "3", "True"),
        ("0", "impression", "6", "False"),
    ]
    negnap(f"{command} --by note -o o.csv")
    assert cells(table("o.csv"), "note_id") == [(str(i),) for i in range(300)]


def test_the_text_of_a_joined_note_goes_with_the_table(negnap, table):
    Path("in.csv").write_text("note_id,line,text\n1,2,No fever.\n1,1,Has a cough.\n2,1,A rash.\n")
    command = "annotate in.csv --terms terms.txt"
    assert "o.csv.texts.jsonl" in negnap(f"{command} -o o.csv").err
    note = json.loads(Path("o.csv.texts.jsonl").read_text())
    joined = [row for row in table("o.csv") if row["note_id"] == note["id"]]
    assert [note["text"][int(r["start"]) : int(r["end"])] for r in joined] == ["cough", "fever"]
    assert "--note-text" in negnap(f"{command} -o - --format csv").err
    negnap(f"{command} --note-text -o o.csv")
    assert table("o.csv")[0]["note_text"] == note["text"]
    assert not Path("o.csv.texts.jsonl").exists()


def save_ruler(path, *, ids, classifier=False):
    nlp = spacy.blank("en")
    patterns = [{"label": "SIGN", "pattern": "fever"}, {"label": "WHO", "pattern": "mother"}]
    if ids:
        patterns = [pattern | {"id": "C1"} for pattern in patterns]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    if classifier:
        nlp.add_pipe("negation_classifier")
    nlp.to_disk(path)


def test_chosen_entities_and_their_ids(negnap, table):
    save_ruler("ruler", ids=True)
    negnap("annotate export.csv --ner ruler --ner-label SIGN -o o.csv")
    assert cells(table("o.csv"), "label", "ent_id", "kb_id") == [("SIGN", "C1", "")] * 2
    assert "lists the label sign" in negnap("annotate export.csv --ner ruler --ner-label sign").err
    save_ruler("plain", ids=False)
    negnap("annotate export.csv --ner plain -o o.csv")
    assert list(table("o.csv")[0]) == list(COLUMNS)


def test_a_links_kb_id_is_carried(negnap, table):
    nlp = spacy.blank("en")

    @spacy.Language.component("test_linker", assigns=["doc.ents"])
    def link(doc):
        doc.ents = [
            spacy.tokens.Span(doc, t.i, t.i + 1, "S", kb_id="Q1") for t in doc if t.text == "fever"
        ]
        return doc

    nlp.add_pipe("test_linker")
    nlp.to_disk("linker")
    negnap("annotate export.csv --ner linker -o o.csv")
    assert cells(table("o.csv"), "ent_id", "kb_id") == [("", "Q1")] * 2


def test_a_model_with_its_own_entities_needs_no_ner(negnap, table):
    save_ruler("saved", ids=False, classifier=True)
    negnap("annotate export.csv --model saved --ner-label SIGN -o o.csv")
    assert cells(table("o.csv"), "text", "negated") == [("fever", "True"), ("fever", "False")]
    # Mentions that are given are not added to.
    Path("in.jsonl").write_text('{"text": "No rash or fever.", "spans": [{"start": 3, "end": 7}]}')
    negnap("annotate in.jsonl --model saved -o o.csv")
    assert cells(table("o.csv"), "text") == [("rash",)]


def test_the_summary_counts_labels_and_names_unmatched_terms(negnap):
    lines = negnap(f"{ANNOTATE} -o o.csv --summary s.json").err.splitlines()
    assert ["FEVER", "1", "1"] in [line.split() for line in lines]
    assert lines[-2] == "1 term never matched: ague"
    assert json.loads(Path("s.json").read_text())["labels"]["LUNG"] == {
        "not negated": 1,
        "negated": 0,
    }
    assert len(negnap(f"{ANNOTATE} -o o.csv -q").err.splitlines()) == 1


def test_the_summary_by_status(negnap):
    lines = [line.split() for line in negnap(f"{ANNOTATE} --assertion -o o.csv").err.splitlines()]
    assert list(STATUSES) in lines
    assert ["FEVER", "1", "0", "0", "1", "0", "0"] in lines


def test_a_sample_is_the_same_each_time_and_in_order(negnap, table):
    Path("in.csv").write_text("id,text\n" + "".join(f"{i},A cough.\n" for i in range(1000)))
    for name in ("a.csv", "b.csv"):
        negnap(f"annotate in.csv --terms terms.txt --sample 50 -o {name}")
    ids = [int(row["note_id"]) for row in table("a.csv")]
    assert table("a.csv") == table("b.csv")
    assert ids == sorted(set(ids))
    assert len(ids) == 50
    from_first_half = [note_id for note_id in ids if note_id < 500]
    assert 15 < len(from_first_half) < 35


def test_the_review_page_gets_the_runs_threshold(negnap):
    negnap(f"{ANNOTATE} --threshold 0.8 -o o.html")
    assert '"threshold":0.8' in Path("o.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "date"), [("", "03/02/2024"), ("--latest date --date-order dmy", "2024-02-03")]
)
def test_the_page_of_cells_has_the_deciding_notes_date(negnap, options, date):
    Path("export.csv").write_text(EXPORT.replace("4,0009,,M,\n", ""))
    negnap(f"{ANNOTATE} --by mrn {options} -o o.html")
    deciding = f'"status":"present","role":"deciding","date":"{date}"'
    assert deciding in Path("o.html").read_text("utf-8")


def test_the_language_reaches_the_model(negnap):
    save_ruler("saved", ids=False, classifier=True)
    for command in ("annotate export.csv", "evaluate export.csv"):
        assert "not 'es'" in negnap(f"{command} --model saved --language es", 1).err
    assert "no such language" in negnap(f"{ANNOTATE} --language spanish", 1).err


def test_a_model_of_negation_alone_gives_no_assertions(negnap):
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_classifier").network.settings["attributes"] = ["negated"]
    nlp.to_disk("old")
    assert "not trained on all five" in negnap(f"{ANNOTATE} --by note --model old", 1).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by note --omop -o o.csv", "Choose one"),
        ("--omop -o o.html", "html output cannot hold"),
        ("--by note -o o.spacy", "docbin output cannot hold"),
        ("--by note --latest date -o o.csv", "Name their column with --by"),
        ("--by mrn --date-order dmy -o o.csv", "for the dates of --latest"),
        ("--by note --sentence -o o.csv", "Leave them out"),
        ("--keep ward -o o.csv", "found no column 'ward'"),
        ("--by ward -o o.csv", "found no column 'ward'"),
        ("--ner-label SIGN -o o.csv", "Name it with --ner"),
        ("--summary o.csv -o o.csv", "the same file"),
        ("--append -o o.csv", "--output-table"),
        ("--sample 0 -o o.csv", "1 or more"),
    ],
)
def test_options_that_do_not_fit(negnap, options, message):
    before = set(Path().iterdir())
    assert message in negnap(f"{ANNOTATE} {options}", 1).err
    assert set(Path().iterdir()) == before
