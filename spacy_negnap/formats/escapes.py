"""Line breaks and other characters that an export has written as escapes."""

import re
from collections.abc import Mapping

from .charsets import decode

#: HL7's usual delimiters, by the letter of the escape for each. "E" is the escape character.
HL7_DELIMITERS = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "P": "#"}
# The next three match what stands between the two escape characters of an HL7 escape.
# A formatting command: ".br" or ".sp 2"
_HL7_COMMAND = r"\.(?P<command>br|sp|ce|sk|in|ti|fi|nf) ?[+-]?\d*"
# Bytes in hexadecimal: "X0D0A"
_HL7_HEX = r"X(?P<hex>(?:[0-9A-Fa-f]{2})+)"
# What shows no text: highlighting ("H"), a site's own escape ("Zab"), or a new charset ("C2842").
_HL7_INVISIBLE = r"[HN]|Z\w{1,40}|[CM][0-9A-Fa-f]{4,6}"
# The other commands give no text.
_HL7_COMMAND_TEXT = {"br": "\n", "ce": "\n", "sp": "\n\n", "sk": " "}
# An escape that nobody would type: \.br\, \X0A\, or \T\ with spaces round it.
_SURE_HL7_ESCAPE = re.compile(rf"\\(?:{_HL7_COMMAND}|{_HL7_HEX})\\|(?<= )\\[FSTRE]\\(?= )")

# Excel's escape for a tab, LF or CR: "_x000D_"
_EXCEL_ESCAPE = re.compile("_x(?P<hex>000[9AD])_")

# The meaning of what follows a backslash in JSON and in most programming languages.
_BACKSLASH_ESCAPES = {
    "r\\n": "\n",
    "n": "\n",
    "r": "\n",
    "t": "\t",
    "\\": "\\",
    '"': '"',
    "'": "'",
}
# The starts of words that people type after a backslash, as in vomiting\nausea. Without its first
# letter, none of them starts a common word, so `\n`, `\r` or `\t` is no escape there.
_TYPED_WORDS = "|".join(
    r"""
    nafld nail naprox narco nares narrow(ed|ing) nasa nash\b naso nause neb neck necro need
    neg(at|\b) neonat neopl neph nerv neur neutr nev(i|us)\b new\b nicot night nil\b nipple nitr
    no\b noct nodal node nodul noise non-?(compl|disten|focal|product|smok|speci|tender) norm nose
    nostr not\b note nstemi nuch numb(?!ilic) nurs nutri nystag
    radi rale rash red reflu regurg resp rhin rhon rib right rigid rigor ring rub runn rupt
    tachy tearing teeth tender thirst throat thromb thrush thyr tight tingl tinnit tired tobac
    toes?\b tongue tonsil tooth trauma tremor tumo
    """.split()
)
# Every backslash. The group `typed` matches (with no text) in vomiting\nausea, the group `escape`
# matches in \n and \u00e9, and neither matches for a stray backslash, as in f\c.
_BACKSLASH = re.compile(
    rf"""\\(?:
        (?<=[a-zA-Z ]\\) (?P<typed>(?={_TYPED_WORDS}))
        | (?P<escape> r\\n | [nrt\\"'] | u[0-9a-fA-F]{{4}} )
        |
    )""",
    re.VERBOSE,
)


def unescape(text: str) -> str:
    """Undo the escapes of Excel, HL7 or JSON, if a text has them.

    text: A cell's text. Backslashes that seem to have been typed are left as they are.
    """
    text = _EXCEL_ESCAPE.sub(lambda found: chr(int(found["hex"], 16)), text)
    if "\\" not in text:
        return text
    if _SURE_HL7_ESCAPE.search(text):
        return unescape_hl7(text)
    if _has_escaped_line_breaks(text):
        return _BACKSLASH.sub(_backslash_meaning, text)
    return text


def _has_escaped_line_breaks(text: str) -> bool:
    # People type backslashes too, as in f\c\n\v. So escaped line breaks must outnumber both the
    # stray backslashes and the real line breaks.
    escapes = [found["escape"] for found in _BACKSLASH.finditer(text) if found["typed"] is None]
    escaped_breaks = escapes.count("n") + escapes.count("r\\n")
    stray_backslashes = escapes.count(None)
    real_breaks = text.strip().count("\n")
    return escaped_breaks > max(stray_backslashes, real_breaks)


def _backslash_meaning(found: re.Match[str]) -> str:
    escape = found["escape"]
    if escape is None:
        return found.group()
    if escape.startswith("u"):
        return chr(int(escape[1:], 16))
    return _BACKSLASH_ESCAPES[escape]


def unescape_hl7(
    text: str, delimiters: Mapping[str, str] = HL7_DELIMITERS, encoding: str | None = None
) -> str:
    """Undo the escapes of HL7 v2.

    python-hl7's own function logs the text when it meets a stray backslash, and drops words.

    text: The text of a field, or of a cell that was copied from one.
    delimiters: The message's own delimiters, with the keys of `HL7_DELIMITERS`.
    encoding: The encoding of the bytes in hexadecimal escapes, or None to guess it.
    """
    if delimiters["E"] not in text:
        return text

    def meaning(escape: re.Match[str]) -> str:
        if escape["hex"]:
            digits = "".join(re.findall(_HL7_HEX, escape.group()))
            return decode(bytes.fromhex(digits), encoding, "an escape")
        if escape["delimiter"]:
            return delimiters[escape["delimiter"]]
        return _HL7_COMMAND_TEXT.get(escape["command"], "")

    mark = re.escape(delimiters["E"])
    # The bytes of one character may have an escape each, as in \XC3\\XA9\, so a run is one match.
    hex_run = f"(?:{mark}{_HL7_HEX}{mark})+"
    other_escape = f"{mark}(?:{_HL7_COMMAND}|(?P<delimiter>[FSTREP])|{_HL7_INVISIBLE}){mark}"
    return re.sub(f"{hex_run}|{other_escape}", meaning, text)
