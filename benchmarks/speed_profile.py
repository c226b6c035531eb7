"""Where the classifiers' time goes, on one core, and how much text their student passes on."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import spacy
from speed import sample_notes
from systems import ASSERTION, OURS, ROOT, table

from spacy_negnap import set_threads
from spacy_negnap.ml.encoder.int8_runtime import Int8Encoder
from spacy_negnap.ml.mention.network import MentionNetwork
from spacy_negnap.pipeline import classifier
from spacy_negnap.recipes.mention_data.mention_terms import read_terms

STUDENT, FULL = "Student", "Full encoder"
# Each stage, with the functions that it is made of. None of them calls another.
STAGES = {
    "Contexts": [(classifier, "find_contexts")],
    "Features": [(MentionNetwork, "to_pieces"), (MentionNetwork, "encode")],
    "Heads": [(MentionNetwork, "apply_heads")],
}


def profile(factory: str, texts: list[str], terms: list[str]) -> dict[str, str]:
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])
    docs = list(nlp.pipe(texts))
    pipe = nlp.add_pipe(factory)
    seconds, pieces = Counter[str](), Counter[str]()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            seconds[stage] += time.process_time() - started
            return result

        return run

    def run_encoder(encoder: Int8Encoder, batches: list[Any]) -> Any:
        stage = FULL if encoder is pipe.network.encoder._int8 else STUDENT
        pieces[stage] += sum(batch.ids.size for batch in batches)
        return timed(stage, plain_run)(encoder, batches)

    for network in (pipe.network, pipe.network.student):
        network.encoder.predict([])  # This builds its runtime.
    plain_run = Int8Encoder._run
    with ExitStack() as patches:
        patches.enter_context(patch.object(Int8Encoder, "_run", run_encoder))
        for stage, functions in STAGES.items():
            for owner, name in functions:
                patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        started = time.process_time()
        list(pipe.pipe(docs, batch_size=nlp.batch_size))
        seconds["The rest"] = time.process_time() - started - sum(seconds.values())
    order = ("Contexts", "Features", STUDENT, FULL, "Heads", "The rest")
    cells = {stage: f"{seconds[stage]:.2f}" for stage in order}
    return cells | {"Text passed on": f"{pieces[FULL] / pieces[STUDENT]:.2f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--notes", type=int, default=300)
    args = parser.parse_args()
    set_threads(1)
    texts, terms = sample_notes(args.data, args.notes), read_terms(ROOT / "assets")
    rows = {factory: profile(factory, texts, terms) for factory in (OURS, ASSERTION)}
    header = ["CPU seconds", *rows[OURS]]
    print(table(header, [[factory, *cells.values()] for factory, cells in rows.items()]))


if __name__ == "__main__":
    main()
