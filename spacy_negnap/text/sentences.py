"""Sentence ends within a run of text, by NLTK's Punkt with no trained data."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

# Punkt is given no statistics, because trained ones would carry words of the training notes.
_ABBREVIATIONS = """
    dr drs mr mrs ms prof st sr jr vs v e.g i.e eg ie cf approx appt incl esp fig ref dept
    pt pts hx h.o c.o s.p r.o y.o yo yr yrs wk wks mo min max abd ant post lat bilat rt lt
    b.i.d t.i.d q.i.d q.d q.h.s p.o p.r.n i.v i.m s.c a.m p.m m.d inj tab tabs cap sp spp
    staph strep sig susp prev poss prob evid
"""
_POSSIBLE_END = re.compile(r"[.!][\"')\]]*\s")
# Exports that turned line breaks into commas leave "text.,HEADING:".
_END_BEFORE_COMMA = re.compile(r"(?<=[^\W_]{2}|.\))\.\s?,+")
_LIST_NUMBER = re.compile(r"\W*\d{1,2}\.")
_LAST_WORD = re.compile(r"[^\W_]+\Z")


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktLanguageVars, PunktParameters, PunktSentenceTokenizer

    class NoteVars(PunktLanguageVars):
        # Not "?": it marks a doubt ("?PE"), or a question that belongs with its answer.
        sent_end_chars = (".", "!")

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters, lang_vars=NoteVars())


def sentence_ranges(lowered: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Split part of a lower-cased text. Case is left out so that capitals change nothing."""
    for stop in _END_BEFORE_COMMA.finditer(lowered, start, end):
        word = _LAST_WORD.search(lowered, max(start, stop.start() - 8), stop.start())
        if not word or word.group() not in ("etc", "mg", *_punkt()._params.abbrev_types):
            yield from _punkt_ranges(lowered, start, stop.end())
            start = stop.end()
    yield from _punkt_ranges(lowered, start, end)


def _punkt_ranges(lowered: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    run = lowered[start:end]
    start += len(run) - len(run.lstrip())
    run = run.strip()
    if not _POSSIBLE_END.search(run):
        if run:
            yield start, start + len(run)
        return
    number_start = None
    for first, last in _punkt().span_tokenize(run):
        if last < len(run) and _LIST_NUMBER.fullmatch(run, first, last):
            number_start = first if number_start is None else number_start
            continue
        yield start + (first if number_start is None else number_start), start + last
        number_start = None
