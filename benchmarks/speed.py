"""Text in to labels out, for us and the keyword rules, on the same notes and terms."""

import argparse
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
    table,
)

from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.recipes.mention_data.mention_terms import read_terms

# Each system, with the rule tool that it is compared with.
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
TRANSFORMER_SHARE = 20


@cache
def token_count(texts: tuple[str, ...]) -> int:
    return sum(map(len, spacy.blank("en").pipe(texts)))


def timed(system: str, texts: list[str], terms: list[str], cores: int) -> dict[str, float]:
    texts = texts[::TRANSFORMER_SHARE] if system == TRANSFORMER else texts
    run = ask(system, texts=texts, terms=terms, cores=cores)
    return run | {"speed": token_count(tuple(texts[WARM_UP_NOTES:])) / run["seconds"]}


def sample_notes(data: Path, count: int) -> list[str]:
    notes = [note["text"] for note in read_notes(data, "mtsamples", with_reserved=True)]
    return random.Random(0).sample(notes, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--notes", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    texts, terms = sample_notes(args.data, args.notes), read_terms(ROOT / "assets")
    tokens = token_count(tuple(texts))
    print(f"{len(texts)} notes, {tokens:,} tokens, median of {args.repeats} runs\n")
    for cores in (1, 2):
        runs = [{s: timed(s, texts, terms, cores) for s in PEERS} for _ in range(args.repeats)]
        medians = {
            system: {key: median(run[system][key] for run in runs) for key in runs[0][system]}
            for system in PEERS
        }
        rows = [
            [
                system,
                f"{run['speed']:,.0f}",
                f"{run['speed'] / medians[PEERS[system]]['speed']:.2f} of {PEERS[system]}",
                f"{run['cpu_seconds']:.1f}",
                f"{run['peak_mb']:.0f}",
                f"{run['first_result']:.2f} s",
            ]
            for system, run in medians.items()
        ]
        header = ["Tokens a second", "Ratio", "CPU seconds", "Peak MB", "First result"]
        print(table([f"Cores: {cores}", *header], rows))


if __name__ == "__main__":
    main()
