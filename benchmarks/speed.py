"""Speed and memory from text to labels, beside negspacy and medspaCy, on one core and on two.

    make .venv-negspacy/.ready .venv-medspacy/.ready .venv-inference/.ready
    python benchmarks/speed.py --notes 300 --repeats 3

Every system gets the same MTSamples notes and the same terms. Run it on an idle machine.
"""

import random
from functools import cache
from pathlib import Path
from statistics import median

import spacy
from systems import (
    ASSERTION,
    COMMAND,
    MEDSPACY,
    NEGSPACY,
    OURS,
    ROOT,
    SCOPE,
    TOKENIZER,
    TRANSFORMER,
    WARM_UP_NOTES,
    ask,
    new_parser,
    table,
)

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.recipes.mention_data.mention_terms import read_terms

# Each system, with the rule-based tool that it is compared with.
PEERS = {
    TOKENIZER: NEGSPACY,
    NEGSPACY: NEGSPACY,
    OURS: NEGSPACY,
    COMMAND: NEGSPACY,
    MEDSPACY: MEDSPACY,
    ASSERTION: MEDSPACY,
    SCOPE: MEDSPACY,
    TRANSFORMER: NEGSPACY,
}
# The transformer would take minutes on all the notes, so it gets one in this many.
TRANSFORMER_STRIDE = 20
HEADER = ["Tokens a second", "Ratio", "CPU seconds", "Peak MB", "First result"]

#: The figures of `systems.time_texts`, and `speed` in tokens a second.
Timing = dict[str, float]


def sample_notes(data: Path, count: int) -> list[str]:
    """The same random MTSamples notes on every run."""
    notes = [note["text"] for note in read_notes(data, "mtsamples", with_reserved=True)]
    return random.Random(0).sample(notes, count)


@cache
def token_count(texts: tuple[str, ...]) -> int:
    return sum(map(len, spacy.blank("en").pipe(texts)))


def time_system(system: str, texts: list[str], terms: list[str], cores: int) -> Timing:
    if system == TRANSFORMER:
        texts = texts[::TRANSFORMER_STRIDE]
    timing = ask(system, texts=texts, terms=terms, cores=cores)
    timing["speed"] = token_count(tuple(texts[WARM_UP_NOTES:])) / timing["seconds"]
    return timing


def median_timing(timings: list[Timing]) -> Timing:
    return {figure: median(timing[figure] for timing in timings) for figure in timings[0]}


def time_all(texts: list[str], terms: list[str], cores: int, repeats: int) -> dict[str, Timing]:
    """The systems take turns, so that a slow spell of the machine falls on all of them."""
    timings: dict[str, list[Timing]] = {system: [] for system in PEERS}
    for _ in range(repeats):
        for system in PEERS:
            timings[system].append(time_system(system, texts, terms, cores))
    return {system: median_timing(timings[system]) for system in PEERS}


def table_row(system: str, timings: dict[str, Timing]) -> list[str]:
    timing = timings[system]
    peer = PEERS[system]
    return [
        system,
        f"{timing['speed']:,.0f}",
        f"{timing['speed'] / timings[peer]['speed']:.2f} of {peer}",
        f"{timing['cpu_seconds']:.1f}",
        f"{timing['peak_mb']:.0f}",
        f"{timing['first_result']:.2f} s",
    ]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--notes", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs; the median counts")
    args = parser.parse_args()
    texts = sample_notes(args.data, args.notes)
    terms = read_terms(ROOT / "assets")
    tokens = token_count(tuple(texts))
    print(f"{len(texts)} notes, {tokens:,} tokens, median of {args.repeats} runs\n")
    for cores in (1, 2):
        timings = time_all(texts, terms, cores, args.repeats)
        results = [table_row(system, timings) for system in PEERS]
        print(table([f"Cores: {cores}", *HEADER], results))


if __name__ == "__main__":
    main()
