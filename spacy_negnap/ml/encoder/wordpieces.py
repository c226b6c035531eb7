"""Text to wordpiece ids with character offsets, for any fast Hugging Face tokenizer."""

import json
import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from ..arrays import Ints

_NOT_PLAIN_SPACE = re.compile(r"[^\S ]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDS_REMEMBERED = 2**15
# An id, a start and an end, each in 64 bits.
_BYTES_PER_PIECE = 3 * 8


class EncoderInput(NamedTuple):
    """One sequence for the encoder.

    ids: The pieces' ids, with the special tokens around them.
    features: A row of feature ids for each piece. 0 is no feature.
    """

    ids: Ints
    features: Ints


class Pieces(NamedTuple):
    """The pieces of a text, without special tokens.

    ids: Each piece's id in the vocabulary.
    starts: Each piece's first character.
    ends: The character after each piece's last.
    """

    ids: Ints
    starts: Ints
    ends: Ints

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The range of pieces that overlap some characters. It is empty if none does.

        start: The first character.
        end: The character after the last.
        """
        first = int(self.ends.searchsorted(start, side="right"))
        last = int(self.starts.searchsorted(end, side="left"))
        return first, max(first, last)

    def replaced(self, start: int, end: int, ids: Ints) -> "Pieces":
        """A copy in which some characters have other pieces.

        start: The first character.
        end: The character after the last.
        ids: The new pieces. Each gets the whole range as its offsets.
        """
        first, last = self.covering(start, end)

        def spliced(old: Ints, new: Ints) -> Ints:
            return np.concatenate([old[:first], new, old[last:]])

        return Pieces(
            spliced(self.ids, ids),
            spliced(self.starts, np.full(len(ids), start)),
            spliced(self.ends, np.full(len(ids), end)),
        )


class Wordpieces:
    """A tokenizer that needs only the `tokenizers` library. It never truncates or pads.

    `prefix` and `suffix` are the ids of the special tokens that go around a sequence.

    tokenizer_json: The contents of a `tokenizer.json`.
    pad_id: The id that pads a batch.
    mask_id: The id that stands for a hidden or missing piece.
    """

    def __init__(self, tokenizer_json: str, pad_id: int, mask_id: int) -> None:
        self.tokenizer_json = tokenizer_json
        self.pad_id = pad_id
        self.mask_id = mask_id
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # "[SEP]" or "<e>" in a note is text like any other.
        self._tokenizer.encode_special_tokens = True
        self.prefix, self.suffix = _special_tokens_around_text(self._tokenizer)
        self._splits_at_spaces = _splits_at_spaces(self._tokenizer)
        self._encode_word = lru_cache(_WORDS_REMEMBERED)(self._encode)

    def __reduce__(self) -> tuple[Any, ...]:
        return Wordpieces, (self.tokenizer_json, self.pad_id, self.mask_id)

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def __call__(self, text: str) -> Pieces:
        """Cut a text into pieces.

        text: Any text. White space gives no pieces.
        """
        return self.of_texts([text])

    def of_texts(self, texts: Sequence[str]) -> Pieces:
        """Cut several texts into pieces at once.

        texts: The texts. No piece runs from one into the next.
        RETURNS: All their pieces, with offsets into the texts as single spaces would join them.
        """
        if self._splits_at_spaces:
            # The tokenizer is slow, and most words have been seen before.
            parts = _plain(" ".join(texts)).split(" ")
            encoded = list(map(self._encode_word, parts))
        else:
            parts = [_plain(text) for text in texts]
            encoded = [self._encode(part) for part in parts]
        ids, starts, ends = np.frombuffer(b"".join(encoded), np.int64).reshape(-1, 3).T

        # Those offsets count from the start of each part.
        lengths_with_space = np.fromiter(map(len, parts), np.int64, len(parts)) + 1
        part_starts = lengths_with_space.cumsum() - lengths_with_space
        piece_counts = np.fromiter(map(len, encoded), np.int64, len(parts)) // _BYTES_PER_PIECE
        shifts = part_starts.repeat(piece_counts)
        return Pieces(ids.copy(), starts + shifts, ends + shifts)

    def _encode(self, text: str) -> bytes:
        """Each piece's id, start and end, as bytes, which are quicker to join than arrays."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        numbers = array("q")
        for piece_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            # Byte-level tokenizers count a space into a word, or make pieces of runs of spaces.
            if text.startswith(" ", start):
                start += 1
            if start < end and text[end - 1] != " ":
                numbers.extend((piece_id, start, end))
        return numbers.tobytes()

    def token_id(self, token: str) -> int | None:
        """A token's id, or None if the vocabulary lacks it.

        token: A piece or a special token, as the vocabulary spells it.
        """
        return self._tokenizer.token_to_id(token)

    def with_special_tokens(self, tokens: list[str]) -> "Wordpieces":
        """A copy with more special tokens, which no text can produce.

        tokens: The tokens. One that the vocabulary has already keeps its id.
        """
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.add_special_tokens([token for token in tokens if self.token_id(token) is None])
        description = json.loads(tokenizer.to_str())
        for added in description["added_tokens"]:
            if added["content"] in tokens:
                added["special"] = True
        return Wordpieces(json.dumps(description), self.pad_id, self.mask_id)


def _plain(text: str) -> str:
    """The text with only plain spaces, since layout reaches the model as features.

    Lone surrogates are replaced too, as the tokenizer refuses them.
    """
    spaced = _NOT_PLAIN_SPACE.sub(" ", text)
    return spaced if spaced.isascii() else _SURROGATE.sub("\ufffd", spaced)


def _special_tokens_around_text(tokenizer: Tokenizer) -> tuple[list[int], list[int]]:
    """The ids that a tokenizer puts before a text, and those that it puts after."""
    probe = tokenizer.encode("a")
    of_text = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
    return probe.ids[: of_text[0]], probe.ids[of_text[-1] + 1 :]


def _splits_at_spaces(tokenizer: Tokenizer) -> bool:
    """Whether a word has the same pieces wherever it stands, as in BERT and not in RoBERTa."""
    if tokenizer.pre_tokenizer is None:
        return False
    description = json.loads(tokenizer.pre_tokenizer.__getstate__())
    steps = description.get("pretokenizers", [description])
    return steps[0]["type"] in ("BertPreTokenizer", "WhitespaceSplit")
