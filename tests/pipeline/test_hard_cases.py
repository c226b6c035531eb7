"""The bundled model's accuracy on assets/cases. A test that needs a corpus skips without it."""

import textwrap
from collections import defaultdict
from pathlib import Path

import pytest
import srsly

from spacy_negnap.adapt.examples import check_set
from spacy_negnap.datasets.corpora import read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.rows import gold_labels, ranges_of
from spacy_negnap.lexicon.terms import TermMatcher
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.negation_labellers import model_labeller, score_rows

CASES = Path(__file__).parents[2] / "assets/cases"
# Each row of these files is a test.
MUST_BE_RIGHT = ("reported", "notes", "faults", "assertion-reported", "assertion-faults")
# The file and line of each row that the bundled model gets wrong.
STILL_WRONG = {("faults", 19), ("assertion-faults", 81)}


@pytest.fixture(scope="module")
def label(bundled):
    return model_labeller(bundled.get_pipe("negation_classifier"))


@pytest.fixture(scope="module")
def classifier():
    return load_classifier(assertion=True)


def gold_and_decided(classifier, rows):
    """Each span's gold labels, beside the classifier's labels for the same attributes."""
    results = classifier.decide([(row["text"], ranges_of(row)) for row in rows])
    pairs = []
    for row, assertions in zip(rows, results, strict=True):
        for span, assertion in zip(row["spans"], assertions, strict=True):
            gold = gold_labels(span)
            decided = {name: assertion.decisions[name].holds for name in gold}
            pairs.append((gold, decided))
    return pairs


def share_equal(pairs):
    equal = [first for first, second in pairs if first == second]
    return len(equal) / len(pairs)


def rows_that_must_be_right():
    known_fault = pytest.mark.xfail(strict=True, reason="a known fault of the bundled model")
    parameters = []
    for name in MUST_BE_RIGHT:
        for line, row in enumerate(srsly.read_jsonl(CASES / f"{name}.jsonl"), 1):
            marks = [known_fault] if (name, line) in STILL_WRONG else []
            parameters.append(pytest.param(row, id=f"{name}-{line}-{row['kind']}", marks=marks))
    return parameters


@pytest.mark.parametrize("row", rows_that_must_be_right())
def test_reported_fault_or_note(classifier, row):
    gold, decided = zip(*gold_and_decided(classifier, [row]), strict=True)
    assert decided == gold


def test_all_five_attributes_of_written_kinds(classifier):
    pairs = gold_and_decided(classifier, list(read_rows(CASES / "assertion-kinds.jsonl")))
    assert len(pairs) == 400
    assert share_equal(pairs) >= 0.94


def test_all_five_attributes_of_real_notes(classifier, shared, python, root, tmp_path):
    for corpus in ("mtsamples", "aci-bench", "openi"):
        shared(f"data/{corpus}")  # Skips the test if the corpus is absent.
    notes = tmp_path / "notes.jsonl"
    python(root / "benchmarks/hard_cases.py", "--data", shared("data"), "--output", notes)
    pairs = gold_and_decided(classifier, list(read_rows(notes)))
    assert len(pairs) == 984
    assert share_equal(pairs) >= 0.96


def test_negation_of_written_kinds(label):
    rows = list(read_rows(CASES / "kinds.jsonl"))
    assert score_rows(label, rows).f1 >= 0.92
    by_kind = defaultdict(list)
    for row in rows:
        by_kind[row["kind"]].append(row)
    weak = [kind for kind, group in by_kind.items() if score_rows(label, group).accuracy < 0.7]
    assert weak == []


def test_negex_dev(label, shared):
    data = shared("data/negex").parent
    assert score_rows(label, list(read_negex(data, "dev"))).f1 >= 0.96


def test_held_out_written_examples(label):
    assert score_rows(label, check_set()).f1 >= 0.9


def with_windows_line_ends(text):
    return text.replace("\n", "\r\n")


def wrapped(text):
    return "\n".join(textwrap.fill(line, 50, break_on_hyphens=False) for line in text.split("\n"))


@pytest.mark.parametrize(
    "change", [str.upper, with_windows_line_ends, wrapped], ids=["capitals", "windows", "wrapped"]
)
def test_labels_do_not_depend_on_how_a_note_is_stored(label, root, change):
    find_terms = TermMatcher.from_file(root / "assets/terms.txt")
    pairs = []
    for row in read_rows(root / "assets/notes.jsonl"):
        texts = [row["text"], change(row["text"])]
        before, after = label([{"text": text, "spans": find_terms(text)} for text in texts])
        # Where the change alters which terms are found, the labels cannot be paired.
        if len(before) == len(after):
            pairs += zip(before, after, strict=True)
    assert len(pairs) > 500
    assert share_equal(pairs) >= 0.98
