"""The text that a person would see in RTF, without what is struck out, deleted or hidden."""

import re
from collections.abc import Iterator

#: How RTF starts when its backslashes have been escaped for HL7.
HL7_ESCAPED_RTF_START = "{\\E\\rtf"
_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"  # a control word: \par or \strike0
    r"|\\'.."  # a byte in hexadecimal: \'e9
    r"|\\.?"  # a control symbol: \{ or \*
    r"|[{}]"  # the start or end of a group
    r"|[^\\{}]+",  # a run of text
    re.DOTALL,
)
# The control words that strike out or hide text. Each is switched off by a 0 after it, by \plain,
# or by the end of its group.
_HIDING_WORDS = {"strike", "striked", "deleted", "v"}
# The control words that stand for a character, and so are text.
_CHARACTER_WORDS = {
    *"u tab bullet emdash endash emspace enspace qmspace".split(),
    *"lquote rquote ldblquote rdblquote".split(),
}
# A document's first control word, which names its character set: the "ansi" of {\rtf1\ansi
_CHARSET = re.compile(r"\s*\{\\rtf\d*\s*\\(?P<name>[a-z]+)")
_OLD_CHARSETS = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}


def is_rtf(text: str) -> bool:
    """Whether a text starts as an RTF document does.

    text: A note or its first piece. Leading white space is ignored.
    """
    return text.lstrip().startswith("{\\rtf")


def rtf_to_text(text: str) -> str:
    """Turn RTF into plain text.

    text: One or more RTF documents, perhaps with a plain addendum after them.
    """
    from striprtf import striprtf

    parts = []
    for part in _documents_without_hidden_text(text):
        if is_rtf(part):
            part = striprtf.rtf_to_text(part, _encoding_of(part))
        if part.strip():
            parts.append(part)
    return "\n".join(parts)


def _encoding_of(document: str) -> str:
    charset = _CHARSET.match(document)
    if charset and charset["name"] in _OLD_CHARSETS:
        return _OLD_CHARSETS[charset["name"]]
    return "cp1252"


def _documents_without_hidden_text(text: str) -> Iterator[str]:
    """Yield each outermost group without its hidden text, and what lies between those groups.

    striprtf knows nothing of character formats, and stops at the end of the first document.
    """
    kept: list[str] = []
    hiding: frozenset[str] = frozenset()  # the hiding words that are in force
    hiding_outside: list[frozenset[str]] = []  # the same, for each group round this one
    line_has_visible_text = line_has_hidden_text = False
    for match in _TOKEN.finditer(text):
        token = match.group()
        word = match["word"]
        if token == "{":
            if not hiding_outside:  # a document starts
                yield "".join(kept)
                kept = []
            hiding_outside.append(hiding)
        elif token == "}":
            if not hiding_outside:  # a stray brace
                continue
            hiding = hiding_outside.pop()
            if not hiding_outside:  # a document ends
                yield "".join(kept) + "}"
                kept = []
                continue
        elif word in _HIDING_WORDS:
            hiding = hiding - {word} if match["number"] == "0" else hiding | {word}
        elif word == "plain":
            hiding = frozenset()
        elif word in ("par", "line"):
            if line_has_hidden_text and not line_has_visible_text:
                token = "{}"  # the break goes too, since a blank line would end a list
            line_has_visible_text = line_has_hidden_text = False
        elif word in _CHARACTER_WORDS or (not word and token != "\\*"):  # the token is text
            if hiding:
                if not token.isspace():
                    line_has_hidden_text = True
                continue
            if not token.isspace():
                line_has_visible_text = True
        kept.append(token)
    yield "".join(kept)
