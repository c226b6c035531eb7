"""A Span's `._.` attributes. Values are plain data, which survives DocBin and `n_process`."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

from ..errors import NegnapWarning
from ..types import ATTRIBUTES, NEGATED, Assertion, Range, assertion_word, stem_of

CUES_KEY = "negation_cues"

# The component that last assessed a span, so that each replaces only its own results.
_ASSESSOR = "negnap_assessor"
_SUMMARIES = ("assertion", "section_kind")
# Every name that a component of this process has given to each attribute.
_NAMES: dict[str, set[str]] = {}
# For each boolean that `assertion` sums up, the names of all five.
_SUMMED_UP: dict[str, dict[str, str]] = {}


class MentionExtensions:
    """`names` maps each attribute to the name of its boolean."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = dict(names)
        # A cue's offsets count from the span's start, so that they stay right in `Doc.from_docs`.
        # Its text is stored under the getter's name, where `Doc.to_json` looks.
        self._stored: dict[str, tuple[str, ...]] = {}
        for attribute, name in names.items():
            stem = stem_of(attribute)
            self._stored[attribute] = name, f"{stem}_score", f"{stem}_cue", f"{stem}_cue_relative"
        self._summaries = _SUMMARIES if set(ATTRIBUTES) <= set(names) else ()

    def register(self) -> None:
        if self._summaries:
            five = {attribute: self.names[attribute] for attribute in ATTRIBUTES}
            _SUMMED_UP.update(dict.fromkeys(five.values(), five))
        for attribute, name in self.names.items():
            _NAMES.setdefault(attribute, set()).add(name)
            if _is_computed_elsewhere(name):
                # EDS-NLP registers `negated` with a getter alone, and writes to that would vanish.
                setting = "extension_prefix" if self._summaries else "extension_name"
                warnings.warn(
                    f"Another library computes Span._.{name}, and spacy_negnap now replaces it. To "
                    f'keep both, add the component with config={{"{setting}": "another_name"}}.',
                    NegnapWarning,
                    stacklevel=2,
                )
        for name, score, cue, relative in self._stored.values():
            get, put = partial(_stored, name), partial(_set_flag, name)
            Span.set_extension(name, getter=get, setter=put, force=True)
            for plain in (score, relative, _ASSESSOR, *self._summaries):
                Span.set_extension(plain, default=None, force=True)
            for computed, getter, setter in (
                (cue, _get_cue, _set_cue),
                (f"{cue}_offsets", _get_offsets, _set_offsets),
            ):
                get, put = partial(getter, cue), partial(setter, cue)
                Span.set_extension(computed, getter=get, setter=put, force=True)

    def ensure(self) -> None:
        if not all(Span.has_extension(name) for group in self._stored.values() for name in group):
            self.register()

    def write(
        self, doc: Doc, text: str, spans: Sequence[Range], found: Sequence[Assertion], assessor: str
    ) -> None:
        """Replace the assessor's earlier results, those of spans that the Doc no longer has too."""
        self.ensure()  # A spawned worker has run no factory.
        data: dict[Any, Any] = doc.user_data
        names = {name for group in self._stored.values() for name in group} | {*self._summaries}
        for key in list(data):
            # Doc and Token attributes have no end offset.
            is_ours = isinstance(key, tuple) and len(key) > 3 and key[1] in names and key[3]
            if is_ours and data.get(("._.", _ASSESSOR, *key[2:]), assessor) == assessor:
                del data[key]
        for (start, end), assertion in zip(spans, found, strict=True):
            data["._.", _ASSESSOR, start, end] = assessor
            for attribute, (holds, score, cue) in assertion.decisions.items():
                relative = cue and (cue[0] - start, cue[1] - start)
                values = holds, score, cue and text[cue[0] : cue[1]], relative
                for name, value in zip(self._stored[attribute], values, strict=True):
                    data["._.", name, start, end] = value
            for name in self._summaries:
                summary = assertion.word if name == "assertion" else assertion.section_kind
                data["._.", name, start, end] = summary
            if not self._summaries:  # An earlier component may have summed up another `negated`.
                _sum_up(self.names[NEGATED], data, start, end)


def stored_attributes(doc: Doc) -> list[str]:
    """The five attributes, and then those of a taught model that the Doc has results for."""
    names = (key[1] for key in doc.user_data if isinstance(key, tuple) and len(key) > 3)
    stems = (name.removesuffix("_cue_relative") for name in names if name.endswith("_cue_relative"))
    return list(dict.fromkeys([*ATTRIBUTES, *(stem for stem in stems if stem != stem_of(NEGATED))]))


def stored_results(span: Span, attributes: Sequence[str]) -> tuple[list[str], dict[str, Span]]:
    """What was decided about a span, and the cues of the attributes that hold.

    The first word is for the five attributes, and any others name a taught model's that hold.
    """
    flags = {attribute: _flag(attribute, span) for attribute in attributes}
    found = {a: _get_cue(f"{stem_of(a)}_cue", span) for a in attributes if flags[a] is not False}
    cues = {attribute: cue for attribute, cue in found.items() if cue}
    word = _stored("assertion", span)
    if word is None and flags[NEGATED] is not None:
        word = "negated" if flags[NEGATED] else "not negated"
    elif word is None and _stored("negation_score", span) is not None:
        # The Doc is from a process that had its own name for `negated`.
        word = "negated" if NEGATED in cues else "not negated"
    taught = [name for name in attributes if name not in ATTRIBUTES and flags[name]]
    return [word, *taught] if word else taught, cues


def _flag(attribute: str, span: Span) -> bool | None:
    stored = (_stored(name, span) for name in {attribute, *_NAMES.get(attribute, ())})
    flags = [flag for flag in stored if flag is not None]
    return any(flags) if flags else None


def _is_computed_elsewhere(name: str) -> bool:
    getter = Span.get_extension(name)[2] if Span.has_extension(name) else None
    return getter is not None and getattr(getter, "func", None) is not _stored


def _set_flag(name: str, span: Span, holds: bool | None) -> None:
    data: dict[Any, Any] = span.doc.user_data
    data["._.", name, span.start_char, span.end_char] = holds
    _sum_up(name, data, span.start_char, span.end_char)


def _sum_up(changed: str, data: dict[Any, Any], start: int, end: int) -> None:
    """Keep `assertion` in step. It is stored, so that DocBin and `Doc.to_json` have it too."""
    if changed in _SUMMED_UP and data.get(("._.", "assertion", start, end)):
        keys = {a: ("._.", name, start, end) for a, name in _SUMMED_UP[changed].items()}
        if all(key in data for key in keys.values()):
            flags = {attribute: data[key] for attribute, key in keys.items()}
            data["._.", "assertion", start, end] = assertion_word(flags)


def _stored(name: str, span: Span) -> Any:
    """An extension's value, also where this process has not registered it."""
    data: dict[Any, Any] = span.doc.user_data
    return data.get(("._.", name, span.start_char, span.end_char))


def _get_offsets(name: str, span: Span) -> Range | None:
    relative = _stored(f"{name}_relative", span)
    return relative and (span.start_char + relative[0], span.start_char + relative[1])


def _set_offsets(name: str, span: Span, offsets: Range | None) -> None:
    span._.set(f"{name}_relative", offsets and tuple(at - span.start_char for at in offsets))


def _get_cue(name: str, span: Span) -> Span | None:
    offsets = _get_offsets(name, span)
    # After `Span.as_doc` the cue may lie outside the Doc.
    if not offsets or offsets[0] < 0 or offsets[1] > span.doc[-1].idx + len(span.doc[-1]):
        return None
    return span.doc.char_span(*offsets, alignment_mode="expand")


def _set_cue(name: str, span: Span, cue: Span | str | None) -> None:
    """`Doc.from_json` gives the text alone."""
    data: dict[Any, Any] = span.doc.user_data
    data["._.", name, span.start_char, span.end_char] = None if cue is None else str(cue)
    if not isinstance(cue, str):
        _set_offsets(name, span, None if cue is None else (cue.start_char, cue.end_char))
