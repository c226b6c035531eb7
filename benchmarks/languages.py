"""The classifiers' accuracy in other languages, beside rule-based tools, and their speed.

    make .venv-negspacy/.ready .venv-edsnlp/.ready .venv-clinlp/.ready
    python benchmarks/languages.py

It scores the public corpora E3C, NUBes and CT-EBM-SP, and each language's held-out examples.
"""

import statistics
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from accuracy import score_negation
from assertion import SCORE_HEADER, score_cells
from spacy.util import filter_spans
from systems import (
    ASSERTION,
    CLINLP,
    EDSNLP,
    NEGSPACY,
    OURS,
    ROOT,
    ask,
    build,
    label_rows,
    new_parser,
    table,
)

from spacy_negnap.datasets.corpora import (
    E3C_LANGUAGES,
    read_ct_ebm_sp,
    read_e3c,
    read_maccrobat,
    read_nubes,
)
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.formats.rows import ranges_of
from spacy_negnap.training.written import read_styles
from spacy_negnap.types import Row

NEGATION_RIVALS = {"es": NEGSPACY, "fr": EDSNLP, "nl": CLINLP}
ASSERTION_RIVALS = {"fr": EDSNLP, "nl": CLINLP}
LANGUAGE_FOLDERS = sorted((ROOT / "assets/languages").iterdir())
NOT_THE_PATIENTS = ("negated", "uncertain", "hypothetical", "family")
MENTIONS_PER_1000_CHARACTERS = 8

#: Gives the rows of a printed table.
TableRows = Iterator[list[object]]


def only_spans_with(rows: list[Row], field: str, value: object) -> list[Row]:
    """The same rows, with only the spans whose `field` has this value."""
    return [
        row | {"spans": [span for span in row["spans"] if span[field] == value]} for row in rows
    ]


def negation_scores(name: str, language: str, rows: list[Row]) -> TableRows:
    labels = {OURS: label_rows(OURS, rows, language)}
    if rival := NEGATION_RIVALS.get(language):
        labels[rival] = ask(rival, rows=rows, language=language)
    for system, predicted in labels.items():
        score = score_negation(rows, predicted)
        counts = f"{score.mentions:,} / {score.tp + score.fn}"
        rates = (score.precision, score.recall, score.f1, score.accuracy)
        yield [name, language, counts, system, *(f"{rate:.3f}" for rate in rates)]


def negation_results(data: Path) -> TableRows:
    for language in E3C_LANGUAGES:
        events = list(read_e3c(data, language))
        yield from negation_scores("E3C events", language, events)
        findings = list(read_e3c(data, language, findings=True))
        yield from negation_scores("E3C findings", language, findings)
    # The other mentions of NUBes are all under a cue of doubt, so only recall means anything.
    negated = only_spans_with(list(read_nubes(data)), "negated", True)
    yield from negation_scores("NUBes, negated", "es", negated)
    disorders = only_spans_with(negated, "label", "DISO")
    yield from negation_scores("NUBes, negated disorders", "es", disorders)
    yield from negation_scores("CT-EBM-SP disorders", "es", list(read_ct_ebm_sp(data)))
    for folder in LANGUAGE_FOLDERS:
        cases = list(read_markup(folder / "held-out.txt"))
        yield from negation_scores("Hard cases", folder.name, cases)


def has_or_had(labels: Row) -> bool:
    return not any(labels.get(name) for name in NOT_THE_PATIENTS)


def assertion_scores(name: str, language: str, rows: list[Row]) -> TableRows:
    labels = {ASSERTION: label_rows(ASSERTION, rows, language)}
    if rival := ASSERTION_RIVALS.get(language):
        labels[rival] = ask(rival, rows=rows, language=language)
    spans = [span for row in rows for span in row["spans"]]
    for system, labels_by_row in labels.items():
        pairs = list(zip(spans, chain(*labels_by_row), strict=True))
        is_right = [has_or_had(gold) == has_or_had(predicted) for gold, predicted in pairs]
        yield [name, language, system, *score_cells(pairs), f"{statistics.mean(is_right):.3f}"]


def assertion_results(data: Path) -> TableRows:
    for folder in LANGUAGE_FOLDERS:
        held_out = read_styles(folder / "notes.txt").held_out
        yield from assertion_scores("Held-out notes", folder.name, held_out)
    disorders = only_spans_with(list(read_nubes(data)), "label", "DISO")
    yield from assertion_scores("NUBes disorders", "es", disorders)
    yield from assertion_scores("CT-EBM-SP disorders", "es", list(read_ct_ebm_sp(data)))


def thinned_spans(row: Row) -> list[Row]:
    """The corpora mark different things, so each is cut to as many mentions for its length."""
    step = len(row["spans"]) * 1000 / MENTIONS_PER_1000_CHARACTERS / len(row["text"])
    last_of_each_step = {int(index / max(1, step)): span for index, span in enumerate(row["spans"])}
    return list(last_of_each_step.values())


def cpu_seconds(language: str, warm_up: Row, rows: list[Row]) -> float:
    """From text to labels, in a new pipeline, which remembers no sentence of an earlier run."""
    nlp = build(OURS, language)
    nlp.get_pipe(OURS).assess([(warm_up["text"], ranges_of(warm_up))])
    started = time.process_time()
    docs = list(nlp.tokenizer.pipe(row["text"] for row in rows))
    for doc, row in zip(docs, rows, strict=True):
        entities = [doc.char_span(span["start"], span["end"], "X") for span in thinned_spans(row)]
        doc.ents = filter_spans(entity for entity in entities if entity)
    list(nlp.pipe(docs))
    return time.process_time() - started


def speed_results(data: Path, repeats: int) -> TableRows:
    """On case reports: MACCROBAT's in English, and E3C's in the other languages."""
    reports = {"en": list(read_maccrobat(data, "test"))}
    for language in E3C_LANGUAGES:
        reports[language] = list(read_e3c(data, language))
    rates = {}
    for language, (warm_up, *rows) in reports.items():
        seconds = min(cpu_seconds(language, warm_up, rows) for _ in range(repeats))
        rates[language] = sum(len(row["text"]) for row in rows) / seconds
        yield [language, f"{rates[language]:,.0f}", f"{rates['en'] / rates[language]:.2f}"]


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--repeats", type=int, default=3, help="timed runs; the fastest counts")
    args = parser.parse_args()
    header = ["Data", "Language", "Mentions / negated", "System"]
    header += ["Precision", "Recall", "F1", "Accuracy"]
    print(table(header, list(negation_results(args.data))))
    header = ["Data", "Language", "System", *SCORE_HEADER, "Has or had it, right"]
    print(table(header, list(assertion_results(args.data))))
    header = ["Language", "Characters a CPU second", "Time against English"]
    print(table(header, list(speed_results(args.data, args.repeats))))


if __name__ == "__main__":
    main()
