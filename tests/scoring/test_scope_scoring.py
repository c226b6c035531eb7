import re

import pytest

from spacy_negnap.errors import NegnapError
from spacy_negnap.formats.starsem import read_starsem
from spacy_negnap.scoring.starsem import COUNTS, MEASURES, score_sentences

GOLD = "He:s1 is:s1 un:c1|fit:s1e1 , Dr.:s1"


@pytest.mark.parametrize(
    "system, expected",
    [
        (GOLD, {"full": (1, 0, 0), "scope_tokens": (4, 0, 0)}),
        ("He:s1 is:s1 un:c1|fit:s1e1 ,:s1 Dr:s1|.", {"full": (1, 0, 0)}),
        ("He is:s1 un:c1|fit:s1e1 , Dr.:s1", {"scope_match": (0, 0, 1), "event": (1, 0, 0)}),
        ("He:s1 is:s1e1 un:c1|fit:s1 , Dr.:s1", {"event": (0, 1, 1), "full": (0, 0, 1)}),
        ("He:s1 is:s1e1 un:c1|fit:s1e1 , Dr.:s1", {"event": (0, 0, 1)}),
        ("He:s1 is:s1 unfit:c1 , Dr.:s1", {"cue": (0, 0, 1), "scope_tokens": (3, 0, 1)}),
        ("He:s1 is:c1 unfit , Dr.", {"cue": (0, 1, 1), "scope_tokens": (0, 1, 4)}),
        (
            "He:s1 is:s1 un:c1|fit:s1 ,:c1 Dr.:s1",
            {"scope_match": (0, 0, 1), "scope_match_any_cue": (1, 0, 0)},
        ),
    ],
)
def test_counts(marked, system, expected):
    gold = marked(GOLD)
    gold.tags[-1] = "NNP"
    scores = score_sentences([gold], [marked(system)])
    for measure, counts in expected.items():
        score = scores[measure]
        assert (score["tp"], score["fp"], score["fn"]) == counts, measure


def test_a_partly_right_scope_costs_precision_only_in_the_b_row(marked):
    gold = [marked("not:c1 a:s1 b:s1")] * 2
    scores = score_sentences(gold, [gold[0], marked("not:c1 a:s1 b")], resamples=200)["scope_match"]
    assert (scores["f"], scores["f_b"]) == pytest.approx((2 / 3, 1 / 2))
    assert scores["f_interval"] == [0, 1]


def test_predictions_for_another_file_are_refused(story):
    with pytest.raises(NegnapError, match="8 sentences and the predictions have 7"):
        score_sentences(story, story[1:])
    with pytest.raises(NegnapError, match="Sentence 1 has other words"):
        score_sentences(story, story[::-1])


def test_counts_equal_the_official_scorers(shared):
    (gold,) = shared("data/cdsco").glob("*-dev-*")
    scores_file, system = sorted(shared("scorer").glob("dev-with-errors.*"))
    rows = [re.findall(r"[\d.]+", line) for line in scores_file.read_text().split("\n")[3:9]]
    scores = score_sentences(read_starsem(gold), read_starsem(system))
    for measure, row in zip(MEASURES, rows, strict=True):
        assert [scores[measure][count] for count in COUNTS] == [int(cell) for cell in row[:5]]
        assert 100 * scores[measure]["f"] == pytest.approx(float(row[-1]), abs=0.01)
