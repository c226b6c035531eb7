"""Compare ways to train and decode scopes, by cross-validation over CD-SCO's train and dev sets.

Folds are whole chapters, and cues are given. Every negation is predicted once, by a model that
did not see its chapter, and the predictions are scored together.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from spacy.util import fix_random_seed
from systems import new_parser, table
from torch.nn.functional import binary_cross_entropy_with_logits

from spacy_negnap.formats.starsem import read_starsem_files
from spacy_negnap.ml.arrays import linear
from spacy_negnap.ml.encoder.weights import decompress
from spacy_negnap.ml.scope.transformer import ScopeTransformer, ensemble
from spacy_negnap.recipes.scope_models import train_transformer
from spacy_negnap.scoring.starsem import score_sentences
from spacy_negnap.types import Sentence

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FOLDS = 3
EPOCHS = 5
PHRASES = ("S", "SBAR", "VP", "NP", "PP")
#: Settings for decoding, each with the values to try in place of the usual one.
DECODINGS = {"inside_bias": (0.3, 1.0, 2.0), "event_threshold": (0.2, 0.35, 0.7)}
MEASURES = {"scope_tokens": "Scope tokens", "scope_match": "Scope match", "event": "Events"}


def phrase_edges(sentence: Sentence) -> np.ndarray:
    """For each word, which kinds of phrase open at it and which close."""
    rows = []
    open_phrases = []
    # A word's fragment of the parse is such as "(S(NP*" or "*))".
    for fragment in sentence.syntax:
        opened = re.findall(r"\((\w+)", fragment)
        open_phrases += opened
        closed = [open_phrases.pop() for _ in range(fragment.count(")"))]
        rows.append([kind in opened for kind in PHRASES] + [kind in closed for kind in PHRASES])
    return np.array(rows, float)


class WithPhrases(ScopeTransformer):
    """Also learns the corpus's parse, which it does not need at prediction."""

    #: What `phrase_edges` gives for each sentence, by the sentence's words.
    edges: dict[tuple[str, ...], np.ndarray] = {}

    def build_module(self):
        module = super().build_module()
        module["phrase_head"] = torch.nn.Linear(self.encoder.width, 2 * len(PHRASES))
        return module

    def _scope_loss(self, weights, word_states, gold, is_word):
        edges = np.concatenate([self.edges[tuple(sentence.words)] for sentence, _ in gold])
        truth = word_states.new_tensor(edges)
        logits = linear(weights, "phrase_head", word_states[torch.as_tensor(is_word)])
        phrase_loss = binary_cross_entropy_with_logits(logits, truth, reduction="sum")
        return super()._scope_loss(weights, word_states, gold, is_word) + phrase_loss / 4


def trained(
    network_class: type[ScopeTransformer], train: list[Sentence], seed: int, folder: Path
) -> ScopeTransformer:
    """Train a network and save it in `folder`, unless an earlier run has done so."""
    if not folder.is_dir():
        # Seeds share their first weights, or their weights could not be averaged.
        fix_random_seed(0)
        network = network_class.from_pretrained(ENCODER)
        network.settings["finds_cues"] = False
        train_transformer(network, train, epochs=EPOCHS, learn_rate=3e-4, seed=seed)
        network.to_disk(folder)
    return ScopeTransformer.from_disk(folder)


def with_mean_weights(first: ScopeTransformer, second: ScopeTransformer) -> ScopeTransformer:
    description, first_tensors = first.describe()
    _, second_tensors = second.describe()
    first_weights = decompress(first_tensors)
    second_weights = decompress(second_tensors)
    mean = {name: (first_weights[name] + second_weights[name]) / 2 for name in first_weights}
    return ScopeTransformer.restore(description, mean, first.encoder.wordpieces)


def models(train: list[Sentence], work: Path) -> Iterator[tuple[str, ScopeTransformer]]:
    """Each model of one fold, after its name. Use it before taking the next, which may alter it."""
    first = trained(ScopeTransformer, train, 0, work / "seed-0")
    second = trained(ScopeTransformer, train, 1, work / "seed-1")
    yield "One seed", first
    yield "Another seed", second
    yield "Their weights averaged", with_mean_weights(first, second)
    yield "Their scores averaged", ensemble([first, second])
    yield "One seed, taught phrases too", trained(WithPhrases, train, 0, work / "phrases")
    usual_settings = dict(first.settings)
    for setting, values in DECODINGS.items():
        for value in values:
            first.settings = usual_settings | {setting: value}
            yield f"One seed, {setting} {value}", first


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work/scope-folds"))
    args = parser.parse_args()
    stem = args.data / "cdsco/SEM-2012-SharedTask-CD-SCO"
    sentences = read_starsem_files(f"{stem}-{name}-09032012.txt" for name in ("training", "dev"))
    sentences = [sentence for sentence in sentences if sentence.negations]
    WithPhrases.edges = {tuple(sentence.words): phrase_edges(sentence) for sentence in sentences}
    chapters = sorted({sentence.document for sentence in sentences})

    gold = []
    predicted_by_model = {}
    for fold in range(FOLDS):
        held_out_chapters = chapters[fold::FOLDS]
        held_out = [sentence for sentence in sentences if sentence.document in held_out_chapters]
        train = [sentence for sentence in sentences if sentence.document not in held_out_chapters]
        gold += held_out
        for name, model in models(train, args.work / str(fold)):
            predicted_by_model.setdefault(name, []).extend(model.predict(held_out, own_cues=False))

    rows = []
    for name, predicted in predicted_by_model.items():
        scores = score_sentences(gold, predicted)
        rows.append([name, *(f"{100 * scores[measure]['f']:.2f}" for measure in MEASURES)])
    print(table(["Model", *MEASURES.values()], rows))


if __name__ == "__main__":
    main()
