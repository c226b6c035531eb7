import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.formats.rows import BadRow, UnreadableError
from spacy_negnap.formats.text_conversion import to_plain_text

SHEET = (
    "#y {display:block} div .x, q {display:none} @media print {p {display:none}} p:: {opacity:0}"
)
LIST = "Denies:\n- rash\nHas a cough"


@pytest.mark.parametrize(
    ("exported", "plain"),
    [
        (r"Denies:\n- rash\r\nHas a cough", LIST),
        (r"Denies:\.br\- rash\X0A\Has a \H\cough\N\ "[:-1], LIST),
        (r"No N \T\ V", "No N & V"),
        ("Denies:_x000D_\n- rash", "Denies:\r\n- rash"),
        (r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Denies:\par - rash\par Has a {\b cough}}", LIST),
        (r"{\rtf1\ansi caf\'e9 \u9744? \u-10179?\u-8704?}", "café ☐ 😀"),
        ("<style>p{}</style><p>Denies:</p><div>-&nbsp;rash<br>Has a\n<b>cough</b></div>", LIST),
        ("<p>Denies:</p><ul><li>rash</li></ul>", "Denies:\n  * rash"),
        ("Denies:<br>\n- rash\nHas a <b>cough</b>", LIST),
        ("<p>BP <goal, <no rash> ok</p>", "BP <goal, <no rash> ok"),
        ("<p><input type=checkbox>rash<input type='checkbox' checked>cough</p>", "☐ rash ☒ cough"),
        ("<p>" + "<font size=1>a" * 400 + " no rash</p>", "a" * 400 + " no rash"),
        ('<?xml version="1.0" encoding="latin1"?><html><body>é</body></html>', "é"),
        ("<html><body>a</body></html><p>b</p>", "a\nb"),
        ("doesn&#39;t", "doesn't"),
        ("de\u00adnies\u200b \ufeffrash\u200d", "denies rash"),
        ("doesnâ€™t, cafÃ©", "doesn’t, café"),
        ("<p><s>Has rash.</s></p><p><del>No </del>cough.</p><p hidden>Rash</p>", "cough."),
        ("Has <strike>rash</strike><ins>cough</ins>\nWell", "Has cough\nWell"),
        ("<p>a<b style='TEXT-DECORATION: underline line-through'>b</b>c</p>", "ac"),
        ("<p style='visibility:hidden !important'>a</p><p style='mso-hide:all'>b</p><p>c</p>", "c"),
        (f"<style>{SHEET}</style><div><p class=x>a</p><p class=x id=y>b</p></div><p>c</p>", "b\nc"),
        ("<table><tr><th>A<th>B<tr><td><p>c</p><td><td>d<br><td></table>", "(A | B)\nc | | d"),
        ("<ul><li><s>a</s>b</li><li hidden>c</li></ul>", "  * b"),
        ("<p>Rash: <select><option>yes<option selected>no</select></p>", "Rash: no"),
        ("<table><tr><td>No<br>rash</td><td>Has<br>pain</td></tr></table>", "No\nrash\nHas\npain"),
        (r"{\rtf1 {\strike Has rash.}{\v \u233?\'e9}{\deleted No }cough}", "cough"),
        (r"{\rtf1 a\strike b{\b c}\strike0 d\striked1 e\rquote \plain f\v\v0 g}", "adfg"),
        (r"{\rtf1 {\v a\{{\v0 b}}c\\v d}", r"bc\v d"),
        (r"{\rtf1 No rash}{\rtf1 Has cough} Addendum", "No rash\nHas cough\n Addendum"),
        (r"{\rtf1 Denies:\par{\strike pain}\par rash}", "Denies:\nrash"),
        (r"{\rtf1\mac doesn\'d5t}", "doesn’t"),
        (r"{\E\rtf1 No\E\par rash}", "No\nrash"),
        (r"caf\XC3\\XA9\\.br\doesn\X92\t", "café\ndoesn’t"),
        (r"ROS:\nDenies vomiting\nausea\nedema", "ROS:\nDenies vomiting\\nausea\nedema"),
        (r"No\nevidence of\near or\numbilical pain", "No\nevidence of\near or\numbilical pain"),
        (r"Denies fever\ncough", "Denies fever\ncough"),
        ("RGVuaWVzIGZldmVyLg==", "Denies fever."),
        ("PHA+Tm8gcmFzaDwv\r\ncD4=", "No rash"),
        ("doesn\ufffdt, didn?t", "doesn’t, didn’t"),
        ("\x1b[32mNo\x1b[0m rash", "No rash"),
        ("No\0rash\0\0", "No rash"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_export_gives_its_plain_text(exported, plain):
    assert to_plain_text(exported) == plain


@pytest.mark.parametrize(
    "text",
    [
        r"Denies f\c\n\v. No M\R\G, F\C\N\V.",
        "Denies pain\\nausea.\nPlan: rest\n",
        r"Denies vomiting\nausea",
        r"No back\neck pain, tingling\numbness or chills \night sweats",
        "CholecystectomyNOS",
        "Hypertension\nDiabetes\nAsthma\n" * 20,
        "BP <120 and >80, <NAME> & son; R&D; <5 mm",
        "Pas de fièvre\u00a0; « NÃO » – 37 °C ☐ ﬁ “a” 👩\u200d⚕️\r\n",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert to_plain_text(text) == text


PIECES = [
    *"<>&;\\{} \n\0é\u200b",
    "<p>",
    "</p>",
    "<!--",
    "{\\rtf1",
    "\\u",
    "\\'",
    "d800",
    ".br",
    "n",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_markup_gives_text_that_can_be_written(pieces):
    with suppress(UnreadableError):
        to_plain_text("".join(pieces)).encode()


@pytest.mark.parametrize(
    ("text", "name"),
    [("JVBERi0xLjcKbm8gZmV2ZXI=", "PDF"), ("%PDF-1.7", "PDF"), ("MSH|^~\\&|A\rPID|1", "HL7")],
)
def test_a_cell_that_holds_no_text_is_refused_by_name(text, name):
    with pytest.raises(UnreadableError, match=name):
        to_plain_text(text)


def test_a_converted_row_says_so_and_one_with_offsets_is_not_converted(records):
    span = {"start": 6, "end": 10}
    rows = [{"text": "<p>No rash</p>"}, {"text": "<p>No rash</p>", "spans": [span]}, {"text": "a"}]
    content = "\n".join(map(json.dumps, rows))
    found = [(row["text"], row.get("converted")) for row in records(content, "a.jsonl")]
    assert found == [("No rash", True), ("<p>No rash</p>", None), ("a", None)]
    assert records(content, "a.jsonl", as_is=True)[0]["text"] == "<p>No rash</p>"


def test_an_rtf_file_and_damaged_markup(records):
    assert records(r"{\rtf1\ansi No rash}", "a.rtf")[0]["text"] == "No rash"
    for damaged in (r"{\rtf1\ansi \u99999999? a}", "<p>" + "<b>a" * 3000 + "</p>"):
        (bad,) = records(damaged, "a.txt")
        assert isinstance(bad, BadRow) and "--as-is" in str(bad.error)
