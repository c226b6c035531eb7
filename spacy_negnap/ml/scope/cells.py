"""Between a network's decision for each word and the cells of a negation.

A cell is a word, or the part of a word, that belongs to a cue, a scope or an event.
"""

from collections.abc import Iterable, Sequence

from ...types import Cells, NegationCells, Sentence

#: What a scope network reads at one time: a sentence and one negation. In prediction the negation
#: has only its cue. A negation with an empty cue stands for none.
Instance = tuple[Sentence, NegationCells]


def instances(sentences: Iterable[Sentence], *, filtered: bool = True) -> list[Instance]:
    """Make one instance for each negation.

    sentences: Sentences with their negations.
    filtered: Whether to leave out the sentences that have no negation, as Ghai's filtered data
        does. If False, each of them gives one instance with an empty negation.
    """
    found = []
    for sentence in sentences:
        for negation in sentence.negations:
            found.append((sentence, negation))
        if not filtered and not sentence.negations:
            found.append((sentence, NegationCells({})))
    return found


def word_count(instance: Instance) -> int:
    """The length that instances are sorted and batched by.

    instance: The instance whose sentence is measured.
    """
    sentence, _ = instance
    return len(sentence.words)


def shifted(negation: NegationCells, by: int) -> NegationCells:
    """Move a negation to later words.

    negation: A negation whose words are counted from the start of a window or a sentence.
    by: How many words come before that start.
    """
    return NegationCells(
        shifted_cells(negation.cue, by),
        shifted_cells(negation.scope, by),
        shifted_cells(negation.event, by),
    )


def shifted_cells(cells: Cells, by: int) -> Cells:
    """Move cells to later words.

    cells: A cue, a scope or an event.
    by: What to add to each word's index.
    """
    return {i + by: cell for i, cell in cells.items()}


def cropped(negation: NegationCells, start: int, end: int) -> NegationCells:
    """The part of a negation that lies in a range of words, counted from the range's start.

    negation: The whole negation.
    start: The index of the range's first word.
    end: The index after the range's last word.
    """

    def crop(cells: Cells) -> Cells:
        return {i - start: cell for i, cell in cells.items() if start <= i < end}

    return NegationCells(crop(negation.cue), crop(negation.scope), crop(negation.event))


def affix_start(word: str, affix: str) -> int:
    """Where a cue begins in its word: at 0 if the word starts with it, else at its last match.

    word: The whole word, such as "helplessly".
    affix: The cue's cell, such as "less".
    """
    return 0 if word.startswith(affix) else word.rfind(affix)


def stem(word: str, affix: str) -> str:
    """What an affix negates: the rest of the word after a prefix, or the part before a suffix.

    word: The whole word.
    affix: The cue's cell. If that is the whole word, the stem is empty.
    """
    start = affix_start(word, affix)
    if start == 0:
        return word[len(affix) :].lstrip("-")
    return word[:start]


def to_cells(words: Sequence[str], cue: Cells, chosen: Iterable[int]) -> Cells:
    """Make the cells of a scope or an event, without the cue itself.

    words: The sentence's words.
    cue: The negation's cue. A chosen word that holds an affix of the cue gives its stem.
    chosen: The indices of the words that belong.
    """
    cells = {}
    for i in sorted(chosen):
        cell = stem(words[i], cue[i]) if i in cue else words[i]
        if cell:
            cells[i] = cell
    return cells


def scope_cells(words: Sequence[str], cue: Cells, chosen: Iterable[int]) -> Cells:
    """Ghai's post-processing: a cue is never in its own scope, and an affix's stem always is.

    words: The sentence's words.
    cue: The negation's cue.
    chosen: The indices of the words that a network put in the scope.
    """
    return to_cells(words, cue, {*chosen, *cue})
