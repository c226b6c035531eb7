"""Draw negations and assessed mentions through displaCy."""

import html
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from spacy import displacy
from spacy.displacy.templates import TPL_SPAN_SLICE
from spacy.tokens import Doc, Span
from spacy.util import is_in_jupyter

from .extensions.mentions import stored_attributes, stored_results
from .extensions.negations import Negation  # noqa: F401 (registers Doc._.negations)
from .types import NEGATED

_COLOURS = {
    "scope": "#9ecbf0",
    "cue": "#ffb066",
    "event": "#9fdcae",
    **dict.fromkeys(("negated", "absent"), "#e5b3e8"),
    **dict.fromkeys(("not negated", "present"), "#d9d9d9"),
    "possible": "#f7e07a",
    "hypothetical": "#a5e3e0",
    "historical": "#d8c3a5",
    "family": "#f5a9b8",
}
# displaCy's own labels wrap and cover each other on short words. These widen the word instead.
_TEMPLATE = {
    "span": (
        '<span style="font-weight: bold; display: inline-block; position: relative; '
        'height: {total_height}px">{span_starts}{text}{span_slices}</span> '
    ),
    "slice": TPL_SPAN_SLICE,
    "start": (
        '<span style="display: block; height: 0; font-size: 0.6em; line-height: 1">'
        '<span style="background: {bg}; color: #000; position: relative; z-index: 10; '
        "top: calc({top_offset}px - 0.3em); padding: 1px 3px; border-radius: 3px; "
        'white-space: nowrap">{label}</span></span>'
    ),
}
# displaCy escapes every word, so this stands for a line break until it has drawn them.
_BREAK = "\u2028"

_Mark = tuple[int, int, str, str]
"""The characters of something to draw, its kind and its label."""


def render(
    doc: Doc | Iterable[Doc], *, page: bool = False, jupyter: bool | None = None
) -> str | None:
    """Draw cues, scopes, events and assessed mentions, for one Doc or several.

    Returns HTML, a whole page with `page`. In a notebook it is shown instead, as displaCy does.
    """
    docs = [doc] if isinstance(doc, Doc) else list(doc)
    marks = [list(_marks(one)) for one in docs]
    colours = {label: _COLOURS.get(kind, "#ddd") for group in marks for *_, kind, label in group}
    options = {"colors": colours, "template": _TEMPLATE}
    parsed = list(map(_parsed, docs, marks))
    drawn = displacy.render(parsed, "span", page, jupyter=False, options=options, manual=True)
    drawn = drawn.replace(_BREAK, "<br>")
    if not (is_in_jupyter() if jupyter is None else jupyter):
        return drawn
    from IPython.display import HTML, display

    display(HTML(f'<span class="tex2jax_ignore">{drawn}</span>'))
    return None


def _parsed(doc: Doc, marks: list[_Mark]) -> dict[str, Any]:
    # An affix is drawn as a word of its own.
    edges = {edge for mark in marks for edge in mark[:2]}
    edges.update(edge for token in doc for edge in (token.idx, token.idx + len(token)))
    text, words = doc.text, []
    for start, end in pairwise(sorted(edges)):
        word = text[start:end]
        if not word.isspace():
            words.append((start, word))
        elif len(lines := f"{word}.".splitlines()) > 1:
            indent = "\xa0" * len(lines[-1][:-1].expandtabs(4))
            words.append((start, _BREAK * (len(lines) - 1) + indent))
    starts = [start for start, _ in words]
    spans = [
        {"start_token": bisect_left(starts, a), "end_token": bisect_left(starts, b), "label": label}
        for a, b, _, label in marks
    ]
    return {"text": text, "tokens": [word for _, word in words], "spans": spans}


def _marks(doc: Doc) -> Iterator[_Mark]:
    """Parts of one negation share a number. displaCy escapes words, but not labels."""
    negations = doc._.negations
    for number, negation in enumerate(negations, 1):
        for kind in ("scope", "cue", "event"):
            label = f"{kind} {number}" if len(negations) > 1 else kind
            yield from ((s.start_char, s.end_char, kind, label) for s in getattr(negation, kind))
    drawn = {(NEGATED, token.i) for n in negations for span in n.cue for token in span}
    spans: list[Span] = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
    attributes = stored_attributes(doc)
    for span in {(span.start, span.end): span for span in reversed(spans)}.values():
        words, cues = stored_results(span, attributes)
        if words:
            label = html.escape(f"{', '.join(words)} {span.label_}".strip())
            yield span.start_char, span.end_char, words[0], label
        for attribute, cue in cues.items():
            if drawn.isdisjoint(tokens := {(attribute, token.i) for token in cue}):
                drawn |= tokens
                label = "cue" if attribute == NEGATED else html.escape(f"{attribute} cue")
                yield cue.start_char, cue.end_char, "cue", label
