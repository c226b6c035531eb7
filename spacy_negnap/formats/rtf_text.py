"""The text that a person would see in RTF, without what is struck out, deleted or hidden."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'..|\\.?|[{}]|[^\\{}]+", re.DOTALL
)
# Each is switched off by a 0 after it, by \plain, or by the end of its group.
_UNREAD_FORMATS = {"strike", "striked", "deleted", "v"}
_CHARACTER_WORDS = {
    *"u tab bullet emdash endash emspace enspace qmspace".split(),
    *"lquote rquote ldblquote rdblquote".split(),
}
_OLD_CHARSETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}


def is_rtf(text: str) -> bool:
    return text.lstrip().startswith("{\\rtf")


def from_rtf(text: str) -> str:
    """The text of each RTF document in `text`, and of any plain addendum after them."""
    from striprtf.striprtf import rtf_to_text

    parts = []
    for part in _documents(text):
        if is_rtf(part):
            charset = re.match(r"\s*\{\\rtf\d*\s*\\([a-z]+)", part)
            part = rtf_to_text(part, _OLD_CHARSETS.get(charset[1] if charset else "", "cp1252"))
        if part.strip():
            parts.append(part)
    return "\n".join(parts)


def _documents(text: str) -> Iterator[str]:
    """Each outermost group less its unread text, and what lies between those groups.

    striprtf knows nothing of character formats, and stops at the end of the first document.
    """
    kept: list[str] = []
    formats: frozenset[str] = frozenset()
    line: set[str] = set()  # the kinds of text that it has so far
    outer_formats: list[frozenset[str]] = []
    for token in _TOKEN.finditer(text):
        word = token["word"]
        if token[0] == "{":
            if not outer_formats:
                yield "".join(kept)
                kept = []
            outer_formats.append(formats)
        elif token[0] == "}":
            if not outer_formats:
                continue
            formats = outer_formats.pop()
            if not outer_formats:
                yield "".join(kept) + "}"
                kept = []
                continue
        elif word in _UNREAD_FORMATS:
            formats = formats - {word} if token["number"] == "0" else formats | {word}
        elif word == "plain":
            formats = frozenset()
        elif word in ("par", "line"):
            is_all_unread, line = line == {"unread"}, set()
            if is_all_unread:  # a blank line in its place would end a list
                kept.append("{}")
                continue
        elif word in _CHARACTER_WORDS or (not word and token[0] != "\\*"):
            if word or token[0].strip():
                line.add("unread" if formats else "read")
            if formats:
                continue
        kept.append(token[0])
    yield "".join(kept)
