"""Draw negations and assessed mentions through displaCy."""

import html
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from spacy import displacy
from spacy.displacy.templates import TPL_SPAN_SLICE
from spacy.tokens import Doc, Span
from spacy.util import is_in_jupyter

from .extensions.mentions import stored_attributes, stored_results
from .extensions.negations import Negation  # This import also registers Doc._.negations.
from .types import NEGATED

_COLOURS = {
    "scope": "#9ecbf0",
    "cue": "#ffb066",
    "event": "#9fdcae",
    "negated": "#e5b3e8",
    "absent": "#e5b3e8",
    "not negated": "#d9d9d9",
    "present": "#d9d9d9",
    "possible": "#f7e07a",
    "hypothetical": "#a5e3e0",
    "historical": "#d8c3a5",
    "family": "#f5a9b8",
}
_DEFAULT_COLOUR = "#ddd"
# On short words, displaCy's own labels wrap and cover each other. Ours widen the word instead.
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
# displaCy would escape a "<br>", so this character stands in for one until the HTML is made.
_LINE_BREAK = "\u2028"
_NO_BREAK_SPACE = "\xa0"
_TAB_WIDTH = 4


class _Highlight(NamedTuple):
    """A stretch of text to underline and label.

    start: The offset of the first character.
    end: The offset after the last character.
    kind: What is highlighted, which chooses the colour.
    label: The label as HTML, because displaCy escapes words but not labels.
    """

    start: int
    end: int
    kind: str
    label: str


def render(
    doc: Doc | Iterable[Doc], *, page: bool = False, jupyter: bool | None = None
) -> str | None:
    """Draw the cues, scopes, events and assessed mentions of processed Docs, as displaCy does.

        html = render(nlp("She denies fever."), page=True, jupyter=False)

    The mentions are taken from `doc.ents` and from every group in `doc.spans`. A span that no
    classifier has assessed is not drawn. The HTML holds each Doc's whole text.

    doc: One Doc, or several to draw one below another.
    page: Whether to make a whole HTML page, and not a fragment to put inside a page.
    jupyter: Whether to show the drawing in a notebook. None shows it if a notebook is running.
    RETURNS: The HTML, or None if the drawing was shown in a notebook.
    """
    docs = [doc] if isinstance(doc, Doc) else list(doc)
    markup = _draw(docs, page=page)
    if jupyter is None:
        jupyter = is_in_jupyter()
    if not jupyter:
        return markup
    from IPython.display import HTML, display

    display(HTML(f'<span class="tex2jax_ignore">{markup}</span>'))
    return None


def _draw(docs: list[Doc], *, page: bool) -> str:
    inputs = []
    colours = {}
    for doc in docs:
        negations = doc._.negations
        highlights = [*_negation_highlights(negations), *_mention_highlights(doc, negations)]
        inputs.append(_displacy_input(doc, highlights))
        for highlight in highlights:
            colours[highlight.label] = _COLOURS.get(highlight.kind, _DEFAULT_COLOUR)
    options = {"colors": colours, "template": _TEMPLATE}
    markup = displacy.render(inputs, "span", page, jupyter=False, options=options, manual=True)
    return markup.replace(_LINE_BREAK, "<br>")


def _negation_highlights(negations: list[Negation]) -> Iterator[_Highlight]:
    """Highlight each scope, cue and event. A shared number shows which belong together."""
    for number, negation in enumerate(negations, 1):
        parts = {"scope": negation.scope, "cue": negation.cue, "event": negation.event}
        for kind, spans in parts.items():
            label = f"{kind} {number}" if len(negations) > 1 else kind
            for span in spans:
                yield _Highlight(span.start_char, span.end_char, kind, label)


def _mention_highlights(doc: Doc, negations: list[Negation]) -> Iterator[_Highlight]:
    """Highlight each assessed mention, and each of its cues that is not highlighted already."""
    # Each item is an attribute, with the index of a token that is drawn as the attribute's cue.
    drawn_cue_tokens: set[tuple[str, int]] = set()
    for negation in negations:
        for cue in negation.cue:
            drawn_cue_tokens.update((NEGATED, token.i) for token in cue)
    attributes = stored_attributes(doc)
    for span in _distinct_spans(doc):
        words, cues = stored_results(span, attributes)
        if words:
            label = html.escape(f"{', '.join(words)} {span.label_}".strip())
            yield _Highlight(span.start_char, span.end_char, words[0], label)
        for attribute, cue in cues.items():
            cue_tokens = {(attribute, token.i) for token in cue}
            if drawn_cue_tokens.isdisjoint(cue_tokens):
                drawn_cue_tokens |= cue_tokens
                label = "cue" if attribute == NEGATED else html.escape(f"{attribute} cue")
                yield _Highlight(cue.start_char, cue.end_char, "cue", label)


def _distinct_spans(doc: Doc) -> list[Span]:
    """List the entities and the spans of all groups. Of spans with one range, keep the first."""
    spans = list(doc.ents)
    for group in doc.spans.values():
        spans.extend(group)
    span_by_range = {(span.start, span.end): span for span in reversed(spans)}
    return list(span_by_range.values())


def _displacy_input(doc: Doc, highlights: list[_Highlight]) -> dict[str, Any]:
    """Describe a Doc in the form that displaCy's manual mode takes."""
    # The text is cut at the highlights as well as at the tokens, so that an affix is drawn as a
    # word of its own.
    cuts: set[int] = set()
    for highlight in highlights:
        cuts.update((highlight.start, highlight.end))
    for token in doc:
        cuts.update((token.idx, token.idx + len(token)))

    text = doc.text
    words = []
    word_starts = []
    for start, end in pairwise(sorted(cuts)):
        word = text[start:end]
        if word.isspace():
            word = _line_breaks_and_indent(word)
        if word:
            words.append(word)
            word_starts.append(start)

    spans = [
        {
            "start_token": bisect_left(word_starts, highlight.start),
            "end_token": bisect_left(word_starts, highlight.end),
            "label": highlight.label,
        }
        for highlight in highlights
    ]
    return {"text": text, "tokens": words, "spans": spans}


def _line_breaks_and_indent(whitespace: str) -> str:
    """Give what to draw for a run of whitespace, which is nothing if the run stays on one line."""
    # Without the dot, `splitlines` would leave out an empty last line.
    *ended_lines, last_line = f"{whitespace}.".splitlines()
    if not ended_lines:
        return ""
    indent = last_line.removesuffix(".").expandtabs(_TAB_WIDTH)
    return _LINE_BREAK * len(ended_lines) + _NO_BREAK_SPACE * len(indent)
