"""Plain text from what exports put in a cell: RTF, HTML, base64, escapes and broken characters."""

import re

from .attachments import attachment_text, decode_base64
from .cda_narrative import STRUCTURED_BODY, has_entities, narrative_text, parse_xml
from .escapes import unescape, unescape_hl7
from .html_text import html_to_text
from .rows import UnreadableError
from .rtf_text import HL7_ESCAPED_RTF_START, is_rtf, rtf_to_text
from .unsupported_formats import xml_root

# All markup and every escape has one of these, so a text with none of them can skip those steps.
_SIGN_OF_MARKUP = re.compile(r"[\\<&\0]|_x00")
# A text such as "RGVuaWVzIGZldmVyLg==". The first two rules keep out most lists of words.
_BASE64 = re.compile(
    r"(?=[^a-z]*[a-z])(?=.[^A-Z]*[A-Z])"  # a small letter, and a capital that is not at the start
    r"[A-Za-z\d+/]{11}"  # a first line of at least 11 characters
    r"[A-Za-z\d+/\r\n]*={0,2}\s*"
)
_MIN_SURE_BASE64_CHARS = 200
_BASE64_PDF_START = "JVBERi0"
# Two words, as in "No rash", an end tag, or the start of RTF.
_WORDS_OR_MARKUP = re.compile(r"[A-Za-z]{2}[.,:;]?\s+\w|</|\{\\rtf")
_INVISIBLE = re.compile(
    # Soft hyphens, zero-width spaces, marks of writing direction, and byte-order marks.
    "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
    # Zero-width joiners in Latin text. In other scripts and between emoji they have a meaning.
    "|(?<![^\0-\u024f])[\u200c\u200d]+"
)
# What an earlier program has left of the apostrophe in "doesn’t", as in "doesn?t" or "doesnÕt".
_LOST_APOSTROPHE = re.compile("[\ufffdÕ¿?](?<=[a-zA-Z][nN].)\ufffd{0,2}(?=[tT]\\b)")
# A terminal's colour code: ESC and then "[32m".
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_FIX_OWN_FILE = "Save that as a file of its own."


def to_plain_text(text: str) -> str:
    """Turn a note into the text that a person would see.

    Raises `UnreadableError` if the note's markup is damaged, or if it is not text at all.

    text: The note as it was exported. One that is plain already comes back the same.
    """
    if _BASE64.fullmatch(text):
        text = _decode_if_base64(text)
    if text.startswith("%PDF-"):
        raise UnreadableError("its text is a PDF document", _FIX_OWN_FILE)
    if text.startswith("MSH|^~"):
        raise UnreadableError("its text is a whole HL7 message", _FIX_OWN_FILE)
    if _SIGN_OF_MARKUP.search(text):
        try:
            text = _without_markup(text.rstrip("\0").replace("\0", " "))
        except UnreadableError:
            raise  # it is a ValueError too, but already says what is wrong
        except (ValueError, LookupError, OverflowError, RecursionError, SyntaxError):
            fix = "Export it again, or read it with --as-is."
            raise UnreadableError("its markup or escapes are damaged", fix) from None
    text = mend_characters(_COLOUR_CODE.sub("", text))
    if "?" in text or not text.isascii():
        text = _LOST_APOSTROPHE.sub("’", text)
    return text


def mend_characters(text: str) -> str:
    """Put right the characters that were once wrongly decoded, and remove invisible ones.

    text: A note or a term.
    """
    if text.isascii():
        return text
    import ftfy

    text = ftfy.fixes.fix_surrogates(ftfy.fix_encoding(text))
    return _INVISIBLE.sub("", text)


def _without_markup(text: str) -> str:
    if "ClinicalDocument" in text and xml_root(text.lstrip()) == "ClinicalDocument":
        document = parse_xml(text)
        if has_entities(document) or document.find(STRUCTURED_BODY) is None:
            problem = "its text is a C-CDA document with entities, or with no sections"
            raise UnreadableError(problem, _FIX_OWN_FILE)
        return narrative_text(document)
    if text.lstrip().startswith(HL7_ESCAPED_RTF_START):
        text = unescape_hl7(text)
    text = rtf_to_text(text) if is_rtf(text) else unescape(text)
    return html_to_text(text)


def _decode_if_base64(text: str) -> str:
    """What the text decodes to, or the text itself if it only looks like base64."""
    try:
        decoded = attachment_text(decode_base64(text))
    except UnreadableError:
        # Real base64 is wrapped at 60 characters or more.
        has_short_first_line = "\n" in text.strip()[:60]
        may_be_words = has_short_first_line or len(text) < _MIN_SURE_BASE64_CHARS
        if may_be_words and not text.startswith(_BASE64_PDF_START):
            return text
        raise
    is_short_garbage = len(decoded) < 20 and not decoded.isprintable()
    if is_short_garbage or not _WORDS_OR_MARKUP.search(decoded):
        return text
    return decoded
