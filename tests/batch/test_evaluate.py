import json
from pathlib import Path

import pytest

from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.types import ATTRIBUTES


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


def test_each_labelled_attribute_and_the_share_with_all_right(negnap):
    rows = [
        ("Her mother has fever.", {"negated": False, "family": True}),
        ("The patient denies fever.", {"negated": True, "family": True}),
        ("She has a high fever.", {"uncertain": False}),
        ("She has a high fever.", {}),
    ]
    lines = []
    for text, labels in rows:
        fever = {"start": len(text) - 6, "end": len(text) - 1, **labels}
        lines.append(json.dumps({"kind": "k", "text": text, "spans": [fever]}))
    Path("gold.jsonl").write_text("\n".join(lines))
    table = negnap("evaluate gold.jsonl -o scores.json --mistakes wrong.jsonl").out.splitlines()
    assert table[1].split() == ["gold.jsonl", "3", "1", "0.667"]
    assert table[4].split() == ["family", "2", "2", "1", "1.000", "0.500", "0.667"]
    scores = json.loads(Path("scores.json").read_text())["gold.jsonl"]
    assert list(scores["attributes"]) == ["negated", "uncertain", "family"]
    assert (scores["f1"], scores["unlabelled"]) == (1, 1)
    assert scores["by_kind"]["k"]["all_right"] == 2 / 3
    (wrong,) = json.loads(Path("wrong.jsonl").read_text())["spans"]
    assert (wrong["gold"], wrong["family_gold"], wrong["family"]) == (True, True, False)


def test_the_context_kit_by_name(negnap):
    for name, lines in {
        "negex/Annotations-1-120.txt": "Report No.\tConcept\tSentence\tNegation\n"
        "1\tasthma\tHistory of ASTHMA.\tAffirmed\n",
        "context/rsAnnotations-1-120-random.txt": "line\tCondition\tsentence\tn\tt\te\n"
        "1\tasthma\tHistory of ASTHMA.\tAffirmed\tHistorical\tPatient\n",
    }.items():
        Path("data", name).parent.mkdir(parents=True)
        Path("data", name).write_text(lines)
    scores = json.loads(negnap("evaluate context:dev --json").out)["context:dev"]
    assert (scores["all_right"], scores["attributes"]["historical"]["tp"]) == (1, 1)


def save(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def scores_of(negnap, arguments):
    (scores,) = json.loads(negnap(f"evaluate {arguments} --json").out).values()
    return scores


@pytest.mark.parametrize("folder", ["review-1", "review-2"])
def test_a_stored_sample_gives_its_figures(negnap, root, folder):
    scores = scores_of(negnap, root / "tests/stored" / folder / "sample.jsonl")
    assert (scores["tp"], scores["fn"], scores["present"]["fp"]) == (1, 1, 1)


def test_a_sample_is_scored_as_it_was_shown_until_a_model_is_asked_for(negnap):
    span = {"start": 7, "end": 12, "negated": True, "predicted": {"negated": False, "score": 0.3}}
    review = {"model": "site", "sample": {"size": 1}}
    save("sample.jsonl", [{"text": "Denies fever.", "spans": [span], "review": review}])
    printed = negnap("evaluate sample.jsonl --mistakes wrong.jsonl").out
    assert "as the page showed it, from the model site" in printed
    (wrong,) = json.loads(Path("wrong.jsonl").read_text())["spans"]
    assert wrong == {"start": 7, "end": 12, "negated": False, "score": 0.3, "gold": True}
    for option in ("--relabel", "--model bundled"):
        assert scores_of(negnap, f"sample.jsonl {option}")["tp"] == 1


def test_another_sense_is_not_present_even_for_a_model_that_lacks_it(negnap):
    span = {"start": 10, "end": 20, **dict.fromkeys(ATTRIBUTES, False), "other_sense": True}
    save("gold.jsonl", [{"text": "He has ST depression.", "spans": [span]}])
    lines = negnap("evaluate gold.jsonl").out.splitlines()
    assert lines[-2].split() == ["present", "1", "0", "1", "0.000", "-", "-"]
    assert "without other_sense" in lines[-1]


class TestCells:
    @pytest.fixture
    def record(self, root):
        return json.loads((root / "tests/stored/review-2/sample-cells.jsonl").read_text())

    def test_of_two_decisions_on_a_cell_the_later_saved_counts(self, negnap, record):
        later = record | {"answer": True, "review": record["review"] | {"saved": "2099-01-01"}}
        lines = [json.dumps(row, sort_keys=True) for row in (later, record)]
        Path("joined.jsonl").write_text("\r\n".join(lines), "utf-16", newline="")
        figures = scores_of(negnap, "joined.jsonl")["conditions"]["RASH"]
        assert (figures["checked"], figures["precision"]) == (1, 1)
        assert figures["interval"] == pytest.approx([0.2065, 1], abs=1e-4)

    @pytest.mark.parametrize(
        ("change", "option", "problem"),
        [
            ({"answer": "yes"}, "", "line 2: this is not a decision on a cell"),
            ({"question": "has_now"}, "", "mixes cells made with --latest"),
            ({"predicted": False}, "", "none of its cells puts anyone in a cohort"),
            ({}, "--threshold 0.9", "no model can be run on it"),
        ],
    )
    def test_what_cannot_be_counted_is_refused(self, negnap, record, change, option, problem):
        save("cells.jsonl", [record, record | change])
        assert problem in negnap(f"evaluate cells.jsonl {option}", 1).err
