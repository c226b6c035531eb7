"""Line breaks and other characters that an export has written as escapes."""

import re
from collections.abc import Mapping

from .charsets import decoded

#: What HL7's escapes for its own delimiters stand for, where those are the usual ones.
HL7_SIGNS = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "P": "#"}
_HL7_COMMAND = r"\.(?P<command>br|sp|ce|sk|in|ti|fi|nf) ?[+-]?\d*"
_HL7_HEX = r"X(?P<hex>(?:[0-9A-Fa-f]{2})+)"
# Highlighting, a site's own escapes, and a switch of character set.
_HL7_UNSEEN = r"[HN]|Z\w{1,40}|[CM][0-9A-Fa-f]{4,6}"
_HL7_LAYOUT = {"br": "\n", "ce": "\n", "sp": "\n\n", "sk": " "}
_SURE_HL7 = re.compile(rf"\\(?:{_HL7_COMMAND}|{_HL7_HEX})\\|(?<= )\\[FSTRE]\\(?= )")
_EXCEL_CODE = re.compile("_x(000[9AD])_")
_BACKSLASHED = {"r\\n": "\n", "n": "\n", "r": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}
# How words start that people type after a backslash, as in vomiting\nausea. Without its first
# letter none of them starts a common word, so `\n` is not the escape there.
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
_BACKSLASH = re.compile(
    rf"""\\(?:(?<=[a-zA-Z ]\\)(?P<typed>(?={_TYPED_WORDS}))
    |(?P<escape>r\\n|[nrt\\"']|u[0-9a-fA-F]{{4}})|)""",
    re.VERBOSE,
)


def unescaped(text: str) -> str:
    """A cell's text, with the escapes of Excel, HL7 or JSON undone if it has them."""
    text = _EXCEL_CODE.sub(lambda code: chr(int(code[1], 16)), text)
    if "\\" not in text:
        return text
    if _SURE_HL7.search(text):
        return unescaped_hl7(text)
    # People type backslashes too, as in f\c\n\v. Escapes must outnumber those, and real breaks.
    found = [mark["escape"] for mark in _BACKSLASH.finditer(text) if mark["typed"] is None]
    breaks = sum(escape in ("n", "r\\n") for escape in found)
    if breaks <= max(found.count(None), text.strip().count("\n")):
        return text
    return _BACKSLASH.sub(_backslashed, text)


def _backslashed(mark: re.Match[str]) -> str:
    escape = mark["escape"] or ""
    return chr(int(escape[1:], 16)) if escape.startswith("u") else _BACKSLASHED.get(escape, mark[0])


def unescaped_hl7(
    text: str, signs: Mapping[str, str] = HL7_SIGNS, encoding: str | None = None
) -> str:
    """HL7 v2 text with its escapes undone. `encoding` is that of the bytes in hexadecimal ones.

    python-hl7's own function logs the text when it meets a stray backslash, and drops words.
    """
    if signs["E"] not in text:
        return text
    mark = re.escape(signs["E"])

    def bytes_meaning(run: re.Match[str]) -> str:
        digits = "".join(re.findall(_HL7_HEX, run[0]))
        return decoded(bytes.fromhex(digits), encoding, "an escape")

    def meaning(escape: re.Match[str]) -> str:
        if escape["hex"]:
            return bytes_meaning(escape)
        return signs[escape["sign"]] if escape["sign"] else _HL7_LAYOUT.get(escape["command"], "")

    # The bytes of one character may have an escape each.
    others = f"{_HL7_COMMAND}|(?P<sign>[FSTREP])|{_HL7_UNSEEN}"
    return re.sub(f"(?:{mark}{_HL7_HEX}{mark})+|{mark}(?:{others}){mark}", meaning, text)
