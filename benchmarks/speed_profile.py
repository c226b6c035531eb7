"""Where the classifiers' time goes, on one core, and how much text their student passes on.

python benchmarks/speed_profile.py
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import spacy
from speed import sample_notes
from systems import ASSERTION, OURS, ROOT, new_parser, table

from spacy_negnap import set_threads
from spacy_negnap.ml.encoder.int8_runtime import Int8Encoder
from spacy_negnap.ml.mention.network import MentionNetwork
from spacy_negnap.pipeline import classifier
from spacy_negnap.recipes.mention_data.mention_terms import read_terms

STUDENT = "Student"
FULL = "Full encoder"
REST = "The rest"
STAGES = ("Contexts", "Features", STUDENT, FULL, "Heads", REST)
# The functions that are timed besides the encoders: the stage, the owner and the function's name.
# None of them calls another, so no time is counted twice.
TIMED_FUNCTIONS = (
    ("Contexts", classifier, "find_contexts"),
    ("Features", MentionNetwork, "to_pieces"),
    ("Features", MentionNetwork, "encode"),
    ("Heads", MentionNetwork, "apply_heads"),
)


class StageTimer:
    """Adds up the CPU `seconds` of each stage, and the `pieces` that each encoder reads."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self.pieces: dict[str, int] = defaultdict(int)

    @contextmanager
    def measuring(self, full_encoder: Int8Encoder) -> Iterator[None]:
        """Within a `with` block, put timed functions in the place of the package's own.

        full_encoder: The runtime of the full model. Any other is taken for the student's.
        """
        untimed_run = Int8Encoder._run

        def run_encoder(encoder: Int8Encoder, batches: list[Any]) -> Any:
            stage = FULL if encoder is full_encoder else STUDENT
            self.pieces[stage] += sum(batch.ids.size for batch in batches)
            return self._timed(stage, untimed_run)(encoder, batches)

        with ExitStack() as patches:
            patches.enter_context(patch.object(Int8Encoder, "_run", run_encoder))
            for stage, owner, name in TIMED_FUNCTIONS:
                timed = self._timed(stage, getattr(owner, name))
                patches.enter_context(patch.object(owner, name, timed))
            started = time.process_time()
            yield
            self.seconds[REST] = time.process_time() - started - sum(self.seconds.values())

    def _timed(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            self.seconds[stage] += time.process_time() - started
            return result

        return run


def profile(factory: str, texts: list[str], terms: list[str]) -> list[str]:
    """Run one component over some notes.

    factory: The component's factory.
    texts: The notes.
    terms: The terms that are marked as mentions beforehand, which is not timed.
    RETURNS: The table's cells: the seconds of each stage, and the share of text passed on.
    """
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])
    docs = list(nlp.pipe(texts))
    pipe = nlp.add_pipe(factory)
    # An encoder builds its runtime at its first call, which must not be timed.
    pipe.network.encoder.predict([])
    pipe.network.student.encoder.predict([])

    timer = StageTimer()
    with timer.measuring(pipe.network.encoder._int8):
        list(pipe.pipe(docs, batch_size=nlp.batch_size))
    seconds = [f"{timer.seconds[stage]:.2f}" for stage in STAGES]
    return [*seconds, f"{timer.pieces[FULL] / timer.pieces[STUDENT]:.2f}"]


def main() -> None:
    """Print a table with a row for each classifier."""
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the public corpora")
    parser.add_argument("--notes", type=int, default=300, help="how many notes are labelled")
    args = parser.parse_args()
    set_threads(1)
    texts = sample_notes(args.data, args.notes)
    terms = read_terms(ROOT / "assets")
    rows = [[factory, *profile(factory, texts, terms)] for factory in (OURS, ASSERTION)]
    print(table(["CPU seconds", *STAGES, "Text passed on"], rows))


if __name__ == "__main__":
    main()
