"""`assertion_classifier` beside medspaCy, and how far two readings of our training notes agree."""

import argparse
import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

from systems import ASSERTION, MEDSPACY, MEDSPACY_LOAD, MEDSPACY_SECTIONS, ROOT, ask, table

from spacy_negnap.datasets.corpora import read_context, read_openi
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.recipes.mention_data.note_labels import read_note_labels
from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.training.written import read_styles
from spacy_negnap.types import ATTRIBUTES, Row

SYSTEMS = (ASSERTION, MEDSPACY, MEDSPACY_LOAD, MEDSPACY_SECTIONS)
OTHER_WORDINGS, STYLES = "Other wordings of the faults", "Held-out notes, by style"
HEADER = ["Mentions", "All right", *(f"F1 {attribute}" for attribute in ATTRIBUTES)]
# Each word, with how Open-I's index terms for it begin.
OPENI_FINDINGS = {
    "effusion": "pleural effusion",
    "pneumothora": "pneumothorax",
    "consolidation": "consolidation",
}

Pairs = list[tuple[Row, Row]]


def all_right(pairs: Pairs) -> float:
    right = [all(gold[a] == said[a] for a in ATTRIBUTES if a in gold) for gold, said in pairs]
    return sum(right) / len(right)


def scores(pairs: Pairs) -> list[str]:
    cells = [f"{len(pairs):,}", f"{all_right(pairs):.3f}"]
    for name in ATTRIBUTES:
        gold, said = ([pair[i][name] for pair in pairs if name in pair[0]] for i in (0, 1))
        cells.append(f"{score_labels(gold, said).f1:.3f}" if any(gold) else "")
    return cells


def paired(system: str, rows: list[Row]) -> Pairs:
    gold = [{**span, "kind": row.get("kind")} for row in rows for span in row["spans"]]
    return list(zip(gold, chain(*ask(system, rows=rows)), strict=True))


def by_kind(pairs: Pairs) -> list[list[object]]:
    kinds: dict[str, Pairs] = defaultdict(list)
    for pair in pairs:
        kinds[pair[0]["kind"]].append(pair)
    return [[kind, len(group), f"{all_right(group):.2f}"] for kind, group in kinds.items()]


def openi_f1(system: str, reports: list[Row]) -> float:
    """A report has a finding if some mention of its word is not negated."""
    pattern = re.compile(rf"\b({'|'.join(OPENI_FINDINGS)})\w*", re.IGNORECASE)
    matches = [list(pattern.finditer(report["text"])) for report in reports]
    rows = [
        {"text": report["text"], "spans": [{"start": m.start(), "end": m.end()} for m in found]}
        for report, found in zip(reports, matches, strict=True)
    ]
    gold, said = [], []
    for report, found, labels in zip(reports, matches, ask(system, rows=rows), strict=True):
        stated = {
            m[1].lower() for m, label in zip(found, labels, strict=True) if not label["negated"]
        }
        problems = [problem.lower() for problem in report["problems"]]
        for word, term in OPENI_FINDINGS.items():
            gold.append(any(problem.startswith(term) for problem in problems))
            said.append(word in stated)
    return score_labels(gold, said).f1


def agreement() -> list[str]:
    first, second = (
        {(key, span["start"]): span for key, spans in labels.items() for span in spans}
        for name in ("notes", "second-reading")
        for labels in [read_note_labels(ROOT / f"assets/labels/{name}.tsv")]
    )
    return scores([(first[key], second[key]) for key in second if key in first])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder with the assertion-*.jsonl files")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--test", action="store_true", help="also score ConText test and Open-I")
    parser.add_argument("--ours", action="store_true", help="leave medspaCy out")
    args = parser.parse_args()
    systems = SYSTEMS[:1] if args.ours else SYSTEMS
    sets = {path.name: list(read_rows(path)) for path in sorted(args.cases.glob("assertion-*"))}
    sets["open/faults.jsonl"] = list(read_rows(args.cases / "open/faults.jsonl"))
    held_out = sorted((ROOT / "assets/held-out").glob("*.txt"))
    sets[OTHER_WORDINGS] = [row for path in held_out for row in read_markup(path)]
    sets[STYLES] = read_styles(ROOT / "assets/styles")[1]
    for split in ("dev", "test")[: 1 + args.test]:
        sets[f"ConText {split}"] = list(read_context(args.data, split))
    results = {(name, s): paired(s, rows) for name, rows in sets.items() for s in systems}
    print(table(["Set", "System", *HEADER], [[*key, *scores(p)] for key, p in results.items()]))

    for name in ("assertion-kinds.jsonl", OTHER_WORDINGS, STYLES):
        print(table([name, "Mentions", "All right"], by_kind(results[name, ASSERTION])))
    print(table(["", *HEADER], [["Second reading", *agreement()]]))
    if args.test:
        reports = list(read_openi(args.data))
        rows = [[system, f"{openi_f1(system, reports):.3f}"] for system in systems[:2]]
        print(table(["Open-I, by report", "F1"], rows))


if __name__ == "__main__":
    main()
