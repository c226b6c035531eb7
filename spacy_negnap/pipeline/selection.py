"""Which spans of a Doc the classifier assesses, and which it was told of but never saw."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..types import Range

# A rare type may be missing from a few notes, so wait for this many spans of other types.
_SPANS_BEFORE_WARNING = 200


class MentionSelector:
    """Chooses a Doc's mentions, and notices settings or an order of components that look wrong.

    span_keys: The span groups to assess, beside `doc.ents`.
    ent_types: The labels of the spans to assess. Empty means all.
    """

    def __init__(self, span_keys: Sequence[str], ent_types: Sequence[str]) -> None:
        self.span_keys = list(span_keys)
        self.ent_types = set(ent_types)
        self._missing_keys: set[str] = set()
        self._unseen_types = set(ent_types)
        self._span_count = 0
        self._later_entity_setters: list[str] = []

    def select(self, doc: Doc) -> list[Range]:
        """The start and end, in characters, of each span to assess.

        doc: The Doc.
        """
        spans = self._spans(doc)
        if self.ent_types:
            spans = [span for span in spans if span.label_ in self.ent_types]
        return [(span.start_char, span.end_char) for span in spans]

    def _spans(self, doc: Doc) -> list[Span]:
        spans = list(doc.ents)
        for key in self.span_keys:
            spans.extend(doc.spans.get(key, ()))
        return spans

    def observe(self, doc: Doc, nlp: Language, name: str) -> None:
        """Record what a Doc lacks, for `warnings`.

        doc: A Doc that the classifier has assessed.
        nlp: The pipeline.
        name: The classifier's name in it.
        """
        if not self._later_entity_setters and len(doc) and name in nlp.pipe_names:
            self._later_entity_setters = self._entity_setters_after(name, nlp, doc)
        self._missing_keys.update(key for key in self.span_keys if key not in doc.spans)
        if self._unseen_types:
            labels = [span.label_ for span in self._spans(doc)]
            self._unseen_types -= set(labels)
            self._span_count += len(labels)

    def _entity_setters_after(self, name: str, nlp: Language, doc: Doc) -> list[str]:
        later = nlp.pipe_names[nlp.pipe_names.index(name) + 1 :]
        assigns = {other: nlp.get_pipe_meta(other).assigns for other in later}
        declared = [other for other in later if "doc.ents" in assigns[other]]
        if declared or self.span_keys or doc.has_annotation("ENT_IOB"):
            return declared
        # Nothing has set entities yet. A user's own component may do so without declaring it.
        return [other for other in later if not assigns[other]]

    def warnings(self, *, finished: bool) -> Iterator[str]:
        """What to warn of, after the Docs that have been observed.

        finished: Whether a stream of Docs has ended, so that a type will not still turn up.
        YIELDS: The text of each warning.
        """
        if self._later_entity_setters:
            yield (
                f"it runs before {', '.join(self._later_entity_setters)}, so entities that are set "
                "there are not assessed. Add it after the components that set entities."
            )
        for key in sorted(self._missing_keys):
            yield (
                f"a Doc has no span group {key!r}, which `span_keys` names. Check the name, and "
                "put the component that makes it earlier in the pipeline."
            )
        no_type_was_seen = self._unseen_types == self.ent_types
        spans_needed = 1 if finished or no_type_was_seen else _SPANS_BEFORE_WARNING
        if self._span_count >= spans_needed:
            for label in sorted(self._unseen_types):
                yield (
                    f"no span so far has had the label {label!r}, which `ent_types` names. Check "
                    "its spelling and letter case."
                )
