"""How time and memory grow with the size of a note and the length of a stream.

    python benchmarks/scaling.py

Each row of the table is measured in a process of its own, so that it has its own peak memory.
"""

import contextlib
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from spacy.language import Language
from systems import ASSERTION, ROOT, build, new_parser, peak_megabytes, table

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.recipes.mention_data.mention_terms import read_terms

# The large size of each shape of text: in characters, or in mentions for the list.
SIZES = {"note": 1_000_000, "line": 1_000_000, "list": 5000}
TITLES = {
    "note": "A note of 100 KB, then 1 MB, no sentence repeated",
    "line": "One line with no full stop, 100 KB, then 1 MB",
    "list": "One sentence with 500 mentions, then 5,000",
}
SHAPES = [*SIZES, "stream"]
NOTES_PER_BATCH = 1000


def make_pipeline(terms: list[str]) -> Language:
    nlp = build(ASSERTION)
    ruler = nlp.add_pipe("entity_ruler", first=True, config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])
    nlp.max_length = 2_000_000
    nlp("She is well. No fever.")  # Loads the model and the sentence splitter.
    return nlp


def make_text(shape: str, size: int, data: Path, terms: list[str]) -> str:
    rng = random.Random(size)
    if shape == "list":
        # A term that holds a cue would end the list, and the rest would cost no model call.
        lexicon = Lexicon()
        without_cues = [term for term in terms if not lexicon.find(term, 0, len(term))]
        return "Denies " + ", ".join(rng.choices(without_cues, k=size)) + "."
    notes = read_notes(data, "mtsamples", with_reserved=True)
    sentences = (sentence for note in notes for sentence in note["text"].split(". "))
    distinct = list(dict.fromkeys(sentences))
    text = ". ".join(rng.sample(distinct, len(distinct)))
    if shape == "line":
        text = text.replace(".", "")
    return text[:size]


def time_shape(nlp: Language, shape: str, data: Path, terms: list[str]) -> list[str]:
    """The table's row for a text of a tenth of the size, and then one of the whole size."""
    seconds = []
    for size in (SIZES[shape] // 10, SIZES[shape]):
        text = make_text(shape, size, data, terms)
        started = time.perf_counter()
        nlp(text)
        seconds.append(time.perf_counter() - started)
    small, large = seconds
    peak = f"{peak_megabytes():.0f}"
    return [TITLES[shape], f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}", peak]


def short_notes(terms: list[str]) -> Iterator[str]:
    """Each has a word that no other has, which spaCy adds to its vocabulary."""
    rng = random.Random(0)
    for number in count():
        yield f"Seen by Dr Q{number}x. Has {rng.choice(terms)}, no {rng.choice(terms)}."


def measure_stream(nlp: Language, length: int, terms: list[str]) -> list[str]:
    """The table's row for the memory that a stream of `length` notes takes."""
    notes = short_notes(terms)
    # spaCy 3.7 has no memory zones.
    memory_zone = getattr(nlp, "memory_zone", contextlib.nullcontext)
    peaks = []
    for _ in range(length // NOTES_PER_BATCH):
        with memory_zone():
            sum(len(doc.ents) for doc in nlp.pipe(islice(notes, NOTES_PER_BATCH)))
        peaks.append(peak_megabytes())
    tenth = peaks[len(peaks) // 10]
    last = peaks[-1]
    title = f"Peak memory after a tenth of {length:,} short notes, then all"
    return [title, f"{tenth:.0f} MB", f"{last:.0f} MB", f"{last / tenth:.2f}", f"{last:.0f}"]


def measure(shape: str, data: Path, stream_length: int) -> list[str]:
    terms = read_terms(ROOT / "assets")
    nlp = make_pipeline(terms)
    if shape == "stream":
        return measure_stream(nlp, stream_length, terms)
    return time_shape(nlp, shape, data, terms)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--stream", type=int, default=100_000, help="the notes in the stream")
    parser.add_argument("--only", choices=SHAPES, help="print one row, as JSON")
    args = parser.parse_args()
    if args.only:
        print(json.dumps(measure(args.only, args.data, args.stream)))
        return
    results = []
    for shape in SHAPES:
        printed = subprocess.check_output([sys.executable, *sys.argv, "--only", shape])
        results.append(json.loads(printed))
    print(table(["", "Small", "Large", "Ratio", "Peak MB"], results))


if __name__ == "__main__":
    main()
