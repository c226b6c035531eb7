"""From a sentence's words to the pieces and features that a scope network's encoder reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...types import Cells
from ..arrays import Ints
from ..encoder.backbone import Encoder
from ..encoder.wordpieces import EncoderInput, Wordpieces
from .cells import stem
from .cues import Affixes

# A mark is a feature that all the pieces of a word get. The first three are for finding cues, and
# the others show which cue is to be resolved.
MARKS = range(7)
_PLAIN, _MAYBE_AFFIX, _AFFIX_ON_WORD, _BEFORE_CUE, _CUE, _AFFIX_CUE, _AFTER_CUE = MARKS

_TREEBANK_SPELLINGS = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")"}
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_LONGEST_WORD = 40
_MOST_PIECES_A_WORD = 8

#: One instance's input to the encoder, and the index there of each word's first piece.
EncodedInstance = tuple[EncoderInput, Ints]


class EncodedInstances(NamedTuple):
    """A batch of instances. Both tables have a row for each, and are padded on the right.

    inputs: Each instance's input to the encoder.
    first_pieces: For each word, the row of its first piece among the encoder's states, which hold
        all the inputs end to end. The state of that piece stands for the word.
    is_word: False where `first_pieces` is padding.
    """

    inputs: list[EncoderInput]
    first_pieces: Ints
    is_word: np.ndarray


def as_batch(encoded: Sequence[EncodedInstance]) -> EncodedInstances:
    """Put encoded instances together.

    encoded: What `fit_to_encoder` gave for each of at least one instance.
    """
    inputs = []
    first_pieces = []
    offset = 0
    for encoder_input, own_first_pieces in encoded:
        inputs.append(encoder_input)
        first_pieces.append(own_first_pieces + offset)
        offset += len(encoder_input.ids)
    lengths = np.array([len(row) for row in first_pieces])
    width = lengths.max()
    is_word = np.arange(width) < lengths[:, None]
    return EncodedInstances(inputs, pad(first_pieces, width), is_word)


def fit_to_encoder(
    encoder: Encoder, ids: Ints, features: Ints, word_of_piece: Ints, word_count: int
) -> EncodedInstance:
    """Make one instance's input. Words of many pieces are cut short, so that every word fits.

    encoder: The encoder that will read it.
    ids: The pieces of all the words, without special tokens.
    features: A row of feature ids for each piece.
    word_of_piece: For each piece, the index of its word.
    word_count: How many words there are. Some may have no piece.
    """
    place_in_word = np.arange(len(word_of_piece)) - word_of_piece.searchsorted(word_of_piece)
    is_kept = place_in_word < min(_MOST_PIECES_A_WORD, encoder.room // word_count)
    encoder_input = encoder.make_input(ids[is_kept], features[is_kept])
    # A word that the tokenizer drops borrows the state of the next piece.
    first_pieces = word_of_piece[is_kept].searchsorted(np.arange(word_count))
    first_pieces += len(encoder.wordpieces.prefix)
    return encoder_input, first_pieces.clip(max=len(encoder_input.ids) - 1)


def respelled(words: list[str]) -> list[str]:
    """Spell words as an encoder knows them, with plain quotes and brackets and no great length.

    words: Words of a note, or of a corpus that follows the Penn Treebank.
    """
    return [
        _TREEBANK_SPELLINGS.get(word, word[:_LONGEST_WORD]).translate(_STRAIGHT_QUOTES)
        for word in words
    ]


def pad(rows: Sequence[Sequence[int] | Ints], width: int) -> Ints:
    """Make a table of rows that differ in length, with zeros on the right.

    rows: Whole numbers or booleans.
    width: The table's width. No row may be longer.
    """
    table = np.zeros((len(rows), width), np.int64)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return table


def cue_marks(words: list[str], cue: Cells) -> list[int]:
    """Mark each word as coming before the cue, being part of it, or coming after its start.

    words: The sentence's words.
    cue: The cue that is to be resolved.
    """
    first = min(cue)
    marks = [_BEFORE_CUE] * first + [_AFTER_CUE] * (len(words) - first)
    for i, cell in cue.items():
        marks[i] = _CUE if cell == words[i] else _AFFIX_CUE
    return marks


def affix_marks(words: list[str], affixes: Affixes, wordpieces: Wordpieces) -> list[int]:
    """Mark the words in which an affix fits, since pieces hide a word's spelling.

    words: The sentence's words.
    affixes: The affixes that the network knows.
    wordpieces: The encoder's tokenizer. A stem that is one piece counts as a common word, and
        gets a mark of its own.
    """
    marks = []
    for word in words:
        affix = affixes.suffix(word) or affixes.prefix(word)
        if affix:
            pieces = wordpieces(" " + stem(word, affix)[:_LONGEST_WORD].lower())
            marks.append(_AFFIX_ON_WORD if len(pieces.ids) == 1 else _MAYBE_AFFIX)
        else:
            marks.append(_PLAIN)
    return marks
