"""A text's words, quickly."""

import re

_OTHER_SYMBOL = re.compile(r"[^\x00-\x7f\w]")
_SYMBOLS_TO_SPACES = bytes(c if c > 127 or chr(c).isalnum() else 32 for c in range(256))


def split_at_symbols(text: str) -> list[str]:
    """The runs of letters and digits. One character parts each from the next, so some are empty."""
    spaced = text if text.isascii() else _OTHER_SYMBOL.sub(" ", text)
    return spaced.encode().translate(_SYMBOLS_TO_SPACES).decode().split(" ")
