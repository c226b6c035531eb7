"""Text to wordpiece ids with character offsets, for any fast Hugging Face tokenizer."""

import json
import re
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Ints = NDArray[np.int64]

# Layout reaches the model as features, so every tokenizer is shown plain spaces.
_NOT_PLAIN_SPACE = re.compile(r"[^\S ]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDS_REMEMBERED = 2**15
_BYTES_PER_PIECE = 3 * 8


class EncoderInput(NamedTuple):
    """Piece ids with their special tokens, and a row of feature ids for each. 0 is no feature."""

    ids: Ints
    features: Ints


class Pieces(NamedTuple):
    """The pieces of one text, without special tokens."""

    ids: Ints
    starts: Ints
    ends: Ints

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The range of pieces that overlap some characters. It is empty if none does."""
        first = int(self.ends.searchsorted(start, side="right"))
        return first, max(first, int(self.starts.searchsorted(end, side="left")))


class Wordpieces:
    """A tokenizer that needs only `tokenizers`. It never truncates or pads."""

    def __init__(self, tokenizer_json: str, pad_id: int, mask_id: int) -> None:
        self.tokenizer_json, self.pad_id, self.mask_id = tokenizer_json, pad_id, mask_id
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # "[SEP]" or "<e>" in a note is text like any other.
        self._tokenizer.encode_special_tokens = True
        probe = self._tokenizer.encode("a")
        is_text = [sequence is not None for sequence in probe.sequence_ids]
        self.prefix: list[int] = probe.ids[: is_text.index(True)]
        self.suffix: list[int] = probe.ids[len(is_text) - is_text[::-1].index(True) :]
        self._splits_at_spaces = _splits_at_spaces(self._tokenizer)
        self._encode_word = lru_cache(_WORDS_REMEMBERED)(self._encode)

    def __reduce__(self) -> tuple[Any, ...]:
        return Wordpieces, (self.tokenizer_json, self.pad_id, self.mask_id)

    def __call__(self, text: str) -> Pieces:
        return self.of_texts([text])

    def of_texts(self, texts: Sequence[str]) -> Pieces:
        """The pieces of several texts, with offsets into the texts as one space would join them."""
        encode: Callable[[str], bytes]
        if self._splits_at_spaces:
            # The tokenizer is slow, and most words have been seen before.
            parts, encode = _plain(" ".join(texts)).split(" "), self._encode_word
        else:
            parts, encode = list(map(_plain, texts)), self._encode
        encoded = list(map(encode, parts))
        ids, starts, ends = np.frombuffer(b"".join(encoded), np.int64).reshape(-1, 3).T
        strides = np.fromiter(map(len, parts), np.int64, len(parts)) + 1
        counts = np.fromiter(map(len, encoded), np.int64, len(parts)) // _BYTES_PER_PIECE
        shifts = (strides.cumsum() - strides).repeat(counts)
        return Pieces(ids.copy(), starts + shifts, ends + shifts)

    def _encode(self, text: str) -> bytes:
        """Each piece's id, start and end, as bytes, which are quicker to join than arrays."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        numbers = array("q")
        for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            # Byte-level tokenizers make pieces of runs of spaces, or count a space into a word.
            start += text[start : start + 1] == " "
            if start < end and text[end - 1] != " ":
                numbers.extend((piece, start, end))
        return numbers.tobytes()

    def token_id(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)

    def with_special_tokens(self, tokens: list[str]) -> "Wordpieces":
        """A copy that has these tokens, which no text can produce."""
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.add_special_tokens([t for t in tokens if self.token_id(t) is None])
        description = json.loads(tokenizer.to_str())
        for added in description["added_tokens"]:
            added["special"] |= added["content"] in tokens
        return Wordpieces(json.dumps(description), self.pad_id, self.mask_id)

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()


def _plain(text: str) -> str:
    spaced = _NOT_PLAIN_SPACE.sub(" ", text)
    return spaced if spaced.isascii() else _SURROGATE.sub("\ufffd", spaced)


def _splits_at_spaces(tokenizer: Tokenizer) -> bool:
    """Whether a word has the same pieces wherever it stands, as in BERT and not in RoBERTa."""
    if tokenizer.pre_tokenizer is None:
        return False
    described = json.loads(tokenizer.pre_tokenizer.__getstate__())
    first = described.get("pretokenizers", [described])[0]
    return first["type"] in ("BertPreTokenizer", "WhitespaceSplit")
