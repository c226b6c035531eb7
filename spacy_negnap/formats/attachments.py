"""Decoding the attachments in which HL7 v2, FHIR and C-CDA carry a note's text."""

import base64
from email.message import Message

from ..errors import InputError
from .charsets import declared_encoding, decode
from .rows import UnreadableError
from .unsupported_formats import binary_format


def decode_base64(text: str) -> bytes:
    """Decode base64, or raise `UnreadableError`.

    text: Standard or URL-safe base64. Its lines may be wrapped, and its padding may be missing.
    """
    letters = "".join(text.split()).rstrip("=")
    padding = "=" * (-len(letters) % 4)
    try:
        return base64.b64decode(letters + padding, altchars=b"-_", validate=True)
    except ValueError:
        raise UnreadableError("its attachment is not valid base64", "Export it again.") from None


def attachment_text(data: bytes, charset: str | None = None) -> str:
    """Decode an attachment. One that is not text, such as a PDF, raises `UnreadableError`.

    data: The attachment's bytes.
    charset: The encoding that the attachment states, or None if it states none.
    RETURNS: The text, still with any markup.
    """
    unsupported = binary_format(data)
    if unsupported is None:
        try:
            text = decode(data, declared_encoding(charset), "the attachment")
        except InputError:
            problem = "its attachment is not text in a known encoding"
            raise UnreadableError(problem, "Export it again in UTF-8.") from None
        # Binary data with no known signature shows only once it is decoded.
        unsupported = binary_format(b"", text)
        if unsupported is None:
            return text
    raise UnreadableError(f"its attachment is {unsupported.name}", "Export the note as text.")


def charset_of(media_type: str) -> str | None:
    """Get the charset that a media type states, or None.

    media_type: A value such as `text/plain; charset=utf-8`.
    """
    headers = Message()
    headers["content-type"] = media_type
    return headers.get_content_charset()
