import json
from pathlib import Path

import pytest

from spacy_negnap.scoring.mentions import score_labels


def test_scores_of_the_negated_class():
    score = score_labels([1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0])
    assert (score.tp, score.fp, score.fn, score.tn) == (2, 1, 2, 1)
    assert (score.precision, score.recall, score.f1, score.accuracy) == (2 / 3, 0.5, 4 / 7, 0.5)
    assert score_labels([], []).f1 == 0
    with pytest.raises(ValueError):
        score_labels([True], [])


def test_scores_by_kind_and_the_mistakes(negnap):
    rows = [
        ("plain", "Denies fever.", True),
        ("plain", "Has no fever.", True),
        ("mislabelled", "Severe fever.", True),
        (None, "Severe fever.", False),
        (None, "Denies fever.", None),
    ]
    lines = [
        json.dumps(
            {"kind": kind, "text": text, "spans": [{"start": 7, "end": 12, "negated": gold}]}
        )
        for kind, text, gold in rows
    ]
    Path("gold.jsonl").write_text("\n".join(lines))
    table = negnap("evaluate gold.jsonl -o scores.json --mistakes wrong.jsonl").out.splitlines()
    assert table[1].split() == ["gold.jsonl", "4", "3", "1", "1.000", "0.667", "0.800"]
    scores = json.loads(Path("scores.json").read_text())
    assert scores == json.loads(negnap("evaluate gold.jsonl --json").out)
    by_kind = scores["gold.jsonl"]["by_kind"]
    assert {kind: score["f1"] for kind, score in by_kind.items()} == {"plain": 1, "mislabelled": 0}
    assert scores["gold.jsonl"]["unlabelled"] == 1
    assert json.loads(Path("wrong.jsonl").read_text())["id"] == "gold-3"


def test_a_public_split_by_name(negnap):
    Path("data/negex").mkdir(parents=True)
    Path("data/negex/Annotations-1-120.txt").write_text(
        "Report No.\tConcept\tSentence\tNegation\n"
        "60\tfever\tDenies FEVER.\tNegated\n61\trash\tHas a RASH.\tAffirmed\n"
    )
    scores = json.loads(negnap("evaluate negex:dev negex:test --json").out)
    assert [(s["mentions"], s["tp"], s["tn"]) for s in scores.values()] == [(1, 1, 0), (1, 0, 1)]


def test_unlabelled_gold_is_an_error_and_not_a_zero(negnap):
    assert "no labelled mentions" in negnap("evaluate notes.csv", 1).err
