"""Plain text from what exports put in a cell: RTF, HTML, base64, escapes and broken characters."""

import base64
import re
from email.message import Message

from ..errors import InputError
from .cda_narrative import has_entities, narrative_text, parsed_xml
from .charsets import declared_encoding, decoded
from .escapes import unescaped, unescaped_hl7
from .html_text import from_html
from .rtf_text import from_rtf, is_rtf
from .unsupported_formats import binary_kind, xml_root

_WORTH_A_LOOK = re.compile(r"[\\<&\0]|_x00")
# Long enough, and in both cases, so that no list of words is taken for it.
_BASE64 = re.compile(r"(?=[^a-z]*[a-z])(?=.[^A-Z]*[A-Z])[A-Za-z\d+/]{11}[A-Za-z\d+/\r\n]*={0,2}\s*")
_SURELY_BASE64_FROM = 200
# Joiners are left between other scripts' letters and between emoji, where they have a meaning.
_INVISIBLE = re.compile(
    "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
    "|(?<![^\0-\u024f])[\u200c\u200d]+"
)
# What an earlier program has left of the apostrophe in "doesn’t".
_LOST_APOSTROPHE = re.compile("[\ufffdÕ¿?](?<=[a-zA-Z][nN].)\ufffd{0,2}(?=[tT]\\b)")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


class UnreadableError(ValueError):
    """A note or an attachment that gives no text. The message never quotes it."""

    def __init__(self, problem: str, fix: str = "Export it again as plain text.") -> None:
        super().__init__(problem, fix)
        self.problem, self.fix = problem, fix

    def __str__(self) -> str:
        return f"{self.problem}. {self.fix}"


def plain_text(text: str) -> str:
    """The text as a person would see it. Text that needs nothing comes back the same.

    Raises `UnreadableError` where its markup is damaged, or where it is not text at all.
    """
    if _BASE64.fullmatch(text):
        text = _from_base64(text)
    if text.startswith(("%PDF-", "MSH|^~")):
        name = "a PDF document" if text.startswith("%") else "a whole HL7 message"
        raise UnreadableError(f"its text is {name}", "Save that as a file of its own.")
    if _WORTH_A_LOOK.search(text):
        try:
            text = _without_markup(text.rstrip("\0").replace("\0", " "))
        except UnreadableError:
            raise
        except (ValueError, LookupError, OverflowError, RecursionError, SyntaxError):
            fix = "Export it again, or read it with --as-is."
            raise UnreadableError("its markup or escapes are damaged", fix) from None
    text = mended_characters(_COLOUR_CODE.sub("", text))
    return _LOST_APOSTROPHE.sub("’", text) if "?" in text or not text.isascii() else text


def mended_characters(text: str) -> str:
    """Without invisible characters, and with those that were once wrongly decoded put right."""
    if text.isascii():
        return text
    import ftfy

    return _INVISIBLE.sub("", ftfy.fixes.fix_surrogates(ftfy.fix_encoding(text)))


def _without_markup(text: str) -> str:
    if "ClinicalDocument" in text and xml_root(text.lstrip()) == "ClinicalDocument":
        document = parsed_xml(text)
        if has_entities(document) or document.find("{*}component/{*}structuredBody") is None:
            problem = "its text is a C-CDA document with entities, or with no sections"
            raise UnreadableError(problem, "Save that as a file of its own.")
        return narrative_text(document)
    if text.lstrip().startswith("{\\E\\rtf"):
        text = unescaped_hl7(text)
    return from_html(from_rtf(text) if is_rtf(text) else unescaped(text))


def _from_base64(text: str) -> str:
    """What the text decodes to, or the text itself if it only looks like base64."""
    try:
        data = base64_bytes(text)
        found = attached_text(data)
    except UnreadableError:
        is_words = "\n" in text.strip()[:60] or len(text) < _SURELY_BASE64_FROM
        if is_words and not text.startswith("JVBERi0"):
            return text
        raise
    is_prose = found.isprintable() if len(found) < 20 else True
    return found if is_prose and re.search(r"[A-Za-z]{2}[.,:;]?\s+\w|</|\{\\rtf", found) else text


def base64_bytes(text: str) -> bytes:
    """The bytes of an attachment, whether or not its lines are wrapped and its end padded."""
    letters = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        raise UnreadableError("its attachment is not valid base64", "Export it again.") from None


def attached_text(data: bytes, charset: str | None = None) -> str:
    """An attachment's bytes as text, still with any markup. `charset` is the one that it states."""
    kind = binary_kind(data)
    if kind is None:
        try:
            text = decoded(data, declared_encoding(charset), "the attachment")
        except InputError:
            problem = "its attachment is not text in a known encoding"
            raise UnreadableError(problem, "Export it again in UTF-8.") from None
        if (kind := binary_kind(b"", text)) is None:
            return text
    raise UnreadableError(f"its attachment is {kind.name}", "Export the note as text.")


def charset_of(media_type: str) -> str | None:
    """The charset in a media type such as `text/plain; charset=utf-8`."""
    header = Message()
    header["content-type"] = media_type
    return header.get_content_charset()
