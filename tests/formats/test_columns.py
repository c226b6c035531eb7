import datetime
import json

import numpy
import pandas
import pytest
import spacy
from spacy.tokens import DocBin

from spacy_negnap.errors import InputError, NegnapWarning
from spacy_negnap.formats import docbin, read_rows
from spacy_negnap.formats.rows import PositionId, ReadOptions, SharedId, gold_labels
from spacy_negnap.formats.tables import read_cells
from spacy_negnap.types import ATTRIBUTES, span_field

OMOP_NOTE = (
    "note_id person_id note_date note_datetime note_type_concept_id note_class_concept_id "
    "note_title note_text encoding_concept_id language_concept_id provider_id visit_occurrence_id "
    "visit_detail_id note_source_value note_event_id note_event_field_concept_id"
).split()


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_an_omop_note_table_needs_no_options(notes, case):
    record = dict.fromkeys(OMOP_NOTE, "9") | {"note_id": "1", "note_text": "No rash"}
    content = case(",".join(record)) + "\n" + ",".join(record.values())
    assert notes(content) == notes(content, "NOTE.txt") == [("1", "No rash")]
    rows = read_cells(OMOP_NOTE, [list(record.values())], ReadOptions(), "NOTE")
    assert list(rows) == [{"id": "1", "text": "No rash"}]


@pytest.mark.parametrize(
    "content",
    [
        "id,kind,hpi\n1,Progress Note,Secret\n2,Consult,b\n",
        "id,service,kind,hpi\nx,ID,Free Text,Secret\n",
        "key,kind,hpi\nx,Progress Note,Secret\n",
        "Secret,M0001,Progress Note,No rash\n",
        "Secret,Progress Note,No rash\nOther,Progress Note,Well\n",
        "Secret,ID,No rash\n",
        "Secret,Progress note,Has HIV and fever\nOther,Discharge note,No cough\n",
        "Secret,Letter,Has HIV\nOther,Consult,No cough today\n",
        "Secret,ID,Progress note,Has a cough and fever\n",
    ],
)
def test_a_data_row_is_never_the_header(notes, content):
    with pytest.raises(InputError, match="--text-column") as error:
        notes(content)
    assert "Secret" not in str(error.value)


@pytest.mark.parametrize(
    "content",
    [
        "Surname,Clinic note\nLee,No rash\n",
        "Bed,Seen by the ward team,Notes\n12,Dr A B Lee,No rash\n",
        "Name,Address,Progress note\nLee,The Old Mill House,No rash\n",
    ],
)
def test_a_header_with_no_id_is_still_a_header(notes, content):
    assert notes(content) == [("notes-1", "No rash")]


def test_a_title_is_not_taken_for_the_note(notes):
    assert notes("id,title_text,contents\n1,ED Note,No rash\n") == [("1", "No rash")]
    with pytest.raises(InputError, match="'note' or 'body'"):
        notes("id,note,body\n1,ED,She has no rash today\n")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_kept_columns_and_several_columns_of_text(tmp_path, name):
    frame = pandas.DataFrame(
        {"Ward No": ["007", " 1e3"], "findings": ["A", None], "plan": ["B", "C"]}
    )
    path = tmp_path / name
    if name == "a.jsonl":
        frame.to_json(path, orient="records", lines=True)
    elif name == "a.csv":
        frame.to_csv(path, index=False)
    elif name == "a.parquet":
        frame.to_parquet(path, index=False)
    else:
        frame.to_excel(path, index=False)
    rows = read_rows(path, text_column=["findings", "plan"], keep=["ward_no"])
    assert [(row["id"], row["column"], row["text"], row["kept"]) for row in rows] == [
        ("a-1", "findings", "A", {"ward_no": "007"}),
        ("a-1", "plan", "B", {"ward_no": "007"}),
        ("a-2", "findings", "", {"ward_no": " 1e3"}),
        ("a-2", "plan", "C", {"ward_no": " 1e3"}),
    ]
    for options in ({"text_column": ["plan", "typo"]}, {"text_column": "plan", "keep": ["typo"]}):
        with pytest.raises(InputError, match="no column 'typo'"):
            list(read_rows(path, **options))


def test_a_plain_note_has_nothing_to_keep(records):
    with pytest.raises(InputError, match="no columns to keep"):
        records("No rash", "a.txt", keep=["mrn"])


def test_cells_with_the_values_that_pandas_and_databases_give():
    spans = numpy.array([{"start": 0, "end": 1, "family": None}])
    names = ["id", "text", "spans", "0"]
    table = [
        (7.0, "a", spans, pandas.Timestamp("2024-03-05")),
        (pandas.NA, float("nan"), None, pandas.NaT),
        (9, "b", [], datetime.datetime(2024, 3, 5, 8)),
    ]
    assert list(read_cells(names, iter(table), ReadOptions(keep=["0"]), "the table")) == [
        {"id": "7", "text": "a", "spans": [{"start": 0, "end": 1}], "kept": {"0": "2024-03-05"}},
        {"id": "", "text": "", "spans": [], "kept": {"0": ""}},
        {"id": "9", "text": "b", "spans": [], "kept": {"0": "2024-03-05 08:00:00"}},
    ]
    assert list(read_cells(names, [], ReadOptions(), "the table")) == []


def test_a_missing_attribute_is_unlabelled_in_every_format(tmp_path, records):
    span = {"start": 0, "end": 4, "negated": False, "family": True}
    doc = spacy.blank("en")("rash")
    doc.spans["sc"] = [doc[:]]
    doc.user_data = {("._.", "negated", 0, 4): False, ("._.", "family", 0, 4): True}
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "a.spacy")
    line = json.dumps({"text": "rash", "spans": [{**span, "family": 1, "uncertain": None}]})
    found = [
        *records(line, "a.jsonl"),
        *records("text,start,end,negated,family,uncertain\nrash,0,4,FALSE,yes,\n"),
        *read_rows(tmp_path / "a.spacy"),
    ]
    assert [row["spans"] for row in found] == [[span]] * 3


def test_a_users_own_field_with_an_attributes_name_is_kept_and_is_no_label(records):
    span = {"start": 0, "end": 4, "family": "Rosaceae"}
    with pytest.warns(NegnapWarning, match="`family` is not true or false"):
        (row,) = records(json.dumps({"text": "rose", "spans": [span]}), "a.jsonl")
    assert (row["spans"], gold_labels(span)) == ([span], {})


@pytest.mark.parametrize(
    ("attribute", "true", "false"),
    [
        ("Assertion T1 present", "", "negated uncertain hypothetical family"),
        ("Assertion T1 absent", "negated", "uncertain hypothetical family"),
        ("Assertion T1 possible", "uncertain", "negated hypothetical family"),
        ("Assertion T1 hypothetical", "hypothetical", "negated family"),
        ("Assertion T1 associated_with_someone_else", "family", "negated"),
        ("Assertion T1 Historical", "historical", "negated uncertain hypothetical family"),
        ("Assertion T1 conditional", "", "negated"),
        ("Speculation T1", "uncertain", "negated"),
    ],
)
def test_brats_assertions(tmp_path, records, attribute, true, false):
    (tmp_path / "a.TXT").write_text("rash")
    (row,) = records(f"T1\tSign 0 4\trash\nA1\t{attribute}\n", "a.ANN")
    expected = dict.fromkeys(true.split(), True) | dict.fromkeys(false.split(), False)
    assert gold_labels(row["spans"][0]) == expected


def test_a_users_own_attribute_is_read_as_the_built_in_ones_are(records):
    span = {"start": 0, "end": 4, "severe": True}
    line = json.dumps({"text": "rash", "spans": [{**span, "severe": "yes", "left": None}]})
    found = [
        *records(line, "a.jsonl", attributes=["severe", "left"]),
        *records("text,start,end,Severe,left\nrash,0,4,1,\n", attributes=["severe", "left"]),
    ]
    assert [row["spans"] for row in found] == [[span]] * 2


def test_a_taught_attribute_is_written_to_a_docbin_and_read_back(tmp_path):
    span = {"start": 7, "end": 11, "label": "SIGN"}
    labels = dict.fromkeys(ATTRIBUTES, False) | {"severe": True}
    scores = {span_field(name, "score"): 0.75 for name in labels}
    cues = {span_field(name, "cue"): None for name in labels}
    cues["severe_cue"] = {"start": 0, "end": 6, "text": "Severe"}
    row = {"id": "1", "text": "Severe rash", "spans": [span | labels | scores | cues]}
    with open(tmp_path / "a.spacy", "wb") as file:
        docbin.write([row], file)
    assert next(read_rows(tmp_path / "a.spacy"))["spans"] == [span | labels]
    (doc,) = DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("en").vocab)
    mention = doc.spans["mentions"][0]
    assert (mention._.severe_score, mention._.severe_cue.text) == (0.75, "Severe")


@pytest.mark.parametrize(
    ("header", "date"),
    [("birth_date,NOTE_DTTM", "b"), ("chartdate,date", "a"), ("birth_date,ward", None)],
)
def test_the_notes_date_is_found_on_request(records, header, date):
    assert records(f"text,{header}\nrash,a,b\n", keep_date=True)[0].get("date") == date
    line = json.dumps({"text": "rash", **dict(zip(header.split(","), "ab", strict=True))})
    if not header.endswith(",date"):
        assert records(line, "a.jsonl", keep_date=True)[0].get("date") == date


@pytest.mark.parametrize(
    ("column", "options", "kind"),
    [
        ("note_id", {}, str),
        ("mrn", {}, SharedId),
        ("mrn", {"id_column": "mrn"}, SharedId),
        ("visit_id", {}, SharedId),
        ("visit_id", {"id_column": "visit_id"}, str),
        ("ward", {}, PositionId),
    ],
)
def test_an_id_says_whether_it_is_the_notes_own(records, column, options, kind):
    (from_table,) = records(f"{column},text\n7,rash\n", **options)
    (from_json,) = records(json.dumps({column: "7", "text": "rash"}), "a.jsonl", **options)
    assert type(from_table["id"]) is type(from_json["id"]) is kind
