"""How much of the gap to NegBERT on BioScope is due to the split, the measure and the model.

    python benchmarks/bioscope.py

It trains three models. Each one's predictions are kept in `--work`, so a stopped run goes on.
"""

import random
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.util import fix_random_seed
from systems import new_parser, table

from spacy_negnap.formats.bioscope import read_bioscope, read_xml, split_by_document
from spacy_negnap.formats.starsem import format_starsem, read_starsem
from spacy_negnap.formats.whole_files import write_whole
from spacy_negnap.ml.scope.cells import instances
from spacy_negnap.recipes.scope_models import new_network, train_transformer
from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.scoring.starsem import score_sentences
from spacy_negnap.types import Sentence


class Experiment(NamedTuple):
    """One model to train. `split_by` is "document" or "sentence"."""

    encoder: str
    split_by: str
    epochs: int
    learn_rate: float


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
EXPERIMENTS = [
    Experiment(MINILM, "document", epochs=5, learn_rate=3e-4),
    Experiment(MINILM, "sentence", epochs=5, learn_rate=3e-4),
    Experiment("FacebookAI/roberta-base", "document", epochs=3, learn_rate=5e-5),
]
MEASURES = ["Tokens", "From", "To", "Words", "Words, both classes", "Scope match"]

#: Where NegBERT's words start in each sentence. Both the text and the offsets leave out spaces.
WordStarts = dict[str, set[int]]


def split_by_sentence(sentences: list[Sentence]) -> dict[str, list[Sentence]]:
    """At random, as NegBERT does: 70% for training and 15% for testing."""
    mixed = random.Random(0).sample(sentences, len(sentences))
    return {"train": mixed[: int(0.7 * len(mixed))], "test": mixed[int(0.85 * len(mixed)) :]}


def starts_without_spaces(words: Sequence[str]) -> list[int]:
    return list(accumulate(map(len, words), initial=0))[:-1]


def negbert_word_starts(path: Path) -> WordStarts:
    """NegBERT splits words only at spaces and XML tags, so a word can be several of our tokens."""
    starts = {}
    for element in read_xml(path).iter("sentence"):
        words = [word for part in element.itertext() for word in part.split()]
        starts["".join(words)] = set(starts_without_spaces(words))
    return starts


def word_labels(sentences: list[Sentence], word_starts: WordStarts) -> np.ndarray:
    """For each negation, whether each of NegBERT's words has its first token in the scope."""
    labels = []
    for sentence, negation in instances(sentences):
        starts = word_starts["".join(sentence.words)]
        for index, token_start in enumerate(starts_without_spaces(sentence.words)):
            if token_start in starts:
                labels.append(index in negation.scope)
    return np.array(labels)


def train_and_predict(
    experiment: Experiment, train: list[Sentence], test: list[Sentence]
) -> list[Sentence]:
    """The cues are given, in both training and testing."""
    fix_random_seed(0)
    network = new_network(experiment.encoder, decoder="crf", one_pass=False)
    network.settings["finds_cues"] = False
    train_transformer(network, train, epochs=experiment.epochs, learn_rate=experiment.learn_rate)
    return network.predict(test, own_cues=False)


def measure(
    gold: list[Sentence], predicted: list[Sentence], word_starts: WordStarts
) -> list[float]:
    """The figures under `MEASURES`. "From" and "To" are the interval of the first."""
    scores = score_sentences(gold, predicted, resamples=2000)
    gold_words = word_labels(gold, word_starts)
    predicted_words = word_labels(predicted, word_starts)
    inside_f1 = score_labels(gold_words, predicted_words).f1
    outside_f1 = score_labels(~gold_words, ~predicted_words).f1
    return [
        scores["scope_tokens"]["f"],
        *scores["scope_tokens"]["f_interval"],
        inside_f1,
        (inside_f1 + outside_f1) / 2,
        scores["scope_match"]["f"],
    ]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work/bioscope"))
    args = parser.parse_args()
    abstracts = args.data / "bioscope/abstracts.xml"
    sentences = read_bioscope(abstracts)
    word_starts = negbert_word_starts(abstracts)
    splits = {"document": split_by_document(sentences), "sentence": split_by_sentence(sentences)}
    results = []
    for experiment in EXPERIMENTS:
        split = splits[experiment.split_by]
        train = [sentence for sentence in split["train"] if sentence.negations]
        test = [sentence for sentence in split["test"] if sentence.negations]
        encoder_name = Path(experiment.encoder).name
        predictions = args.work / f"{encoder_name}-{experiment.split_by}.txt"
        if not predictions.is_file():
            write_whole(predictions, format_starsem(train_and_predict(experiment, train, test)))
        figures = measure(test, read_starsem(predictions), word_starts)
        cells = [encoder_name, experiment.split_by, *(f"{100 * value:.2f}" for value in figures)]
        print(*cells, flush=True)
        results.append(cells)
    print(table(["Encoder", "Split by", *MEASURES], results))


if __name__ == "__main__":
    main()
