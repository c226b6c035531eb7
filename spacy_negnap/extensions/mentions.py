"""The `._.` attributes of a Span that hold a classifier's results.

Each value is plain data, which survives DocBin and `n_process`. It is kept where spaCy keeps the
value of any extension: in `doc.user_data`, under the key `("._.", name, start_char, end_char)`.
This module uses those keys directly, which is quicker than `span._` and needs no registration.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

from ..errors import NegnapWarning
from ..types import ATTRIBUTES, NEGATED, Assertion, Range, assertion_word, extension_stem

#: The key in `doc.spans` of the cues that the component `negation_cues` finds.
CUES_KEY = "negation_cues"

# The extension that names the component which last assessed a span. With it, each component
# replaces only its own results.
_ASSESSOR = "negnap_assessor"
# The extensions that a component sets only if it decides all the built-in attributes.
_ASSERTION = "assertion"
_SECTION_KIND = "section_kind"
# How the name of the extension that holds a cue's offsets ends.
_RELATIVE_CUE_SUFFIX = "_cue_relative"

# A flag is an attribute's boolean extension, such as `Span._.negated`. A user may rename it.
# For each attribute, every name that a component in this process has given to its flag.
_FLAG_NAMES: dict[str, set[str]] = {}
# For each flag that `assertion` depends on, the names of all those flags, by attribute.
_ASSERTION_FLAGS: dict[str, dict[str, str]] = {}


class _ExtensionNames(NamedTuple):
    """The names under which one attribute's results are stored.

    flag: Holds whether the attribute is true.
    score: Holds the probability.
    cue: Holds the cue's text, because `Doc.to_json` looks under this name. Its getter gives a Span.
    relative_cue: Holds the cue's offsets. They count from the start of the mention, so that they
        stay right when `Doc.from_docs` moves the mention.
    """

    flag: str
    score: str
    cue: str
    relative_cue: str


class MentionExtensions:
    """Registers the Span extensions of one classifier, and writes its results to them.

    names: For each attribute that the classifier decides, the name of its boolean extension, as
        in {"negated": "is_negated"}.
    """

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = dict(names)
        self._has_assertion = all(attribute in names for attribute in ATTRIBUTES)
        self._extensions: dict[str, _ExtensionNames] = {}
        self._result_names: set[str] = set()
        for attribute, flag in names.items():
            stem = extension_stem(attribute)
            self._extensions[attribute] = _ExtensionNames(
                flag, f"{stem}_score", f"{stem}_cue", stem + _RELATIVE_CUE_SUFFIX
            )
            self._result_names.update(self._extensions[attribute])

    def register(self) -> None:
        """Register the extensions. They replace any that have the same names."""
        if self._has_assertion:
            built_in_flags = {attribute: self.names[attribute] for attribute in ATTRIBUTES}
            for flag in built_in_flags.values():
                _ASSERTION_FLAGS[flag] = built_in_flags
        for attribute, flag in self.names.items():
            _FLAG_NAMES.setdefault(attribute, set()).add(flag)
            if _is_computed_elsewhere(flag):
                # EDS-NLP registers `negated` with only a getter, which would hide our values.
                setting = "extension_prefix" if self._has_assertion else "extension_name"
                warnings.warn(
                    f"Another library computes Span._.{flag}, and spacy_negnap now replaces it. To "
                    f'keep both, add the component with config={{"{setting}": "another_name"}}.',
                    NegnapWarning,
                    stacklevel=2,
                )
        for names in self._extensions.values():
            _register_property(names.flag, _stored_value, _set_flag, names.flag)
            _register_value(names.score)
            _register_value(names.relative_cue)
            _register_property(names.cue, _get_cue, _set_cue, names.cue)
            _register_property(f"{names.cue}_offsets", _get_offsets, _set_offsets, names.cue)
        _register_value(_ASSESSOR)
        if self._has_assertion:
            _register_value(_ASSERTION)
            _register_value(_SECTION_KIND)

    def ensure(self) -> None:
        """Register the extensions if any of them is missing."""
        if not all(Span.has_extension(name) for name in self._result_names):
            self.register()

    def write(
        self,
        doc: Doc,
        text: str,
        mentions: Sequence[Range],
        assertions: Sequence[Assertion],
        assessor: str,
    ) -> None:
        """Store a component's results on a Doc, in place of all its earlier results there.

        doc: The Doc to write to.
        text: The Doc's text. It is passed in because `doc.text` is built anew at each use.
        mentions: The start and the end of each mention, in characters.
        assertions: The result for each mention, in the same order.
        assessor: The component's name in the pipeline.
        """
        self.ensure()  # A spawned worker has run no factory, so nothing is registered there yet.
        data: dict[Any, Any] = doc.user_data
        self._delete_results(data, assessor)
        for (start, end), assertion in zip(mentions, assertions, strict=True):
            data["._.", _ASSESSOR, start, end] = assessor
            for attribute, (holds, score, cue) in assertion.decisions.items():
                cue_text = None
                relative_cue = None
                if cue:
                    cue_start, cue_end = cue
                    cue_text = text[cue_start:cue_end]
                    relative_cue = (cue_start - start, cue_end - start)
                names = self._extensions[attribute]
                data["._.", names.flag, start, end] = holds
                data["._.", names.score, start, end] = score
                data["._.", names.cue, start, end] = cue_text
                data["._.", names.relative_cue, start, end] = relative_cue
            if self._has_assertion:
                data["._.", _ASSERTION, start, end] = assertion.word
                data["._.", _SECTION_KIND, start, end] = assertion.section_kind
            else:
                # An earlier component may have based `assertion` on the `negated` just replaced.
                _update_assertion(self.names[NEGATED], data, start, end)

    def _delete_results(self, data: dict[Any, Any], assessor: str) -> None:
        """Delete a component's results, also those of spans that the Doc no longer has."""
        names = self._result_names
        if self._has_assertion:
            names = names | {_ASSERTION, _SECTION_KIND}
        for key in list(data):
            if not isinstance(key, tuple) or len(key) < 4:
                continue
            _, name, start, end = key[:4]
            # The extensions of a Doc or a Token have no end offset.
            if name not in names or not end:
                continue
            # A value that no component wrote, such as one that the user set, is deleted too.
            if data.get(("._.", _ASSESSOR, start, end), assessor) == assessor:
                del data[key]


def stored_attributes(doc: Doc) -> list[str]:
    """List the built-in attributes, and then each taught attribute that a Doc has results for.

    doc: A processed Doc. It may come from a process that registered other extensions.
    """
    attributes = list(ATTRIBUTES)
    for key in doc.user_data:
        if not isinstance(key, tuple) or len(key) < 4:
            continue
        name = key[1]
        if name.endswith(_RELATIVE_CUE_SUFFIX):
            stem = name.removesuffix(_RELATIVE_CUE_SUFFIX)
            if stem != extension_stem(NEGATED) and stem not in attributes:
                attributes.append(stem)
    return attributes


def stored_results(span: Span, attributes: Sequence[str]) -> tuple[list[str], dict[str, Span]]:
    """Read what was decided about a span, whatever names the component gave its flags.

    span: Any span. One that was not assessed gives no words and no cues.
    attributes: The attributes to read, as `stored_attributes` gives them.
    RETURNS: The words that describe the span, and the cue of each attribute that is true. The
        first word sums up the built-in attributes, and the others are the true taught attributes.
    """
    flags = {attribute: _stored_flag(attribute, span) for attribute in attributes}
    cues = {}
    for attribute in attributes:
        # None may only mean that the flag has a name which this process does not know.
        if flags[attribute] is False:
            continue
        if cue := _get_cue(f"{extension_stem(attribute)}_cue", span):
            cues[attribute] = cue

    word = _stored_value(_ASSERTION, span)
    if word is None:
        is_negated = flags[NEGATED]
        if is_negated is None and _stored_value("negation_score", span) is not None:
            # The Doc is from a process that had its own name for `negated`, so go by the cue.
            is_negated = NEGATED in cues
        if is_negated is not None:
            word = "negated" if is_negated else "not negated"
    words = [word] if word else []
    words += [name for name in attributes if name not in ATTRIBUTES and flags[name]]
    return words, cues


def _stored_flag(attribute: str, span: Span) -> bool | None:
    """Tell whether any flag of an attribute is true, or give None if none of them is set."""
    names = {attribute, *_FLAG_NAMES.get(attribute, ())}
    values = [_stored_value(name, span) for name in names]
    if all(value is None for value in values):
        return None
    return any(values)


def _is_computed_elsewhere(name: str) -> bool:
    """Tell whether another library has registered a Span extension with a getter of its own."""
    if not Span.has_extension(name):
        return False
    _default, _method, getter, _setter = Span.get_extension(name)
    is_ours = isinstance(getter, partial) and getter.func is _stored_value
    return getter is not None and not is_ours


def _register_value(name: str) -> None:
    Span.set_extension(name, default=None, force=True)


def _register_property(
    name: str, getter: Callable[..., Any], setter: Callable[..., None], stored_name: str
) -> None:
    """Register an extension whose getter and setter take `stored_name` before the span."""
    Span.set_extension(
        name, getter=partial(getter, stored_name), setter=partial(setter, stored_name), force=True
    )


def _stored_value(name: str, span: Span) -> Any:
    """Read an extension's stored value, even if this process has not registered the extension."""
    data: dict[Any, Any] = span.doc.user_data
    return data.get(("._.", name, span.start_char, span.end_char))


def _set_flag(flag: str, span: Span, holds: bool | None) -> None:
    data: dict[Any, Any] = span.doc.user_data
    data["._.", flag, span.start_char, span.end_char] = holds
    _update_assertion(flag, data, span.start_char, span.end_char)


def _update_assertion(changed_flag: str, data: dict[Any, Any], start: int, end: int) -> None:
    """Work out a span's `assertion` again, if it has one, after one of its flags has changed.

    `assertion` is stored, and not computed by a getter, so that DocBin and `Doc.to_json` have it.
    """
    if changed_flag not in _ASSERTION_FLAGS or not data.get(("._.", _ASSERTION, start, end)):
        return
    flags = {}
    for attribute, flag in _ASSERTION_FLAGS[changed_flag].items():
        key = ("._.", flag, start, end)
        if key not in data:
            return
        flags[attribute] = data[key]
    data["._.", _ASSERTION, start, end] = assertion_word(flags)


def _get_offsets(cue_name: str, span: Span) -> Range | None:
    relative_cue = _stored_value(f"{cue_name}_relative", span)
    if not relative_cue:
        return None
    relative_start, relative_end = relative_cue
    return span.start_char + relative_start, span.start_char + relative_end


def _set_offsets(cue_name: str, span: Span, offsets: Range | None) -> None:
    relative_cue = None
    if offsets:
        start, end = offsets
        relative_cue = (start - span.start_char, end - span.start_char)
    span._.set(f"{cue_name}_relative", relative_cue)


def _get_cue(cue_name: str, span: Span) -> Span | None:
    offsets = _get_offsets(cue_name, span)
    if offsets is None:
        return None
    start, end = offsets
    # After `Span.as_doc`, the cue may lie outside the Doc.
    last_token = span.doc[-1]
    if start < 0 or end > last_token.idx + len(last_token):
        return None
    return span.doc.char_span(start, end, alignment_mode="expand")


def _set_cue(cue_name: str, span: Span, cue: Span | str | None) -> None:
    data: dict[Any, Any] = span.doc.user_data
    key = ("._.", cue_name, span.start_char, span.end_char)
    if cue is None:
        data[key] = None
        _set_offsets(cue_name, span, None)
    elif isinstance(cue, str):
        # `Doc.from_json` gives only the cue's text, so the offsets are left as they are.
        data[key] = cue
    else:
        data[key] = str(cue)
        _set_offsets(cue_name, span, (cue.start_char, cue.end_char))
