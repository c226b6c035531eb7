"""Let trained scope models label more text, which gives silver examples for a smaller model."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import cast

import spacy

from ..errors import NegnapError
from ..formats.sources import read_text
from ..lang import DEFAULT_LANGUAGE
from ..ml.devices import cpu_has_bfloat16
from ..ml.scope.candidates import Passage
from ..ml.scope.one_pass import OnePassScope
from ..ml.scope.transformer import ScopeTransformer, ensemble
from ..pipeline.classifier import NegationClassifier
from ..training.repeats import OverlapIndex
from ..types import Row, Sentence
from .scope_data.notes import labelled_mentions, unlabelled_passages
from .scope_data.silver import SilverLabeller
from .scope_data.variants import negated_variants
from .scope_pipelines import as_network_input, load_network


def load_teachers(pipelines: Sequence[str]) -> ScopeTransformer:
    """Load teachers as one network.

    The teachers' scores are averaged, because in benchmarks/scope_folds.py only that beat both
    single models.

    pipelines: The folders or package names of pipelines whose networks are of one kind.
    """
    members = [load_network(pipeline) for pipeline in pipelines]
    if len({member.kind for member in members}) > 1:
        raise NegnapError("The teachers must all be trained with --one-pass, or all without it.")
    for member in members:
        # A teacher's labels need not be exact, and bfloat16 is about three times as fast.
        if member.device == "cpu" and cpu_has_bfloat16() and not member.encoder.runs_fast:
            member.encoder.module.bfloat16()
    return ensemble(members)


def label_variants(
    teacher: ScopeTransformer, gold: Sequence[Sentence], count: int, seed: int
) -> list[Sentence]:
    """Put new cues into sentences, and let a teacher find the scope and event of every cue.

    teacher: Any trained network. It is given the cues.
    gold: Sentences of a corpus. Only those with part-of-speech tags are used.
    count: The most variants to make.
    seed: Decides which variants are made.
    """
    variants = as_network_input(teacher, negated_variants(gold, count, seed))
    return teacher.predict(variants, own_cues=False)


def label_prose(
    teacher: ScopeTransformer, folder: Path, kept_out: Iterable[Sentence]
) -> list[Sentence]:
    """Let a teacher find the negations in sentences of prose.

    teacher: A network that finds cues.
    folder: Holds .txt files with a sentence on each line. A line that starts with # is a comment.
    kept_out: Evaluation sentences. Prose that nearly repeats one is left out.
    """
    if not teacher.finds_cues:
        raise NegnapError("Prose has no cues marked. Train the teachers without --no-cues.")
    evaluation = OverlapIndex(" ".join(sentence.words) for sentence in kept_out)
    sentences = []
    for doc in spacy.blank(DEFAULT_LANGUAGE).pipe(_prose_lines(folder)):
        words = [token.text for token in doc if not token.is_space]
        if " ".join(words) not in evaluation:
            sentences.append(Sentence(words))
    return teacher.predict(as_network_input(teacher, sentences), own_cues=True)


def label_notes(
    teacher: ScopeTransformer,
    data: Path,
    assets: Path | None,
    *,
    count: int,
    pairs: int,
    most_examples: int | None,
    kept_out: Iterable[str],
    seed: int,
) -> Iterator[Row]:
    """Give silver negations to the classifier's examples, and then to passages of public notes.

    teacher: A one-pass network that finds cues.
    data: The folder of public corpora.
    assets: The project's assets, which hold the classifier's examples. None leaves those out.
    count: The most passages of notes to take.
    pairs: How many pairs of examples to generate.
    most_examples: The most of the classifier's examples to take, or None for all.
    kept_out: Evaluation texts. An example or passage that nearly repeats one is left out.
    seed: Decides which examples and passages are taken.
    YIELDS: Rows with `text` and `negations`.
    """
    labeller = _labeller(teacher)
    evaluation = OverlapIndex(kept_out)
    examples_by_text = {}
    if assets:
        for row in labelled_mentions(data, assets, pairs, seed):
            if row["text"] not in evaluation:
                examples_by_text[row["text"]] = row
    examples = random.Random(seed).sample(list(examples_by_text.values()), len(examples_by_text))
    passages = (
        row
        for row in unlabelled_passages(data, labeller, seed)
        if row["text"] not in evaluation and row["text"] not in examples_by_text
    )
    return labeller(chain(examples[:most_examples], islice(passages, count)))


def note_passages(
    teacher: ScopeTransformer,
    data: Path,
    more_texts: Iterable[str],
    *,
    count: int,
    kept_out: Iterable[str],
    seed: int,
) -> list[Passage]:
    """Collect passages of public notes that have a candidate, for a student to learn from.

    teacher: A one-pass network that finds cues.
    data: The folder of public corpora.
    more_texts: Other texts, such as written examples in styles that the public notes lack.
    count: The most passages to take from the public notes.
    kept_out: Evaluation texts. A passage that nearly repeats one is left out.
    seed: Decides the order in which the notes are read.
    RETURNS: The passages as the teacher reads them, with no negations.
    """
    evaluation = OverlapIndex(kept_out)
    public = (row["text"] for row in unlabelled_passages(data, _labeller(teacher), seed))
    texts = list(islice((text for text in public if text not in evaluation), count))
    texts += [text for text in more_texts if text not in evaluation]
    rows = [{"text": text, "negations": []} for text in dict.fromkeys(texts)]
    return as_network_input(teacher, rows)


def _prose_lines(folder: Path) -> Iterator[str]:
    for path in sorted(folder.glob("*.txt")):
        for line in read_text(path).splitlines():
            if line and not line.startswith("#"):
                yield line


def _labeller(teacher: ScopeTransformer) -> SilverLabeller:
    if not isinstance(teacher, OnePassScope) or not teacher.finds_cues:
        raise NegnapError("Notes need a model that was trained with --one-pass, and finds cues.")
    classifier = spacy.blank(DEFAULT_LANGUAGE).add_pipe("negation_classifier")
    return SilverLabeller(teacher, cast(NegationClassifier, classifier))
