import base64
import json

import pytest

from spacy_negnap.errors import InputError, NegnapWarning
from spacy_negnap.formats import read_rows


def attachment(data, kind="text/plain"):
    data = data.encode() if isinstance(data, str) else data
    return {"contentType": kind, "data": base64.b64encode(data).decode()}


def reference(*attachments, **fields):
    if not attachments:
        attachments = [attachment("No rash")]
    content = [{"attachment": each} for each in attachments]
    subject = {"reference": "Patient/7"}
    resource = {"resourceType": "DocumentReference", "id": "d1", "subject": subject}
    return resource | {"content": content, **fields}


def report(**fields):
    return {"resourceType": "DiagnosticReport", "id": "r1", "status": "final", **fields}


def bundle(*resources, **fields):
    entries = [
        {"fullUrl": f"urn:uuid:u{number}", "resource": resource}
        for number, resource in enumerate(resources)
    ]
    return {"entry": entries, **fields, "resourceType": "Bundle"}


def lines(*resources):
    return "\n".join(map(json.dumps, resources))


RESOURCES = [{"resourceType": "Patient", "id": "7"}, reference(), report(conclusion="Has cough")]
PDF = attachment("%PDF-1.7 Secret", "application/pdf")


@pytest.mark.parametrize("name", ["a.ndjson", "a.json", "a.txt", "a"])
@pytest.mark.parametrize(
    "content",
    [
        lines(*RESOURCES),
        json.dumps(RESOURCES),
        json.dumps(bundle(*RESOURCES), indent=2),
        json.dumps(bundle(*RESOURCES), indent=2).replace("{\n ", "{", 1),
        lines(bundle(RESOURCES[1]), bundle(bundle(RESOURCES[2]))),
    ],
    ids=range(5),
)
def test_resources_in_bulk_or_in_a_bundle(notes, content, name):
    assert notes(content, name) == [("d1", "No rash"), ("r1", "Has cough")]


def test_a_notes_date_and_other_columns(records):
    context = {"encounter": [{"reference": "Encounter/e1"}]}
    first = reference(date="2024-03-05T08:30:00Z", context=context, type={"text": "Consult"})
    second = report(conclusion="a", effectiveDateTime="2024-03-04", issued="2024-03-06T00:00:00Z")
    rows = records(lines(first, second), "a.json", keep=["date", "encounter_id", "title", "status"])
    assert [[*row["kept"].values()] for row in rows] == [
        ["2024-03-05T08:30:00Z", "e1", "Consult", ""],
        ["2024-03-04", "", "", "final"],
    ]


@pytest.mark.parametrize(
    ("subject", "patient"),
    [
        ({"reference": "Patient/7"}, "7"),
        ({"reference": "https://h.example/fhir/Patient/7/_history/2"}, "7"),
        ({"reference": "urn:uuid:u0"}, "7"),
        ({"reference": "urn:uuid:elsewhere"}, "elsewhere"),
        ({"reference": "Patient?identifier=urn:h|007"}, "007"),
        ({"identifier": {"system": "urn:h", "value": "007"}}, "007"),
        ({"reference": "#p"}, "008"),
        ({"reference": "Group/7"}, ""),
        (None, ""),
    ],
)
def test_the_patient_however_they_are_referred_to(records, subject, patient):
    contained = [{"resourceType": "Patient", "id": "p", "identifier": [{"value": "008"}]}]
    content = lines(bundle(RESOURCES[0], reference(subject=subject, contained=contained)))
    assert records(content, "a.json", keep=["patient_id"])[0]["kept"] == {"patient_id": patient}


@pytest.mark.parametrize(
    ("resource", "text"),
    [
        (reference(attachment("ą".encode("cp1250"), 'text/plain; charset="windows-1250"')), "ą"),
        (reference(attachment("doesn’t".encode("cp1252"))), "doesn’t"),
        (reference(attachment("No rash".encode("utf-16"))), "No rash"),
        (reference(PDF, attachment("<p>No <s>big </s>rash</p>", "text/html")), "No rash"),
        (reference(attachment(r"{\rtf1 a}", "application/rtf"), attachment("a")), "a"),
        (reference(attachment("a"), attachment("b")), "a\n\nb"),
        (
            bundle(
                reference({"url": "Binary/b"}),
                {"resourceType": "Binary", "id": "b"} | attachment("a"),
            ),
            "a",
        ),
        (report(presentedForm=[attachment("a b")], conclusion="b"), "a b"),
        (report(presentedForm=[attachment("a")], conclusion="b"), "a\n\nConclusion:\nb"),
        (report(text={"status": "additional", "div": "<div><p>No rash</p></div>"}), "No rash"),
    ],
    ids=range(10),
)
def test_the_text_of_a_resource(records, resource, text):
    assert [row["text"] for row in records(lines(resource), "a.json")] == [text]


@pytest.mark.parametrize(
    ("resource", "problem"),
    [
        (reference({"url": "http://127.0.0.1:9/Secret"}), "never fetched"),
        (reference(PDF), "a PDF document"),
        (reference({"data": "Secret!"}), "not valid base64"),
        (reference(attachment(b"Secret \x81")), "known encoding"),
        (reference(content="Secret"), "wrong shape"),
        ({"text": "Secret"}, "not a FHIR resource"),
    ],
)
def test_a_resource_that_cannot_be_read_is_one_bad_row(records, resource, problem):
    good, bad = records(lines(reference(), resource), "a.ndjson")
    assert good["text"] == "No rash" and bad.error.place == "line 2"
    assert problem in str(bad.error) and "Secret" not in str(bad.error)


def test_withdrawn_notes_are_left_out_and_counted(notes):
    withdrawn = [reference(docStatus="entered-in-error"), reference(status="superseded")]
    with pytest.warns(NegnapWarning, match="2 entered in error, 1 superseded"):
        content = lines(*withdrawn, report(status="entered-in-error", conclusion="a"), reference())
        assert notes(content, "a.ndjson") == [("d1", "No rash")]


def test_a_history_gives_its_newest_versions(notes):
    history = bundle(reference(), reference(attachment("a")), RESOURCES[2], type="history")
    history["entry"].insert(0, {"request": {"method": "DELETE", "url": "DiagnosticReport/r1"}})
    assert notes(lines(history), "a.json") == [("d1", "No rash")]


def test_a_bulk_exports_other_files_are_passed_over_in_its_folder(tmp_path):
    for resource in RESOURCES:
        (tmp_path / f"{resource['resourceType']}.ndjson").write_text(lines(resource))
    assert [row["id"] for row in read_rows(tmp_path)] == ["r1", "d1"]
    with pytest.raises(InputError, match="no DocumentReference or DiagnosticReport"):
        list(read_rows(tmp_path / "Patient.ndjson"))


def test_a_table_that_was_made_from_resources_is_still_jsonl(notes):
    row = {"resourceType": "DocumentReference", "id": "1", "text": "No rash"}
    assert notes(lines(row), "a.jsonl") == [("1", "No rash")]
