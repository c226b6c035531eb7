"""How time and memory grow with the size of a note and the length of a stream."""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import time
from itertools import count, islice
from pathlib import Path
from typing import Any

from systems import ASSERTION, ROOT, build, peak_megabytes, table

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.recipes.mention_data.mention_terms import read_terms

SIZES = {"note": 1_000_000, "line": 1_000_000, "list": 5000}
TITLES = {
    "note": "A note of 100 KB, then 1 MB, no sentence repeated",
    "line": "One line with no full stop, 100 KB, then 1 MB",
    "list": "One sentence with 500 mentions, then 5,000",
}


def pipeline(terms: list[str]) -> Any:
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
        plain = [term for term in terms if not lexicon.find(term, 0, len(term))]
        return "Denies " + ", ".join(rng.choices(plain, k=size)) + "."
    notes = read_notes(data, "mtsamples", with_reserved=True)
    sentences = list(dict.fromkeys(s for note in notes for s in note["text"].split(". ")))
    text = ". ".join(rng.sample(sentences, len(sentences)))
    return (text if shape == "note" else text.replace(".", ""))[:size]


def measure(shape: str, data: Path, stream: int) -> list[str]:
    terms = read_terms(ROOT / "assets")
    nlp = pipeline(terms)
    if shape == "stream":
        rng = random.Random(0)
        notes = (
            f"Seen by Dr Q{n}x. Has {rng.choice(terms)}, no {rng.choice(terms)}." for n in count()
        )
        peaks = []
        for _ in range(stream // 1000):
            with getattr(nlp, "memory_zone", contextlib.nullcontext)():
                sum(len(doc.ents) for doc in nlp.pipe(islice(notes, 1000)))
            peaks.append(peak_megabytes())
        tenth, last = peaks[len(peaks) // 10], peaks[-1]
        title = f"Peak memory after a tenth of {stream:,} short notes, then all"
        return [title, f"{tenth:.0f} MB", f"{last:.0f} MB", f"{last / tenth:.2f}", f"{last:.0f}"]
    seconds = []
    for size in (SIZES[shape] // 10, SIZES[shape]):
        text = make_text(shape, size, data, terms)
        started = time.perf_counter()
        nlp(text)
        seconds.append(time.perf_counter() - started)
    times = [f"{value:.2f} s" for value in seconds]
    return [TITLES[shape], *times, f"{seconds[1] / seconds[0]:.1f}", f"{peak_megabytes():.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--stream", type=int, default=100_000)
    parser.add_argument("--only", choices=[*SIZES, "stream"], help="print one row, as JSON")
    args = parser.parse_args()
    if args.only:
        print(json.dumps(measure(args.only, args.data, args.stream)))
        return
    # A process for each, so that each has its own peak.
    commands = ([sys.executable, *sys.argv, "--only", shape] for shape in [*SIZES, "stream"])
    rows = [json.loads(subprocess.check_output(command)) for command in commands]
    print(table(["", "Small", "Large", "Ratio", "Peak MB"], rows))


if __name__ == "__main__":
    main()
