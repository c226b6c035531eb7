"""The `negation_cues` component, and how a later component reads what it found."""

import struct
from collections.abc import Sequence
from functools import lru_cache

import srsly
from spacy.pipeline import Pipe
from spacy.tokens import Doc, SpanGroup

from ..extensions.mentions import CUES_KEY
from ..lexicon import LABELS, Cue, Lexicon, default_lexicon
from ..lexicon.entries import format_entries, parse_entries
from ..text.contexts import GivenCues, find_cues
from ..types import NEGATED, LexiconSetting, Range
from .doc_text import text_of
from .storage import StoredAsFiles
from .user_lexicon import UserLexicon, lexicon_of

# A span as spaCy stores it: id, kb_id, label, two token offsets and two character offsets.
_STORED_SPAN = struct.Struct(">QQQllll")


class NegationCues(StoredAsFiles, Pipe):
    """Puts the lexicon's negation cues in `doc.spans["negation_cues"]`.

    name: Its name in the pipeline.
    lexicon: The user's own cues and headings: a path, a dict of phrases by label, or a list.
    default_cues: Whether the language's own cues are used too.
    language: The pipeline's language code. None means English.
    """

    def __init__(
        self,
        name: str = CUES_KEY,
        *,
        lexicon: LexiconSetting = None,
        default_cues: bool = True,
        language: str | None = None,
    ) -> None:
        self.name = name
        self.user_lexicon = UserLexicon(lexicon, default_cues, language)

    def __call__(self, doc: Doc) -> Doc:
        """Find a Doc's cues, and give the Doc back.

        doc: The Doc, whose group of cues is replaced.
        """
        lexicon = self.user_lexicon.lexicon
        cues = find_cues(text_of(doc), lexicon)
        spans = []
        for cue in cues:
            if span := doc.char_span(cue.start, cue.end, cue.label, alignment_mode="expand"):
                spans.append(span)
        other_entries = (entry for entry in lexicon.entries if entry.attribute != NEGATED)
        attrs = {
            # A span is whole tokens, and a cue may be part of one ("2.No"), so keep exact offsets.
            "offsets": [[cue.start, cue.end] for cue in cues],
            "custom": [[cue.start, cue.end] for cue in cues if cue.custom],
            # A classifier that follows these cues also needs the headings and the other attributes.
            "lexicon": [format_entries(other_entries), lexicon.default_cues, lexicon.language.code],
        }
        doc.spans[CUES_KEY] = SpanGroup(doc, name=CUES_KEY, spans=spans, attrs=attrs)
        return doc


def cues_of(doc: Doc) -> GivenCues:
    """Read the cues in a Doc's span group, at their exact characters unless the group was edited.

    doc: A Doc that has `doc.spans["negation_cues"]`, from the component or from the user.
    """
    group = doc.spans[CUES_KEY]
    labels, ranges = _stored_spans(group, doc)
    exact = [(start, end) for start, end in group.attrs.get("offsets", [])]
    if _each_contains(ranges, exact):
        ranges = exact
    custom = {(start, end) for start, end in group.attrs.get("custom", [])}
    cues = sorted(
        Cue(start, end, label, custom=(start, end) in custom)
        for label, (start, end) in zip(labels, ranges, strict=True)
        if label in LABELS
    )
    if "lexicon" not in group.attrs:
        return GivenCues(cues, default_lexicon())
    return GivenCues(cues, _stored_lexicon(*group.attrs["lexicon"]))


def _stored_spans(group: SpanGroup, doc: Doc) -> tuple[list[str], list[Range]]:
    """Each span's label, and its start and end in characters.

    Merging or splitting tokens spoils a group's Spans, but not the characters that it stores.
    """
    labels = []
    ranges = []
    for stored in srsly.msgpack_loads(group.to_bytes())["spans"]:
        _, _, label, _, _, start, end = _STORED_SPAN.unpack(stored)
        labels.append(doc.vocab.strings[label])
        ranges.append((start, end))
    return labels, ranges


def _each_contains(outer: Sequence[Range], inner: Sequence[Range]) -> bool:
    """Whether the ranges pair off, with each outer one around its inner one."""
    return len(outer) == len(inner) and all(
        outer_start <= start and end <= outer_end
        for (outer_start, outer_end), (start, end) in zip(outer, inner, strict=True)
    )


@lru_cache(8)
def _stored_lexicon(entries: str, default_cues: bool, language: str) -> Lexicon:
    return lexicon_of(parse_entries(entries.split("\n"), CUES_KEY), default_cues, language)
