"""The bundled model's accuracy. Corpora are read from outside the repository."""

import json
import os
import textwrap
from collections import defaultdict
from pathlib import Path

import pytest

from spacy_negnap.adapt.examples import check_rows
from spacy_negnap.adapt.unlabelled.stage_choice import model_labeller, score_rows
from spacy_negnap.datasets.corpora import read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.rows import gold_labels
from spacy_negnap.lexicon.terms import TermMatcher
from spacy_negnap.pipeline.loader import load_classifier

CASES = Path(os.environ.get("NEGNAP_SHARED", Path(__file__).parents[3] / "shared")) / "cases"
# The lines of open/faults.jsonl that the bundled student gets wrong, and is sure of.
STILL_WRONG = {81}


@pytest.fixture(scope="module")
def label(bundled):
    return model_labeller(bundled.get_pipe("negation_classifier"))


@pytest.fixture(scope="module")
def assertions():
    """For some rows, each span's gold labels beside the same attributes as decided."""
    classifier = load_classifier(assertion=True)

    def pairs(rows):
        notes = [(row["text"], [(s["start"], s["end"]) for s in row["spans"]]) for row in rows]
        return [
            (gold_labels(span), {name: found.decisions[name].holds for name in gold_labels(span)})
            for row, note in zip(rows, classifier.decide(notes), strict=True)
            for span, found in zip(row["spans"], note, strict=True)
        ]

    return pairs


def users_cases():
    if not CASES.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason="the hard cases are absent"))]
    still_wrong = pytest.mark.xfail(strict=True, reason="a known fault of the bundled model")
    return [
        pytest.param(
            row,
            id=f"{name}-{number}-{row['kind']}",
            marks=[still_wrong] if name == "open/faults" and number in STILL_WRONG else [],
        )
        for name in ("reported", "notes", "faults", "assertion-reported", "open/faults")
        for number, row in enumerate(
            map(json.loads, (CASES / f"{name}.jsonl").read_text("utf8").splitlines()), 1
        )
    ]


@pytest.mark.parametrize("row", users_cases())
def test_reported_fault_or_note(assertions, row):
    gold, decided = zip(*assertions([row]), strict=True)
    assert decided == gold


@pytest.mark.parametrize("name, least", [("assertion-notes", 0.96), ("assertion-kinds", 0.94)])
def test_all_five_attributes(assertions, shared, name, least):
    pairs = assertions(list(read_rows(shared(f"cases/{name}.jsonl"))))
    assert sum(gold == decided for gold, decided in pairs) >= least * len(pairs)


def test_kinds(label, shared):
    rows = list(read_rows(shared("cases/kinds.jsonl")))
    assert score_rows(label, rows).f1 >= 0.92
    by_kind = defaultdict(list)
    for row in rows:
        by_kind[row["kind"]].append(row)
    assert [kind for kind, rows in by_kind.items() if score_rows(label, rows).accuracy < 0.7] == []


def test_negex_dev(label, shared):
    assert score_rows(label, list(read_negex(shared("data"), "dev"))).f1 >= 0.96


def test_held_out_written_examples(label):
    assert score_rows(label, check_rows()).f1 >= 0.9


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n".join(
            textwrap.fill(line, 50, break_on_hyphens=False) for line in text.split("\n")
        ),
    ],
    ids=["capitals", "windows", "wrapped"],
)
def test_labels_do_not_depend_on_how_a_note_is_stored(label, root, change):
    terms = TermMatcher.from_file(root / "assets/terms.txt")
    same = []
    for row in read_rows(root / "assets/notes.jsonl"):
        before, after = label(
            [{"text": t, "spans": terms(t)} for t in (row["text"], change(row["text"]))]
        )
        if len(before) == len(after):
            same += [a == b for a, b in zip(before, after, strict=True)]
    assert len(same) > 500 and sum(same) >= 0.98 * len(same)
