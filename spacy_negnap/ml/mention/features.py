"""From a context to pieces and features. Training and prediction both come this way."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from ...lexicon import LABELS, SECTION_KINDS, Cue
from ...text.contexts import Context
from ...text.lines import WRAP
from ...types import NEGATED, Range
from ..arrays import Ints
from ..encoder.wordpieces import Pieces, Wordpieces

# A piece has a column for its negation cue's label, the gap before it, the change of indent at
# the start of a line, the kind of its section, and then one for each other attribute's cue.
CUE_COLUMN, GAP_COLUMN, INDENT_COLUMN, SECTION_COLUMN = range(4)

#: The features of the two markers that a `MarkerNetwork` puts around a mention.
MENTION_OPENS = "mention opens"
MENTION_CLOSES = "mention closes"

#: The features of format 1, with which every network's list begins. A network stores the names of
#: its features, and a name's index is its id. An empty name is an id that is not used.
#: Since the names are stored, a new cue label or kind of section leaves old weights valid.
FIRST_FEATURES = (
    "",
    *(f"{NEGATED} {label}" for label in LABELS[:9]),
    *[""] * 6,
    *("glued", "wide gap", "break to lower", "break to title", "break to other"),
    *("indent", "outdent", MENTION_OPENS, MENTION_CLOSES),
    *[""] * 7,
)

# BERT has no pieces for the symbols on the right, and would turn a word that touches one into
# [UNK] too. So each is read as the character on the left.
_SYMBOLS_BY_STAND_IN = {
    "{": "☐□▢❏❑❒◻⬜⬚○◯⚪🔲◇▫",
    "}": "☑☒✓✔✅■●◉◼◆⊠⊗🗹🔘√",
    "^": "✗✘✖❌✕",
    "~": "∅⊘⊖⦸°º",
    "+": "⊕➕",
    "-": "−‐‑➖",
    "'": "’‘´ʼ",
    "•": "▪◦‣·\uf0b7",
}
_SYMBOLS = str.maketrans(
    {symbol: stand_in for stand_in, symbols in _SYMBOLS_BY_STAND_IN.items() for symbol in symbols}
)
# A line break, three or more spaces, or a tab.
_LAYOUT_GAP = re.compile(rf"(?<!\s)(?:\s*\n\s*|[^\S{WRAP}]{{3,}}|\s?\t\s?)(?=\S)")


class ContextPieces(NamedTuple):
    """A context, or a window of one, as wordpieces. No range of pieces is empty.

    ids: The pieces' ids, without special tokens.
    features: A row of feature ids for each piece.
    mentions: Each mention's range of pieces.
    cues: The range of each of the context's cues, or None for a cue that is outside the window.
    """

    ids: Ints
    features: Ints
    mentions: list[Range]
    cues: Sequence[Range | None]


def feature_names(known: Sequence[str], attributes: Sequence[str]) -> list[str]:
    """Extend a network's list of features to serve some attributes.

    known: The names that it has, which keep their ids.
    attributes: All the attributes that it is to decide.
    """
    wanted = [f"{attribute} {label}" for attribute in attributes for label in LABELS]
    if len(attributes) > 1:
        wanted += [f"section {kind}" for kind in SECTION_KINDS]
    return [*known, *(name for name in wanted if name not in known)]


class Features:
    """A network's feature ids. `features[name]` is 0, which is none, for a name that it lacks.

    names: The network's features, in order of id.
    attributes: The attributes that it decides. Each has a column for its cues.
    """

    def __init__(self, names: Sequence[str], attributes: Sequence[str]) -> None:
        self._ids = {name: index for index, name in enumerate(names)}
        self._cue_columns = {NEGATED: CUE_COLUMN}
        self.column_count = SECTION_COLUMN + 1
        for attribute in attributes:
            if attribute != NEGATED:
                self._cue_columns[attribute] = self.column_count
                self.column_count += 1

    def __getitem__(self, name: str) -> int:
        return self._ids.get(name, 0)

    def of_cue(self, cue: Cue) -> int:
        """The id of the feature that a cue's pieces get.

        cue: A cue of any attribute.
        """
        return self[f"{cue.attribute} {cue.label}"]

    def to_pieces(
        self,
        contexts: Sequence[Context],
        wordpieces: Wordpieces,
        stand_ins: Mapping[tuple[str, str], str],
    ) -> list[ContextPieces]:
        """Cut contexts into pieces, and give each piece its features.

        The contexts are worked on as one text, joined by spaces, since NumPy's calls cost more
        than their work on one sentence.

        contexts: Any number of contexts.
        wordpieces: The encoder's tokenizer.
        stand_ins: The word that a user's cue is read as, by attribute and label. The model knows
            those words, so a new cue works at once.
        """
        texts = [_with_known_symbols(context.text) for context in contexts]
        text_starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        pieces = wordpieces.of_texts(texts)
        for context, text_start in zip(contexts, text_starts, strict=False):
            for cue in context.cues:
                word = stand_ins.get((cue.attribute, cue.label)) if cue.custom else None
                if word and self.of_cue(cue):
                    ids = wordpieces(f" {word}").ids
                    pieces = pieces.replaced(text_start + cue.start, text_start + cue.end, ids)
        pieces, bounds = _with_no_empty_text(pieces, text_starts, wordpieces.mask_id)

        all_features = np.zeros((len(pieces.ids), self.column_count), np.int64)
        # A piece is "glued" if no space comes between it and the piece before.
        is_glued = pieces.starts[1:] <= pieces.ends[:-1]
        all_features[1:, GAP_COLUMN] = np.where(is_glued, self["glued"], 0)
        ranges = iter(_cue_and_mention_ranges(pieces, contexts, text_starts, bounds))
        results = []
        for index, (first, last) in enumerate(pairwise(bounds.tolist())):
            context, text = contexts[index], texts[index]
            cues = list(islice(ranges, len(context.cues)))
            mentions = list(islice(ranges, len(context.mentions)))
            features = all_features[first:last]
            features[:, SECTION_COLUMN] = self[f"section {context.section}"]
            if "  " in text or not text.isprintable():
                self._mark_layout(text, pieces.starts[first:last] - text_starts[index], features)
            for cue, (start, end) in zip(context.cues, cues, strict=True):
                if cue.attribute in self._cue_columns:
                    features[start:end, self._cue_columns[cue.attribute]] = self.of_cue(cue)
            results.append(ContextPieces(pieces.ids[first:last], features, mentions, cues))
        return results

    def _mark_layout(self, text: str, piece_starts: Ints, features: Ints) -> None:
        """Set the features of the pieces that follow a line break or a wide gap.

        BERT's tokenizer drops line breaks and indents, so each piece carries the gap before it.
        """
        previous_indent = 0
        for gap in _LAYOUT_GAP.finditer(text):
            piece = piece_starts.searchsorted(gap.end())
            if piece == len(features):
                break
            _, line_break, after_break = gap.group().rpartition("\n")
            if not line_break:
                features[piece, GAP_COLUMN] = self["wide gap"]
                continue
            case = _case_of(text[gap.end() : gap.end() + 2])
            features[piece, GAP_COLUMN] = self[f"break to {case}"]
            indent = len(after_break.expandtabs(4))
            if indent > previous_indent:
                features[piece, INDENT_COLUMN] = self["indent"]
            elif indent < previous_indent:
                features[piece, INDENT_COLUMN] = self["outdent"]
            previous_indent = indent


def _with_known_symbols(text: str) -> str:
    return text if text.isascii() else text.translate(_SYMBOLS)


def _case_of(opening: str) -> str:
    """How a line starts, by its first two characters."""
    if opening[0].islower():
        return "lower"
    if opening[0].isupper() and opening[1:].islower():
        return "title"
    return "other"


def _with_no_empty_text(
    pieces: Pieces, text_starts: list[int], mask_id: int
) -> tuple[Pieces, Ints]:
    """Give a mask piece to each text that has no piece.

    RETURNS: The pieces, and their bounds: the index of each text's first piece, and then the count.
    """
    bounds = pieces.starts.searchsorted(text_starts)
    for index in np.flatnonzero(bounds[1:] == bounds[:-1]):
        start, end = text_starts[index], text_starts[index + 1] - 1
        pieces = pieces.replaced(start, end, np.array([mask_id]))
        bounds[index + 1 :] += 1
    return pieces, bounds


def _cue_and_mention_ranges(
    pieces: Pieces, contexts: Sequence[Context], text_starts: list[int], bounds: Ints
) -> list[Range]:
    """Each context's cues and then its mentions, as ranges of that context's own pieces."""
    in_characters = []
    for index, context in enumerate(contexts):
        shift = text_starts[index]
        in_characters += [(index, shift + cue.start, shift + cue.end) for cue in context.cues]
        in_characters += [(index, shift + start, shift + end) for start, end in context.mentions]
    owners, starts, ends = np.array(in_characters, np.int64).reshape(-1, 3).T
    owners_first = bounds[owners]
    owners_last = bounds[owners + 1] - 1
    # Tokenizers drop control characters, so a range may have to borrow the piece beside it.
    firsts = np.minimum(pieces.ends.searchsorted(starts, side="right"), owners_last)
    lasts = np.maximum(pieces.starts.searchsorted(ends), firsts + 1)
    return list(zip((firsts - owners_first).tolist(), (lasts - owners_first).tolist(), strict=True))
