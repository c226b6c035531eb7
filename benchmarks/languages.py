"""The classifiers in other languages, beside the rules: on public corpora and on written notes."""

import argparse
import statistics
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from accuracy import score
from assertion import HEADER
from assertion import scores as attribute_scores
from spacy.util import filter_spans
from systems import ASSERTION, CLINLP, EDSNLP, NEGSPACY, OURS, ROOT, ask, build, label_rows, table

from spacy_negnap.datasets.corpora import (
    E3C_LANGUAGES,
    read_ct_ebm_sp,
    read_e3c,
    read_maccrobat,
    read_nubes,
)
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.training.written import read_styles
from spacy_negnap.types import Row

RIVALS = {"es": NEGSPACY, "fr": EDSNLP, "nl": CLINLP}
FOLDERS = sorted((ROOT / "assets/languages").iterdir())
NOT_THE_PATIENTS = ("negated", "uncertain", "hypothetical", "family")
MENTIONS_TO_1000_CHARACTERS = 8


def scores(name: str, language: str, rows: list[Row]) -> Iterator[list[object]]:
    labels = {OURS: label_rows(OURS, rows, language)}
    if rival := RIVALS.get(language):
        labels[rival] = ask(rival, rows=rows, language=language)
    for system, found in labels.items():
        result = score(rows, found)
        counts = f"{result.mentions:,} / {result.tp + result.fn}"
        yield [name, language, counts, system, *(f"{rate:.3f}" for rate in result[:4])]


def accuracy(data: Path) -> Iterator[list[object]]:
    for language in E3C_LANGUAGES:
        yield from scores("E3C events", language, list(read_e3c(data, language)))
        yield from scores("E3C findings", language, list(read_e3c(data, language, findings=True)))
    # Its other mentions are all under a cue of doubt, so only recall means anything.
    negated = [r | {"spans": [s for s in r["spans"] if s["negated"]]} for r in read_nubes(data)]
    yield from scores("NUBes, negated", "es", negated)
    disorders = [r | {"spans": [s for s in r["spans"] if s["label"] == "DISO"]} for r in negated]
    yield from scores("NUBes, negated disorders", "es", disorders)
    yield from scores("CT-EBM-SP disorders", "es", list(read_ct_ebm_sp(data)))
    for folder in FOLDERS:
        yield from scores("Hard cases", folder.name, list(read_markup(folder / "held-out.txt")))


def has_or_had(labels: Row) -> bool:
    return not any(labels.get(name) for name in NOT_THE_PATIENTS)


def assertion_scores(name: str, language: str, rows: list[Row]) -> Iterator[list[object]]:
    labels = {ASSERTION: label_rows(ASSERTION, rows, language)}
    if RIVALS.get(language) in (EDSNLP, CLINLP):
        labels[RIVALS[language]] = ask(RIVALS[language], rows=rows, language=language)
    gold = [span for row in rows for span in row["spans"]]
    for system, found in labels.items():
        pairs = list(zip(gold, chain(*found), strict=True))
        right = statistics.mean(has_or_had(truth) == has_or_had(said) for truth, said in pairs)
        yield [name, language, system, *attribute_scores(pairs), f"{right:.3f}"]


def assertion(data: Path) -> Iterator[list[object]]:
    for folder in FOLDERS:
        notes = read_styles(folder / "notes.txt")[1]
        yield from assertion_scores("Held-out notes", folder.name, notes)
    nubes = [
        r | {"spans": [s for s in r["spans"] if s["label"] == "DISO"]} for r in read_nubes(data)
    ]
    yield from assertion_scores("NUBes disorders", "es", nubes)
    yield from assertion_scores("CT-EBM-SP disorders", "es", list(read_ct_ebm_sp(data)))


def cpu_seconds(language: str, rows: list[Row]) -> float:
    """From text to labels for all but the first row, in a pipeline that remembers no others."""
    nlp = build(OURS, language)
    first, *rows = rows
    nlp.get_pipe(OURS).assess([(first["text"], [(s["start"], s["end"]) for s in first["spans"]])])
    started = time.process_time()
    docs = list(nlp.tokenizer.pipe(row["text"] for row in rows))
    for doc, row in zip(docs, rows, strict=True):
        # The corpora mark different things, so each gets as many mentions for its length.
        step = len(row["spans"]) * 1000 / MENTIONS_TO_1000_CHARACTERS / len(row["text"])
        chosen = {int(index / max(1, step)): span for index, span in enumerate(row["spans"])}
        spans = (doc.char_span(span["start"], span["end"], "X") for span in chosen.values())
        doc.ents = filter_spans(filter(None, spans))
    list(nlp.pipe(docs))
    return time.process_time() - started


def speed(data: Path, repeats: int) -> Iterator[list[object]]:
    """Case reports in each language: MACCROBAT's in English, and E3C's in the others."""
    reports = {"en": list(read_maccrobat(data, "test"))}
    reports |= {language: list(read_e3c(data, language)) for language in E3C_LANGUAGES}
    rates = {}
    for language, rows in reports.items():
        seconds = min(cpu_seconds(language, rows) for _ in range(repeats))
        rates[language] = sum(len(row["text"]) for row in rows[1:]) / seconds
        yield [language, f"{rates[language]:,.0f}", f"{rates['en'] / rates[language]:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--repeats", type=int, default=3, help="timed runs; the fastest counts")
    args = parser.parse_args()
    header = ["Data", "Language", "Mentions / negated", "System"]
    print(table([*header, "Precision", "Recall", "F1", "Accuracy"], list(accuracy(args.data))))
    header = ["Data", "Language", "System", *HEADER, "Has or had it, right"]
    print(table(header, list(assertion(args.data))))
    header = ["Language", "Characters a CPU second", "Time against English"]
    print(table(header, list(speed(args.data, args.repeats))))


if __name__ == "__main__":
    main()
