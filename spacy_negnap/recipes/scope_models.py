"""How the bundled model is made: train a teacher, let it label more scopes, train a student."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import spacy

from ..errors import InputError, NegnapError
from ..extensions.negations import negations_as_json, with_json_negations
from ..formats.jsonl import save_jsonl
from ..formats.sources import read_text
from ..formats.starsem import format_starsem
from ..formats.whole_files import write_whole
from ..lang import DEFAULT_LANGUAGE
from ..ml.devices import cpu_has_bfloat16, default_device
from ..ml.scope.candidates import NOTES, SEM
from ..ml.scope.one_pass import OnePassScope
from ..ml.scope.transformer import ScopeTransformer, ensemble
from ..pipeline.scope import GIVEN_CUES
from ..pipeline.scope_docs import DocSentences, sentence_to_doc
from ..training.loop import fit
from ..training.repeats import OverlapIndex
from ..types import Row, Sentence
from .scope_data.notes import labelled_mentions, unlabelled_passages
from .scope_data.silver import SilverLabeller
from .scope_data.variants import negated_variants

Examples = Iterable[Sentence | Row]
"""Sentences, which follow the *SEM convention, or rows with `negations`.

A row follows that of notes, unless it names another `convention`.
"""

_BATCH_SIZE = 16


def new_network(encoder: str, *, decoder: str, one_pass: bool) -> ScopeTransformer:
    return (OnePassScope if one_pass else ScopeTransformer).from_pretrained(
        encoder, decoder=decoder
    )


def load_network(pipeline: str, *, one_pass: bool = False) -> ScopeTransformer:
    """With `one_pass`, a network of the other kind is made into one."""
    networks = [getattr(pipe, "network", None) for _, pipe in spacy.load(pipeline).pipeline]
    network = next((n for n in networks if isinstance(n, ScopeTransformer)), None)
    if network is None:
        fix = "Name a pipeline from `negnap scope train`."
        raise InputError(pipeline, None, "the pipeline has no scope transformer", fix)
    is_other = one_pass and not isinstance(network, OnePassScope)
    return OnePassScope.from_tagger(network) if is_other else network


def _pipeline(network: ScopeTransformer) -> tuple[Any, Any]:
    nlp = spacy.blank(DEFAULT_LANGUAGE)
    pipe: Any = nlp.add_pipe(
        "negation_scope", config={} if network.finds_cues else {"cues": GIVEN_CUES}
    )
    pipe.network = network
    return nlp, pipe


def _docs(nlp: Any, examples: Examples) -> Iterator[Any]:
    for example in examples:
        if isinstance(example, Sentence):
            yield sentence_to_doc(nlp.vocab, example)
        else:
            yield with_json_negations(nlp.make_doc(example["text"]), example["negations"])


def _as_read(network: ScopeTransformer, examples: Examples) -> list[Sentence]:
    """The examples as the component would give them to this network."""
    nlp, pipe = _pipeline(network)
    listed, sentences = list(examples), []
    for example, doc in zip(listed, _docs(nlp, listed), strict=True):
        pipe.convention = SEM if isinstance(example, Sentence) else example.get("convention", NOTES)
        sentences += pipe.view(doc, doc._.negations, use_sents=True).sentences()
    return sentences


def train_transformer(
    network: ScopeTransformer,
    gold: Examples,
    silver: Examples = (),
    *,
    gold_repeats: int = 2,
    dropout: bool = True,
    epochs: int,
    learn_rate: float,
    seed: int = 0,
) -> None:
    """Beside a much larger set of teacher's labels, gold is shown `gold_repeats` times an epoch."""
    network.to(default_device())
    sure, rest = _as_read(network, gold), _as_read(network, silver)
    if not any(sentence.negations for sentence in sure):
        raise NegnapError("The training data has no negations. Give annotated *SEM columns.")
    network.prepared(sure if isinstance(network, OnePassScope) else sure + rest, spacy.Vocab())
    if not dropout:
        network.encoder.module.switch_off_dropout()
    fit(
        network,
        network.training_instances(sure) * (gold_repeats if rest else 1)
        + network.training_instances(rest),
        lambda batch: {"loss": network(batch)},
        length=lambda item: len(item[0].words),
        epochs=epochs,
        batch_size=_BATCH_SIZE * (2 if rest else 1),
        learn_rate=learn_rate,
        seed=seed,
        title="Training scopes",
    )


def load_teachers(pipelines: Sequence[str]) -> ScopeTransformer:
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
    """The teachers' scopes and events for negated variants of `gold`."""
    variants = _as_read(teacher, negated_variants(gold, count, seed))
    return teacher.predict(variants, own_cues=False)


def label_prose(
    teacher: ScopeTransformer, folder: Path, kept_out: Iterable[Sentence]
) -> list[Sentence]:
    """The teachers' negations for a folder's sentences, one a line, less any near `kept_out`."""
    if not teacher.finds_cues:
        raise NegnapError("Prose has no cues marked. Train the teachers without --no-cues.")
    overlap = OverlapIndex(" ".join(sentence.words) for sentence in kept_out)
    lines = (line for path in sorted(folder.glob("*.txt")) for line in read_text(path).splitlines())
    docs = spacy.blank(DEFAULT_LANGUAGE).pipe(line for line in lines if line[:1] not in ("", "#"))
    sentences = (Sentence([token.text for token in doc if not token.is_space]) for doc in docs)
    apart = (sentence for sentence in sentences if " ".join(sentence.words) not in overlap)
    return teacher.predict(_as_read(teacher, apart), own_cues=True)


def _labeller(teacher: ScopeTransformer) -> SilverLabeller:
    if not isinstance(teacher, OnePassScope) or not teacher.finds_cues:
        raise NegnapError("Notes need a model that was trained with --one-pass, and finds cues.")
    return SilverLabeller(teacher, spacy.blank(DEFAULT_LANGUAGE).add_pipe("negation_classifier"))


def note_passages(
    network: ScopeTransformer, data: Path, *, count: int, kept_out: Iterable[str], seed: int
) -> list[Sentence]:
    """Up to `count` passages of public notes that could hold a cue, as `network` reads them."""
    overlap, rows = OverlapIndex(kept_out), unlabelled_passages(data, _labeller(network), seed)
    apart = ({"text": row["text"], "negations": []} for row in rows if row["text"] not in overlap)
    return _as_read(network, islice(apart, count))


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
    """Silver scopes for `count` passages of public notes, and for the classifier's examples."""
    labeller, overlap = _labeller(teacher), OverlapIndex(kept_out)
    passages = (r for r in unlabelled_passages(data, labeller, seed) if r["text"] not in overlap)
    examples = labelled_mentions(data, assets, pairs, seed) if assets else ()
    distinct = {row["text"]: row for row in examples if row["text"] not in overlap}
    others = (row for row in passages if row["text"] not in distinct)
    shuffled = random.Random(seed).sample(list(distinct.values()), len(distinct))
    return labeller(chain(shuffled[:most_examples], islice(others, count)))


def save_examples(path: Path, examples: Examples, *, as_jsonl: bool) -> None:
    """JSONL keeps the layout of a note, which *SEM columns lose."""
    docs = _docs(spacy.blank(DEFAULT_LANGUAGE), examples)
    if as_jsonl:
        save_jsonl(path, ({"text": doc.text, "negations": negations_as_json(doc)} for doc in docs))
    else:
        views = (DocSentences(doc, doc._.negations, use_sents=True) for doc in docs)
        numbered = enumerate(sentence for view in views for sentence in view.sentences())
        write_whole(path, format_starsem(replace(s, number=str(i)) for i, s in numbered))


def save_pipeline(network: ScopeTransformer, output: Path, *, compress: bool) -> None:
    network.settings["language"] = DEFAULT_LANGUAGE
    output.mkdir(parents=True, exist_ok=True)
    _pipeline(network.clone(compress=compress))[0].to_disk(output)
