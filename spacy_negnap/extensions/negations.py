"""`Doc._.negations` and `Token._.in_negation_scope`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ..errors import NegnapError
from ..types import Row

# A negation is stored on the first token of its cue, as character offsets that count from that
# token. This is the only form that DocBin, `n_process` and `Doc.from_docs` all carry over intact.
# In `doc.user_data`, a token's extension has the key `("._.", name, token.idx, None)`.
_STORED_NEGATIONS = "negnap_negations"
_IN_SCOPE = "in_negation_scope"


class Negation(NamedTuple):
    """A negation cue with what it negates. `doc._.negations` is a list of these.

    Each part is a tuple with one Span for each unbroken stretch of text, so the cue "neither ...
    nor" has two Spans. A Span may cover only part of a token, as `exact_span` explains.

    To set negations yourself, assign a whole list. Changing the list that you read does nothing.

        doc = nlp("She has no fever")
        doc._.negations = [Negation(cue=(doc[2:3],), scope=(doc[0:2], doc[3:4]))]

    cue: The words, or the affix, that negate. There must be at least one Span.
    scope: The words whose meaning the cue negates. It may be empty.
    event: The main event or property that is negated. It may be empty.
    """

    cue: tuple[Span, ...]
    scope: tuple[Span, ...] = ()
    event: tuple[Span, ...] = ()


class _PartialSpan(Span):
    """A Span that starts or ends inside a token, as an affix or its stem does."""

    @property
    def text(self) -> str:
        tokens_start = self[0].idx
        tokens_text = "".join(token.text_with_ws for token in self)
        return tokens_text[self.start_char - tokens_start : self.end_char - tokens_start]

    @property
    def text_with_ws(self) -> str:
        last_token = self[-1]
        if self.end_char == last_token.idx + len(last_token):
            return self.text + last_token.whitespace_
        return self.text


def exact_span(doc: Doc, start_char: int, end_char: int) -> Span:
    """Make a Span from character offsets that may fall inside a token, as an affix's do.

        doc = nlp("He is unfit")
        exact_span(doc, 6, 8).text  # "un", where doc.char_span(6, 8) gives None

    The Span's `text`, `start_char` and `end_char` are exact, except that a space between tokens
    is left off either end. Its tokens, `start` and `end` are those of the whole tokens that it
    touches. Offsets that are outside the Doc, or that touch no token, raise a `NegnapError`.

    doc: The Doc that the Span is to belong to.
    start_char: The offset in `doc.text` of the first character.
    end_char: The offset after the last character.
    """
    tokens = doc.char_span(start_char, end_char, alignment_mode="expand")
    is_inside_doc = 0 <= start_char < end_char <= _text_length(doc)
    if tokens is None or len(tokens) == 0 or not is_inside_doc:
        raise NegnapError(f"Characters {start_char} to {end_char} are not a stretch of this Doc.")
    if tokens.start_char == start_char and tokens.end_char == end_char:
        return tokens
    span = _PartialSpan(doc, tokens.start, tokens.end)
    span.start_char = max(start_char, tokens.start_char)
    span.end_char = min(end_char, tokens.end_char)
    return span


def negations_as_json(doc: Doc) -> list[Row]:
    """Give a Doc's negations as plain data.

    doc: A Doc whose `._.negations` have been set.
    RETURNS: For each negation, a dict of its `cue`, `scope` and `event`. Each of the three is a
        list of dicts with `start`, `end` and `text`, where the offsets are in characters.
    """

    def as_json(spans: tuple[Span, ...]) -> list[Row]:
        return [
            {"start": span.start_char, "end": span.end_char, "text": span.text} for span in spans
        ]

    return [
        {"cue": as_json(cue), "scope": as_json(scope), "event": as_json(event)}
        for cue, scope, event in _get_negations(doc)
    ]


def set_negations_from_json(doc: Doc, negations: Iterable[Row]) -> Doc:
    """Set a Doc's negations from plain data, in place of any that it has.

    doc: A Doc of the text that the offsets refer to.
    negations: Dicts as `negations_as_json` gives them. `scope` and `event` may be missing.
    RETURNS: The same Doc.
    """

    def spans(negation: Row, part: str) -> tuple[Span, ...]:
        return tuple(exact_span(doc, span["start"], span["end"]) for span in negation.get(part, ()))

    with_spans = [
        Negation(spans(negation, "cue"), spans(negation, "scope"), spans(negation, "event"))
        for negation in negations
    ]
    _set_negations(doc, with_spans)
    return doc


def register_scope_extensions() -> None:
    """Register `Doc._.negations` and `Token._.in_negation_scope`, in place of any so named."""
    Doc.set_extension("negations", getter=_get_negations, setter=_set_negations, force=True)
    Token.set_extension(_IN_SCOPE, default=False, force=True)


def _get_negations(doc: Doc) -> list[Negation]:
    text_length = _text_length(doc)

    def spans(origin: int, relative_offsets: Iterable[tuple[int, int]]) -> tuple[Span, ...]:
        found = []
        for relative_start, relative_end in relative_offsets:
            # `Span.as_doc` can leave part of a scope outside the new Doc.
            start = max(origin + relative_start, 0)
            end = min(origin + relative_end, text_length)
            if start < end:
                found.append(exact_span(doc, start, end))
        return tuple(found)

    data: dict[Any, Any] = doc.user_data
    negations = []
    for key in sorted(_extension_keys(doc, _STORED_NEGATIONS)):
        _, _, origin, _ = key
        if not 0 <= origin < text_length:
            continue
        for cue, scope, event in data[key]:
            negation = Negation(spans(origin, cue), spans(origin, scope), spans(origin, event))
            negations.append(negation)
    return negations


def _set_negations(doc: Doc, negations: Iterable[Negation]) -> None:
    negations = list(negations)
    # All are checked first, so that a bad value changes nothing.
    if not all(_is_negation_of(doc, negation) for negation in negations):
        raise NegnapError(
            "doc._.negations takes a list of Negation(cue, scope, event). Each of the three "
            "is a tuple of Spans of this Doc. No Span may be empty, and a cue needs one."
        )
    data: dict[Any, Any] = doc.user_data
    for key in _extension_keys(doc, _STORED_NEGATIONS) + _extension_keys(doc, _IN_SCOPE):
        del data[key]
    for negation in negations:
        origin = min(span[0].idx for span in negation.cue)
        relative_offsets = [
            sorted([span.start_char - origin, span.end_char - origin] for span in part)
            for part in negation
        ]
        data.setdefault(("._.", _STORED_NEGATIONS, origin, None), []).append(relative_offsets)
        for span in negation.scope:
            for token in span:
                data["._.", _IN_SCOPE, token.idx, None] = True


def _is_negation_of(doc: Doc, negation: object) -> bool:
    """Tell whether a value is a Negation that has a cue, and only non-empty Spans of a Doc."""
    if not isinstance(negation, Negation) or not negation.cue:
        return False
    for part in negation:
        for span in part:
            if not isinstance(span, Span) or span.doc is not doc or len(span) == 0:
                return False
    return True


def _extension_keys(doc: Doc, name: str) -> list[Any]:
    """List the keys of `doc.user_data` that hold the values of one extension."""
    data: dict[Any, Any] = doc.user_data
    return [key for key in data if isinstance(key, tuple) and key[:2] == ("._.", name)]


def _text_length(doc: Doc) -> int:
    """Give `len(doc.text)` without building the text."""
    if len(doc) == 0:
        return 0
    return doc[-1].idx + len(doc[-1].text_with_ws)


# Registering on import affects only those who use scopes, because this module is imported only by
# `negation_scope` and by names such as `spacy_negnap.Negation`.
register_scope_extensions()
