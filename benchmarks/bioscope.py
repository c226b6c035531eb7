"""How much of the gap to NegBERT on BioScope is due to the split, the measure and the model."""

import argparse
import random
from pathlib import Path

import numpy as np
from spacy.util import fix_random_seed
from systems import table

from spacy_negnap.formats.bioscope import read_bioscope, read_xml, split_by_document
from spacy_negnap.formats.starsem import format_starsem, read_starsem
from spacy_negnap.formats.whole_files import write_whole
from spacy_negnap.ml.scope.cells import instances
from spacy_negnap.recipes.scope_models import new_network, train_transformer
from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.scoring.starsem import score_sentences
from spacy_negnap.types import Sentence

MINILM = ("sentence-transformers/all-MiniLM-L6-v2", {"epochs": 5, "learn_rate": 3e-4})
ROBERTA = ("FacebookAI/roberta-base", {"epochs": 3, "learn_rate": 5e-5})
RUNS = [(MINILM, "document"), (MINILM, "sentence"), (ROBERTA, "document")]


def split_by_sentence(sentences: list[Sentence]) -> dict[str, list[Sentence]]:
    """In NegBERT's shares, and at random as there."""
    mixed = random.Random(0).sample(sentences, len(sentences))
    return {"train": mixed[: int(0.7 * len(mixed))], "test": mixed[int(0.85 * len(mixed)) :]}


def word_starts(path: Path) -> dict[str, set[int]]:
    """NegBERT splits words at spaces and tags alone. Text and places are without their spaces."""
    found = {}
    for element in read_xml(path).iter("sentence"):
        words = [word for part in element.itertext() for word in part.split()]
        found["".join(words)] = set(np.cumsum([0, *map(len, words)]).tolist())
    return found


def word_labels(sentences: list[Sentence], starts: dict[str, set[int]]) -> np.ndarray:
    labels = []
    for sentence, negation in instances(sentences):
        own, places = starts["".join(sentence.words)], np.cumsum([0, *map(len, sentence.words)])
        labels += [i in negation.scope for i, at in enumerate(places[:-1]) if at in own]
    return np.array(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work/bioscope"))
    args = parser.parse_args()
    path = args.data / "bioscope/abstracts.xml"
    sentences, starts, rows = read_bioscope(path), word_starts(path), []
    splits = {"document": split_by_document(sentences), "sentence": split_by_sentence(sentences)}
    for (encoder, plan), split in RUNS:
        train, test = ([s for s in splits[split][n] if s.negations] for n in ("train", "test"))
        # A run that is finished is kept, so a stopped benchmark goes on with the next.
        if not (kept := args.work / f"{Path(encoder).name}-{split}.txt").is_file():
            fix_random_seed(0)
            network = new_network(encoder, decoder="crf", one_pass=False)
            network.settings["finds_cues"] = False
            train_transformer(network, train, **plan)
            write_whole(kept, format_starsem(network.predict(test, own_cues=False)))
        found = read_starsem(kept)
        scores = score_sentences(test, found, resamples=2000)
        gold, said = word_labels(test, starts), word_labels(found, starts)
        inside, outside = score_labels(gold, said).f1, score_labels(~gold, ~said).f1
        figures = [scores["scope_tokens"]["f"], *scores["scope_tokens"]["f_interval"]]
        figures += [inside, (inside + outside) / 2, scores["scope_match"]["f"]]
        rows.append([Path(encoder).name, split, *(f"{100 * value:.2f}" for value in figures)])
        print(*rows[-1], flush=True)
    measures = ["Tokens", "From", "To", "Words", "Words, both classes", "Scope match"]
    print(table(["Encoder", "Split by", *measures], rows))


if __name__ == "__main__":
    main()
