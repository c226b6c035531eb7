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
from ..encoder.wordpieces import Ints, Pieces, Wordpieces

# A piece has a column for its negation cue's label, the gap before it, the change of indent at
# the start of a line, the kind of its section, and then one for each other attribute's cue.
CUE_COLUMN, GAP_COLUMN, INDENT_COLUMN, SECTION_COLUMN = range(4)
MENTION_OPENS, MENTION_CLOSES = "mention opens", "mention closes"

# A network stores the names of its features, whose places are their ids. These are format 1's.
FIRST_FEATURES = (
    "",
    *(f"{NEGATED} {label}" for label in LABELS[:9]),
    *[""] * 6,
    *("glued", "wide gap", "break to lower", "break to title", "break to other"),
    *("indent", "outdent", MENTION_OPENS, MENTION_CLOSES),
    *[""] * 7,
)

# BERT has no pieces for these, and would turn the word that touches one into [UNK] too.
_SYMBOLS = str.maketrans(
    {
        symbol: known
        for known, symbols in {
            "{": "☐□▢❏❑❒◻⬜⬚○◯⚪🔲◇▫",
            "}": "☑☒✓✔✅■●◉◼◆⊠⊗🗹🔘√",
            "^": "✗✘✖❌✕",
            "~": "∅⊘⊖⦸°º",
            "+": "⊕➕",
            "-": "−‐‑➖",
            "'": "’‘´ʼ",
            "•": "▪◦‣·\uf0b7",
        }.items()
        for symbol in symbols
    }
)
_LAYOUT_GAP = re.compile(rf"(?<!\s)(?:\s*\n\s*|[^\S{WRAP}]{{3,}}|\s?\t\s?)(?=\S)")


class Reading(NamedTuple):
    """A context as pieces. `mentions` and `cues` are ranges of pieces, and are never empty."""

    ids: Ints
    features: Ints
    mentions: list[Range]
    cues: list[Range]


def feature_names(known: Sequence[str], attributes: Sequence[str]) -> list[str]:
    """The known names, and after them those that a network for these attributes lacks."""
    wanted = [f"{attribute} {label}" for attribute in attributes for label in LABELS]
    wanted += [f"section {kind}" for kind in SECTION_KINDS if len(attributes) > 1]
    return [*known, *(name for name in wanted if name not in known)]


class Features:
    """A network's feature ids. A feature that it was not trained with is 0, which is none."""

    def __init__(self, names: Sequence[str], attributes: Sequence[str]) -> None:
        self._ids = {name: index for index, name in enumerate(names)}
        others = [attribute for attribute in attributes if attribute != NEGATED]
        self._columns = {NEGATED: CUE_COLUMN} | {
            attribute: column for column, attribute in enumerate(others, SECTION_COLUMN + 1)
        }
        self.width = SECTION_COLUMN + 1 + len(others)

    def __getitem__(self, name: str) -> int:
        return self._ids.get(name, 0)

    def of_cue(self, cue: Cue) -> int:
        return self[f"{cue.attribute} {cue.label}"]

    def read(
        self,
        contexts: Sequence[Context],
        wordpieces: Wordpieces,
        stand_ins: Mapping[tuple[str, str], str],
    ) -> list[Reading]:
        """Read contexts as one text, since NumPy's calls cost more than their work on a sentence.

        stand_ins: the word that a user's cue is read as, by attribute and label. The model knows
            those words, so a new cue works at once.
        """
        texts = [c.text if c.text.isascii() else c.text.translate(_SYMBOLS) for c in contexts]
        shifts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        pieces = wordpieces.of_texts(texts)
        for context, shift in zip(contexts, shifts, strict=False):
            for cue in context.cues:
                word = stand_ins.get((cue.attribute, cue.label)) if cue.custom else None
                if word and self.of_cue(cue):
                    ids = wordpieces(f" {word}").ids
                    pieces = _replace(pieces, shift + cue.start, shift + cue.end, ids)
        bounds = pieces.starts.searchsorted(shifts)
        for empty in np.flatnonzero(bounds[1:] == bounds[:-1]):
            start, end = shifts[empty], shifts[empty + 1] - 1
            pieces = _replace(pieces, start, end, np.array([wordpieces.mask_id]))
            bounds[empty + 1 :] += 1

        features = np.zeros((len(pieces.ids), self.width), np.int64)
        features[1:, GAP_COLUMN] = self["glued"] * (pieces.starts[1:] <= pieces.ends[:-1])
        ranges = iter(_covering(pieces, contexts, shifts, bounds))
        readings = []
        for index, (first, last) in enumerate(pairwise(bounds.tolist())):
            context, text = contexts[index], texts[index]
            own = features[first:last]
            own[:, SECTION_COLUMN] = self[f"section {context.section}"]
            if "  " in text or not text.isprintable():
                self._mark_layout(text, pieces.starts[first:last] - shifts[index], own)
            cues = list(islice(ranges, len(context.cues)))
            for cue, (start, end) in zip(context.cues, cues, strict=True):
                if cue.attribute in self._columns:
                    own[start:end, self._columns[cue.attribute]] = self.of_cue(cue)
            mentions = list(islice(ranges, len(context.mentions)))
            readings.append(Reading(pieces.ids[first:last], own, mentions, cues))
        return readings

    def _mark_layout(self, text: str, starts: Ints, features: Ints) -> None:
        """Set the features of the pieces that follow a line break or a wide gap."""
        indent = 0
        for gap in _LAYOUT_GAP.finditer(text):
            index = starts.searchsorted(gap.end())
            if index == len(features):
                break
            if "\n" not in gap.group():
                features[index, GAP_COLUMN] = self["wide gap"]
                continue
            opening = text[gap.end() : gap.end() + 2]
            is_title = opening[0].isupper() and opening[1:].islower()
            case = "lower" if opening[0].islower() else "title" if is_title else "other"
            features[index, GAP_COLUMN] = self[f"break to {case}"]
            previous, indent = indent, len(gap.group().rpartition("\n")[2].expandtabs(4))
            if indent != previous:
                features[index, INDENT_COLUMN] = self["indent" if indent > previous else "outdent"]


def _covering(
    pieces: Pieces, contexts: Sequence[Context], shifts: list[int], bounds: Ints
) -> list[Range]:
    """Each context's cues and then its mentions, as ranges of its own pieces."""
    ranges = [
        (owner, shifts[owner] + item[0], shifts[owner] + item[1])
        for owner, context in enumerate(contexts)
        for item in context.cues + context.mentions
    ]
    owners, starts, ends = np.array(ranges, np.int64).reshape(-1, 3).T
    own_first, own_last = bounds[owners], bounds[owners + 1] - 1
    # Tokenizers drop control characters, so a range may have to borrow its neighbour.
    firsts = np.minimum(pieces.ends.searchsorted(starts, side="right"), own_last)
    lasts = np.maximum(pieces.starts.searchsorted(ends), firsts + 1)
    return list(zip((firsts - own_first).tolist(), (lasts - own_first).tolist(), strict=True))


def _replace(pieces: Pieces, start: int, end: int, ids: Ints) -> Pieces:
    first, last = pieces.covering(start, end)
    new = (ids, np.full(len(ids), start), np.full(len(ids), end))
    return Pieces(
        *(np.concatenate([old[:first], n, old[last:]]) for old, n in zip(pieces, new, strict=True))
    )


def crop(reading: Reading, mention: int, room: int) -> tuple[Reading, list[int | None]]:
    """The `room` pieces around one mention, and where each cue is among those that are left.

    Two thirds of the spare room lie before the mention. If the mention alone is too long, its
    two ends are kept. The last negation cue before the window is carried into it.
    """
    start, end = reading.mentions[mention]
    length = len(reading.ids)
    kept = np.arange(length)
    if length > room:
        spare = max(room - (end - start), room // 4)
        first = max(0, min(start - 2 * spare // 3, length - (end - start) - spare))
        kept = np.arange(first, min(length, first + spare + end - start))
        if (excess := len(kept) - room) > 0:
            middle = (start + end - excess) // 2 - first
            kept = np.delete(kept, np.s_[middle : middle + excess])
        earlier = [c for c in reading.cues if c[1] <= first and reading.features[c[0], CUE_COLUMN]]
        if earlier and (size := earlier[-1][1] - earlier[-1][0]) < (start - first) // 2:
            kept[:size] = np.arange(*earlier[-1])

    def moved(first: int, last: int) -> Range:
        return int(kept.searchsorted(first)), int(kept.searchsorted(last))

    cues: list[Range] = []
    places: list[int | None] = []
    for first, last in (moved(*cue) for cue in reading.cues):
        places.append(len(cues) if first < last else None)
        if first < last:
            cues.append((first, last))
    return Reading(reading.ids[kept], reading.features[kept], [moved(start, end)], cues), places
