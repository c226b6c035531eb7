"""Compare ways to train and decode scopes, by cross-validation over CD-SCO's train and dev sets.

Folds are whole chapters, and cues are given. Every negation is predicted once, by a model that
did not see its chapter, and the predictions are scored together.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from spacy.util import fix_random_seed
from systems import table

from spacy_negnap.formats.starsem import read_starsem_files
from spacy_negnap.ml.arrays import linear
from spacy_negnap.ml.encoder import weights
from spacy_negnap.ml.scope.transformer import ScopeTransformer, ensemble
from spacy_negnap.recipes.scope_models import train_transformer
from spacy_negnap.scoring.starsem import score_sentences
from spacy_negnap.types import Sentence

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FOLDS, EPOCHS = 3, 5
PHRASES = ("S", "SBAR", "VP", "NP", "PP")
DECODINGS = [{"inside_bias": bias} for bias in (0.3, 1.0, 2.0)]
DECODINGS += [{"event_threshold": threshold} for threshold in (0.2, 0.35, 0.7)]
MEASURES = {"scope_tokens": "Scope tokens", "scope_match": "Scope match", "event": "Events"}


def phrase_edges(sentence: Sentence) -> np.ndarray:
    """For each word, which kinds of phrase open at it and which close."""
    edges, open_phrases = np.zeros((len(sentence.words), 2, len(PHRASES))), []
    for word, fragment in zip(edges, sentence.syntax, strict=True):
        open_phrases += (opened := re.findall(r"\((\w+)", fragment))
        closed = [open_phrases.pop() for _ in range(fragment.count(")"))]
        word[:] = [[kind in found for kind in PHRASES] for found in (opened, closed)]
    return edges.reshape(len(edges), -1)


class WithPhrases(ScopeTransformer):
    """Also learns the corpus's parse, which it does not need at prediction."""

    edges: dict[tuple[str, ...], np.ndarray] = {}

    def build_module(self):
        module = super().build_module()
        module["phrase_head"] = torch.nn.Linear(self.encoder.width, 2 * len(PHRASES))
        return module

    def _scope_loss(self, own, states, gold, real):
        truth = states.new_tensor(np.concatenate([self.edges[tuple(s.words)] for s, _ in gold]))
        logits = linear(own, "phrase_head", states[torch.as_tensor(real)])
        extra = torch.nn.functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
        return super()._scope_loss(own, states, gold, real) + extra / 4


def trained(kind: type, train: list[Sentence], seed: int, folder: Path) -> ScopeTransformer:
    """Seeds share their first weights, or they could not be averaged. A finished run is kept."""
    if not folder.is_dir():
        fix_random_seed(0)
        network = kind.from_pretrained(ENCODER)
        network.settings["finds_cues"] = False
        train_transformer(network, train, epochs=EPOCHS, learn_rate=3e-4, seed=seed)
        network.to_disk(folder)
    return ScopeTransformer.from_disk(folder)


def averaged(first: ScopeTransformer, second: ScopeTransformer) -> ScopeTransformer:
    description = first.describe()[0]
    one, other = (weights.decompress(network.describe()[1]) for network in (first, second))
    mean = {name: (one[name] + other[name]) / 2 for name in one}
    return ScopeTransformer.restore(description, mean, first.encoder.wordpieces)


def models(train: list[Sentence], work: Path) -> Iterator[tuple[str, object]]:
    first, second = (trained(ScopeTransformer, train, n, work / f"seed-{n}") for n in (0, 1))
    yield "One seed", first
    yield "Another seed", second
    yield "Their weights averaged", averaged(first, second)
    yield "Their scores averaged", ensemble([first, second])
    yield "One seed, taught phrases too", trained(WithPhrases, train, 0, work / "phrases")
    usual = dict(first.settings)
    for changes in DECODINGS:
        first.settings = usual | changes
        yield "One seed, {} {}".format(*changes, *changes.values()), first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work/scope-folds"))
    args = parser.parse_args()
    stem = args.data / "cdsco/SEM-2012-SharedTask-CD-SCO"
    sentences = read_starsem_files(f"{stem}-{name}-09032012.txt" for name in ("training", "dev"))
    sentences = [sentence for sentence in sentences if sentence.negations]
    WithPhrases.edges = {tuple(sentence.words): phrase_edges(sentence) for sentence in sentences}
    chapters = sorted({sentence.document for sentence in sentences})
    gold, found = [], {}
    for fold in range(FOLDS):
        held_out = [s for s in sentences if s.document in chapters[fold::FOLDS]]
        train = [s for s in sentences if s.document not in chapters[fold::FOLDS]]
        gold += held_out
        for name, model in models(train, args.work / str(fold)):
            found.setdefault(name, []).extend(model.predict(held_out, own_cues=False))
    scores = {name: score_sentences(gold, said) for name, said in found.items()}
    rows = [[name, *(f"{100 * one[m]['f']:.2f}" for m in MEASURES)] for name, one in scores.items()]
    print(table(["Model", *MEASURES.values()], rows))


if __name__ == "__main__":
    main()
