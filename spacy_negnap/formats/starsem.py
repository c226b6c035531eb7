"""The column format of the *SEM 2012 shared task, read and written without loss.

A line is one word: story, sentence number, word number, word, lemma, tag, syntax, and then `***`
or a cue, scope and event column for each negation of the sentence. A blank line ends a sentence.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from ..types import Cells, NegationCells, Sentence
from .rows import ProblemAndFix
from .sources import read_text, split_lines

# The positions of the columns that describe a word. The negations' columns come after them.
_STORY, _SENTENCE_NUMBER, _WORD_NUMBER, _WORD, _LEMMA, _TAG, _SYNTAX = range(7)
_WORD_COLUMNS = 7
_COLUMNS_PER_NEGATION = 3
_NO_NEGATION = "***"
_EMPTY = "_"
_OPENING = re.compile(
    # A first line with a story, a sentence number and word 0: "baskervilles01<TAB>0<TAB>0<TAB>"
    r"\A\s*[^\t\n]+\t\d+\t0\t"
    # Or any two lines for the first words of one sentence, even with spaces for tabs.
    r"|^(\S+[ \t]+\d+[ \t]+)[01][ \t].*\n\1[12][ \t]",
    re.MULTILINE,
)


def read_starsem(path: str | Path) -> list[Sentence]:
    """Read the sentences of a *SEM file, with their negations.

    path: The file. Any fault in it raises `InputError`, which gives the line.
    """
    return parse_starsem(read_text(path), path)


def read_starsem_files(paths: Iterable[str | Path]) -> list[Sentence]:
    """Read the sentences of several *SEM files into one list.

    paths: The files, in the order wanted.
    """
    return [sentence for path in paths for sentence in read_starsem(path)]


def parse_starsem(text: str, path: str | Path, *, negations: bool = True) -> list[Sentence]:
    """Parse *SEM columns into sentences.

    text: The whole text of a file.
    path: The file's name, for errors.
    negations: Whether to read the negations' columns. If not, they may be missing or wrong.
    """
    sentences = []
    for first_line_number, lines in _sentence_lines(text):
        _check_lines(lines, path, first_line_number, negations)
        found = _negations(lines, path, first_line_number) if negations else []
        sentences.append(_sentence(lines, found))
    if not sentences:
        raise InputError(path, None, "the file has no sentences", "Give a file of *SEM columns.")
    return sentences


def looks_like_starsem(text: str) -> bool:
    """Whether a text opens as *SEM columns do, even ones too damaged to read.

    text: The text, of which only the first 500 characters are looked at.
    """
    return bool(_OPENING.search(text, 0, 500))


def format_starsem(sentences: Iterable[Sentence]) -> str:
    """Write sentences as the text of a *SEM file.

    sentences: The sentences. Lemmas, tags and syntax that they lack are written as `_`.
    """
    lines = []
    for sentence in sentences:
        for i, word in enumerate(sentence.words):
            columns = [sentence.document, sentence.number, str(i), word]
            for values in (sentence.lemmas, sentence.tags, sentence.syntax):
                columns.append(values[i] if values else _EMPTY)
            for negation in sentence.negations:
                for cells in (negation.cue, negation.scope, negation.event):
                    columns.append(cells.get(i, _EMPTY))
            if not sentence.negations:
                columns.append(_NO_NEGATION)
            lines.append("\t".join(columns) + "\n")
        lines.append("\n")
    return "".join(lines)


def _sentence_lines(text: str) -> Iterator[tuple[int, list[list[str]]]]:
    """Yield the number of each sentence's first line, and the columns of each of its lines."""
    lines: list[list[str]] = []
    # The added blank line ends the last sentence.
    for number, line in enumerate([*split_lines(text), ""], 1):
        if line.strip():
            lines.append(line.rstrip(" \t").split("\t"))
        elif lines:
            yield number - len(lines), lines
            lines = []


def _sentence(lines: list[list[str]], negations: list[NegationCells]) -> Sentence:
    return Sentence(
        words=[columns[_WORD] for columns in lines],
        negations=negations,
        tags=_column_if_filled(lines, _TAG),
        lemmas=_column_if_filled(lines, _LEMMA),
        syntax=_column_if_filled(lines, _SYNTAX),
        document=lines[0][_STORY],
        number=lines[0][_SENTENCE_NUMBER],
    )


def _column_if_filled(lines: list[list[str]], column: int) -> list[str] | None:
    values = [columns[column] for columns in lines]
    return None if set(values) == {_EMPTY} else values


def _negations(
    lines: list[list[str]], path: str | Path, first_line_number: int
) -> list[NegationCells]:
    def marked_words(column: int) -> Cells:
        return {i: columns[column] for i, columns in enumerate(lines) if columns[column] != _EMPTY}

    negations = []
    negation_count = (len(lines[0]) - _WORD_COLUMNS) // _COLUMNS_PER_NEGATION
    for index in range(negation_count):
        cue_column = _WORD_COLUMNS + index * _COLUMNS_PER_NEGATION
        cue = marked_words(cue_column)
        if not cue:
            problem = f"the sentence that starts here has no cue in column {cue_column + 1}"
            fix = f"Mark the cue, or remove the three columns ({_NO_NEGATION} means no negation)."
            raise InputError(path, f"line {first_line_number}", problem, fix)
        scope = marked_words(cue_column + 1)
        event = marked_words(cue_column + 2)
        negations.append(NegationCells(cue, scope, event))
    return negations


def _check_lines(
    lines: list[list[str]], path: str | Path, first_line_number: int, check_negations: bool
) -> None:
    for word_number, columns in enumerate(lines):
        fault = _word_fault(columns, lines[0], word_number)
        if check_negations and not fault:
            fault = _negation_fault(columns, lines[0])
        if fault:
            raise fault.error_at(path, f"line {first_line_number + word_number}")


def _word_fault(
    columns: list[str], first_line: list[str], word_number: int
) -> ProblemAndFix | None:
    if len(columns) < _WORD_COLUMNS:
        return ProblemAndFix(
            f"found {len(columns)} of the {_WORD_COLUMNS} columns that describe a word",
            "Give story, sentence number, word number, word, lemma, tag and syntax, with tabs.",
        )
    for number, value in enumerate(columns[:_WORD_COLUMNS], 1):
        if not value.strip():
            return ProblemAndFix(f"column {number} is empty", f"Write {_EMPTY} for no value.")
    is_same_story = columns[_STORY] == first_line[_STORY]
    if not is_same_story or columns[_SENTENCE_NUMBER] != first_line[_SENTENCE_NUMBER]:
        problem = "a new sentence starts with no blank line before it"
        return ProblemAndFix(problem, "Add the blank line.")
    if columns[_WORD_NUMBER] != str(word_number):
        problem = f"the word number is not {word_number}"
        return ProblemAndFix(problem, "Number each sentence's words from 0.")
    return None


def _negation_fault(columns: list[str], first_line: list[str]) -> ProblemAndFix | None:
    cells = columns[_WORD_COLUMNS:]
    has_no_negation = cells == [_NO_NEGATION]
    has_whole_negations = bool(cells) and len(cells) % _COLUMNS_PER_NEGATION == 0
    if not has_no_negation and not has_whole_negations:
        return ProblemAndFix(
            f"there are {len(cells)} negation columns",
            f"End the line with {_NO_NEGATION}, or with cue, scope and event for each negation.",
        )
    if len(columns) != len(first_line):
        return ProblemAndFix(
            f"there are {len(columns)} columns, and {len(first_line)} on the sentence's first line",
            "Give every word of a sentence the same columns.",
        )
    if has_no_negation:
        return None
    for number, cell in enumerate(cells, _WORD_COLUMNS + 1):
        if cell != _EMPTY and (not cell or cell not in columns[_WORD]):
            return ProblemAndFix(
                f"column {number} is not the word or a part of it",
                f"Copy the word or its affix exactly, or write {_EMPTY}.",
            )
    return None
