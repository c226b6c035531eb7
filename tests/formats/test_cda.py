import base64
import json
import zipfile
import zlib

import pytest

from spacy_negnap.formats import read_rows

HEADER = """<id root="1.2" extension="9"/><title>Summary</title><effectiveTime value="20240305"/>
<recordTarget><patientRole><id root="2.16.840.1.113883.4.1" extension="123"/>
<id root="1.3" extension="007"/><patient><name>Secret</name></patient></patientRole></recordTarget>
"""


def document(body, prolog='<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?><!-- a > b -->'):
    root = 'ClinicalDocument xmlns="urn:hl7-org:v3"'
    return f"{prolog}<{root}>{HEADER}<component>{body}</component></ClinicalDocument>"


def section(text, title="<title>Plan</title>", inner=""):
    return f"<component><section>{title}<text>{text}</text>{inner}</section></component>"


def structured(*sections, **options):
    return document(f"<structuredBody>{''.join(sections)}</structuredBody>", **options)


def unstructured(data, attributes=""):
    text = f'<text representation="B64" {attributes}>{base64.encodebytes(data).decode()}</text>'
    return document(f"<nonXMLBody>{text}</nonXMLBody>")


@pytest.mark.parametrize("name", ["a.xml", "a.txt", "a"])
def test_sections_under_their_titles_and_no_coded_entry(records, name):
    entry = '<entry><observation><text>Coded</text><value displayName="Flu"/></observation></entry>'
    content = structured(
        section("asthma", '<code displayName="Family history"/>'),
        section("", inner=section("Rest", "<title>Today:</title>") + entry),
        section("", "<title>Empty</title>"),
        section("Well", ""),
    )
    (row,) = records(content, name, keep=["patient_id", "date", "title"])
    assert row["text"] == "Family history:\nasthma\n\nPlan:\nToday:\nRest\n\nOther:\nWell"
    assert [row["id"], *row["kept"].values()] == ["9", "007", "2024-03-05", "Summary"]


@pytest.mark.parametrize(
    ("narrative", "text"),
    [
        ("<paragraph>No\n  <content>rash</content></paragraph>a<br/>b", "No rash\na\nb"),
        ("\n  Denies:\n  rash &amp; BP &lt;90\n", "Denies:\nrash & BP <90"),
        ("<list><caption>Denies:</caption><item>rash</item></list>", "Denies:\n  * rash"),
        (
            '<content revised="delete">No </content><content revised="insert">Has </content>a',
            "Has a",
        ),
        (
            "<table><tr><th>Rash</th><td>no</td></tr><tr><td>Pain</td></tr></table>",
            "Rash | no\nPain",
        ),
        ("No<!-- a --> rash<footnote>Seen</footnote>", "No rash\nSeen"),
    ],
    ids=range(6),
)
def test_the_layout_of_a_narrative(notes, narrative, text):
    assert notes(structured(section(narrative)), "a.xml") == [("9", f"Plan:\n{text}")]


@pytest.mark.parametrize(
    "content",
    [
        document('<nonXMLBody><text mediaType="text/plain">No rash</text></nonXMLBody>'),
        unstructured(rb"{\rtf1 No rash}", 'mediaType="text/rtf"'),
        unstructured(zlib.compress(b"No rash")[2:-4], 'compression="DF"'),
    ],
    ids=range(3),
)
def test_a_body_that_is_not_xml(notes, content):
    assert notes(content, "a.xml") == [("9", "No rash")]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (unstructured(b"%PDF-1.7 Secret"), "a PDF document"),
        (document('<nonXMLBody><text><reference value="a.txt"/></text></nonXMLBody>'), "a link"),
        (structured(section("Secret"))[:-30], "cut short"),
    ],
    ids=range(3),
)
def test_a_document_that_cannot_be_read_is_a_bad_row(records, content, problem):
    (bad,) = records(content, "a.xml")
    assert problem in str(bad.error) and "Secret" not in str(bad.error)


def test_an_entity_is_never_fetched(tmp_path, records):
    (tmp_path / "other.txt").write_text("Secret")
    prolog = (
        f'<!DOCTYPE ClinicalDocument [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    )
    (bad,) = records(structured(section("No &e;"), prolog=prolog), "a.xml")
    assert "entities" in str(bad.error) and bad.raw is None


def test_documents_in_an_envelope_in_a_cell_and_in_a_package(tmp_path, notes):
    one = structured(section("Rest"), prolog="")
    other = one.replace('"9"', '"10"')
    assert [id_ for id_, _ in notes(f"<all>{one}{other}</all>", "a.xml")] == ["9", "10"]
    assert notes(json.dumps({"id": "1", "text": one}), "a.jsonl") == [("1", "Plan:\nRest")]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as package:
        package.writestr("IHE_XDM/A/DOC0001.XML", one)
        package.writestr("README.TXT", "Open INDEX.HTM")
    assert [row["id"] for row in read_rows(tmp_path / "a.zip")] == ["9"]
