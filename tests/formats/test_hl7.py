import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.errors import InputError, NegnapWarning
from spacy_negnap.formats import read_rows

KEPT = ["patient_id", "date", "encounter_id", "title", "status"]


def segment(name, **fields):
    """`f5="x"` is the fifth field."""
    numbers = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(numbers.get(n, "") for n in range(1, max(numbers) + 1))])


def obx(value, status="F", kind="TX", code="REP^Report"):
    return segment("OBX", f2=kind, f3=code, f5=value, f11=status)


def obr(number="A1", status=""):
    return segment("OBR", f3=number, f4="CXR^Chest", f7="202403050830+0100", f25=status)


def txa(number, parent=""):
    return segment("TXA", f2="DS^Discharge summary", f4="20240305", f12=number, f13=parent)


def message(*segments, kind="ORU^R01", patient="7^^^H^MR", charset=""):
    header = f"MSH|^~\\&|RAD|H|EMR|H|20240306||{kind}|M1|P|2.5||||||{charset}"
    return "\r".join([header, f"PID|1||{patient}", *segments]) + "\r"


def attached(data):
    return obx(f"^TEXT^^Base64^{base64.b64encode(data).decode()}", kind="ED")


FIRST = message(obr(), obx("No evidence of"), obx("pneumonia."))
SECOND = message(txa("D2"), obx("Has cough."), kind="MDM^T02", patient="8")
BOTH = [("A1", "No evidence of\npneumonia."), ("D2", "Has cough.")]
AS_ENGINES_WRITE_IT = {
    "cr": FIRST + SECOND,
    "lf and a blank line": (FIRST + "\r" + SECOND).replace("\r", "\n"),
    "crlf": (FIRST + SECOND).replace("\r", "\r\n"),
    "mllp": f"\x0b{FIRST}\x1c\r\x0b{SECOND.rstrip()}\x1c\r",
    "batch": f"FHS|^~\\&|A\rBHS|^~\\&|A\r{FIRST}{SECOND}BTS|2\rFTS|1\r",
    "joined files with marks": f"\ufeff{FIRST}\ufeff{SECOND}",
    "joined files with no last line end": FIRST.rstrip() + SECOND,
    "mixed line ends": (FIRST + SECOND).replace("\rOBX", "\nOBX"),
    "other delimiters": (FIRST + SECOND).translate(str.maketrans("|^~\\&", "#*!$%")),
    "truncation character": (FIRST + SECOND).replace("^~\\&", "^~\\&#"),
    "other messages": FIRST + message(obx("Smoker"), kind="ADT^A01") + SECOND,
}


@pytest.mark.parametrize("name", ["a.hl7", "a.txt", "a.csv", "a.dat", "a"])
@pytest.mark.parametrize("variant", AS_ENGINES_WRITE_IT)
def test_each_message_is_a_note_whatever_its_wrapping(notes, variant, name):
    assert notes(AS_ENGINES_WRITE_IT[variant], name) == BOTH


def test_a_notes_patient_date_and_other_columns(records):
    content = message(
        segment("PV1", f19="V3"), obr(status="F"), obx("a"), patient="123^^^SSA^SS~007^^^H&1.2^MR"
    )
    first, second = records(content + SECOND, "a.hl7", keep=KEPT)
    assert [*first["kept"].values()] == ["007", "2024-03-05T08:30:00+01:00", "V3", "Chest", "F"]
    assert [*second["kept"].values()] == ["8", "2024-03-05", "", "Discharge summary", "F"]
    assert first["converted"] is True
    with pytest.raises(InputError, match="the columns are note_id, patient_id, date"):
        records(content, "a.hl7", keep=["mrn"])


def test_several_orders_and_patients_in_one_message(records):
    content = message(obr(), obx("a"), "ORC|RE", obr("A2"), obx("b"), "PID|2||9", obr(""), obx("c"))
    found = records(content, "a.hl7", keep=["patient_id"])
    assert [(row["id"], row["kept"]["patient_id"], row["text"]) for row in found] == [
        ("A1", "7", "a"),
        ("A2", "7", "b"),
        ("M1-3", "9", "c"),
    ]


def test_two_hospitals_patients_with_one_number_stay_apart(tmp_path):
    for number, issuer in enumerate(["H", "G", "H", ""]):
        (tmp_path / str(number)).write_text(
            message(obr(f"A{number}"), obx("a"), patient=f"7^^^{issuer}")
        )
    rows = read_rows(tmp_path, keep=["patient_id"])
    assert [row["kept"]["patient_id"] for row in rows] == ["7", "7@G", "7", "7"]


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        ([obx(r"N \T\ V\F\\S\\R\\.br\\H\No\N\ rash\.sp2\ok\Zab\ ")], "N & V|^~\nNo rash\n\nok "),
        ([obx("N&V 10^9~No rash")], "N&V 10^9\nNo rash"),
        ([obx(r"Denies vomiting\E\nausea, f\c")], r"Denies vomiting\nausea, f\c"),
        ([obx("a"), obx('""'), obx("b")], "a\n\nb"),
        ([obx("No rash or\nCHF")], "No rash or\nCHF"),
        (["OBX|1|TX|REP||No pneu", "ADD|monia||||||F"], "No pneumonia"),
        ([obx("." * 246 + "pneu"), obx("monia")], "." * 246 + "pneumonia"),
        ([obx("a"), obx("9", kind="NM"), obx("R05^Cough", kind="CE"), "NTE|1||b"], "a\nb"),
        ([obx("a"), obx("b", "D"), "NTE|1||on b", obx("c", "W"), obx("d")], "a\nd"),
        ([obx("a", code="1^Family"), obx("Plan: b", code="2^Plan")], "Family:\na\n\nPlan: b"),
        ([obx(r"{\E\rtf1 No\E\pa", kind="FT"), obx("r rash}", kind="FT")], "No\nrash"),
        ([attached("<p>Doesn’t itch</p>".encode("cp1252"))], "Doesn’t itch"),
        ([obx("^^^Base64^Tm8gc", kind="ED"), obx("^^^Base64^mFzaA==", kind="ED")], "No rash"),
        ([obx("^TEXT^^Hex^4E6F", kind="ED"), obx("^TEXT^^A^rash", kind="ED")], "No\nrash"),
        ([obx("No rash"), attached(b"%PDF-1.7")], "No rash"),
    ],
    ids=range(15),
)
def test_the_text_of_a_report(notes, segments, text):
    assert notes(message(obr(), *segments), "a.hl7") == [("A1", text)]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("aF |^~&\\\n", min_size=1).filter(lambda text: text.strip() and "\\F" not in text))
def test_any_escaped_text_comes_back(tmp_path_factory, text):
    escapes = {"|": "F", "^": "S", "~": "R", "&": "T", "\\": "E", "\n": ".br"}
    value = "".join(f"\\{escapes[char]}\\" if char in escapes else char for char in text)
    path = tmp_path_factory.getbasetemp() / "escaped.hl7"
    path.write_text(message(obr(), obx(value)))
    assert [row["text"] for row in read_rows(path)] == [text]


@pytest.mark.parametrize(
    ("segments", "problem"),
    [
        ([attached(b"%PDF-1.7 Secret"), "NTE|1||Signed"], "a PDF document"),
        ([obx("http://127.0.0.1:9/Secret", kind="RP")], "never fetched"),
        ([obx("^^^Base64^Secret!", kind="ED")], "not valid base64"),
        ([obx("Secret | denies fever")], "past a field separator"),
        (["10:15 " + obx("Secret")], "before a segment's name"),
        ([obx("Secret"), "DSC|1"], "several messages"),
    ],
)
def test_a_report_that_cannot_be_read_is_one_bad_row(records, segments, problem):
    bad, good = records(message(obr(), *segments) + SECOND, "a.hl7")
    assert problem in str(bad.error) and "Secret" not in str(bad.error)
    assert good["id"] == "D2"


@pytest.mark.filterwarnings("ignore::spacy_negnap.errors.NegnapWarning")
@pytest.mark.parametrize(
    ("earlier", "later", "texts"),
    [
        ([obr(status="P"), obx("a")], [obr(status="F"), obx("b")], ["b"]),
        ([obr(), obx("a")], [obr(status="C"), obx("b")], ["b"]),
        (
            [obr(), obx("a", code="1"), obx("b", code="2")],
            [obr(), obx("c", "C", code="2")],
            ["a\nc"],
        ),
        ([obr(), obx("a")], [obr(), obx("", "W")], []),
        ([obr(), obx("a")], [obr(status="X")], []),
        ([obr(), obx("a")], [obr(), obx("b")], ["a", "b"]),
        ([obr(status="P"), obx("a")], ["PID|1||9", obr(status="C"), obx("b")], ["a", "b"]),
    ],
    ids=range(7),
)
def test_a_result_that_is_sent_again(notes, earlier, later, texts):
    assert [text for _, text in notes(message(*earlier) + message(*later), "a.hl7")] == texts


@pytest.mark.filterwarnings("ignore::spacy_negnap.errors.NegnapWarning")
@pytest.mark.parametrize(
    ("event", "segments", "found"),
    [
        ("T03", [txa("D2")], [("D2", "Has cough.")]),
        ("T06", [txa("D3", "D2"), obx("b")], [("D2", "Has cough."), ("D3", "b")]),
        ("T08", [txa("D2"), obx("b")], [("D2", "b")]),
        ("T10", [txa("D3", "D2"), obx("b")], [("D3", "b")]),
        ("T11", [txa("D2")], []),
    ],
)
def test_a_document_that_is_changed(notes, event, segments, found):
    assert notes(SECOND + message(*segments, kind=f"MDM^{event}", patient="8"), "a.hl7") == found


def test_what_is_left_out_is_counted_and_a_file_with_no_notes_refused(notes):
    with pytest.warns(NegnapWarning, match="1 withdrawn"):
        assert notes(message(obr(), obx("a", "D")) + SECOND, "a.hl7") == BOTH[1:]
    with pytest.raises(InputError, match="no ORU or MDM"):
        notes(message(kind="ADT^A01"), "a.hl7")


def test_each_message_has_its_own_encoding(tmp_path):
    cases = [
        ("", "cp1252", "doesn’t"),
        ("8859/2", "iso8859-2", "gorączka"),
        ("UNICODE UTF-8", "utf-8", "à ☐"),
        ("BIG-5", "big5", "四"),
    ]
    parts = [
        message(obr(charset), obx(text), charset=charset).encode(codec)
        for charset, codec, text in cases
    ]
    (tmp_path / "a").write_bytes(b"".join(parts))
    assert [row["text"] for row in read_rows(tmp_path / "a")] == [text for _, _, text in cases]
    (tmp_path / "a").write_bytes(message(obr(), obx("à")).encode("utf-16-le"))
    assert next(read_rows(tmp_path / "a"))["text"] == "à"


def test_messages_below_other_text_are_never_one_note(notes):
    assert notes("Exported on Monday\n" + FIRST + SECOND, "a.txt") == ["line 1", *BOTH]


def test_a_folders_messages_are_one_feed(tmp_path):
    sent = [("A1", "P"), ("A2", "F"), ("A1", "F"), ("A2", "P"), ("A3", "F"), ("A3", "X")]
    for number, (id_, status) in enumerate(sent):
        (tmp_path / f"{number}.hl7").write_text(message(obr(id_, status), obx(status)))
    with pytest.warns(NegnapWarning, match="2 superseded, 1 withdrawn"):
        found = [(row["id"], row["text"]) for row in read_rows(tmp_path)]
    assert found == [("A2", "F"), ("A1", "F")]
