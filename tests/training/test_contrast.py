import re
from collections import Counter
from random import Random

import pytest

from spacy_negnap.errors import InputError
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.recipes.mention_data.contrast import generate_pairs
from spacy_negnap.recipes.mention_data.contrast.noise import add_noise
from spacy_negnap.recipes.mention_data.contrast.rendering import render
from spacy_negnap.recipes.mention_data.contrast.templates import GRAMMAR, Expansion, read_rules
from spacy_negnap.recipes.mention_data.row_edits import text_of
from spacy_negnap.types import ATTRIBUTES


@pytest.fixture(scope="module")
def pairs():
    return list(generate_pairs(15_000, seed=0))


def labels(row):
    return [span["negated"] for span in row["spans"]]


def covered(row):
    """The words of each mention and each cue."""
    cues = [span["cue"] for span in row["spans"] if "cue" in span]
    return [text_of(row, span) for span in row["spans"] + cues]


def test_the_seed_decides_the_pairs():
    assert list(generate_pairs(50, seed=1)) == list(generate_pairs(50, seed=1))
    assert list(generate_pairs(50, seed=1)) != list(generate_pairs(50, seed=2))


def test_every_pair_changes_a_label(pairs):
    assert len(pairs) == 15_000
    for first, second in pairs:
        assert first["text"] != second["text"]
        assert len(labels(first)) == len(labels(second)), first["text"]
        assert labels(first) != labels(second), first["text"]


def test_rows_are_well_formed(pairs):
    for row in (row for pair in pairs for row in pair):
        assert not re.search(r"[@$‹›¦~\\{}«»]|%[a-zA-Z]", row["text"]), row["text"]
        assert all(text and text == text.strip() for text in covered(row)), row["text"]
        assert all(("cue" in span) == span["negated"] for span in row["spans"]), row["text"]


def test_rows_are_varied_short_and_balanced(pairs):
    rows = [row for pair in pairs for row in pair]
    kinds = Counter(row["kind"] for row in rows)
    assert len(kinds) == 33
    assert min(kinds.values()) > 0.01 * len(rows)
    assert len({row["text"] for row in rows}) > 0.95 * len(rows)
    assert sum(len(row["text"].split()) < 30 for row in rows) > 0.95 * len(rows)
    assert sum(len(set(labels(row))) == 2 for row in rows) > 0.45 * len(rows)
    every_label = [label for row in rows for label in labels(row)]
    assert 0.35 < sum(every_label) / len(every_label) < 0.55


def test_the_frames_for_five_attributes_teach_each_of_them():
    rows = [row for pair in generate_pairs(1500, seed=0, assertion=True) for row in pair]
    for row in rows:
        assert not re.search(r"[@$‹›¦~\\{}«»]", row["text"]), row["text"]
        assert all(text and text == text.strip() for text in covered(row)), row["text"]
        assert any("family" in span for span in row["spans"]), row["text"]
    for attribute in ATTRIBUTES:
        assert sum(bool(span.get(attribute)) for row in rows for span in row["spans"]) > 50


def test_surroundings_are_shared_and_never_marked():
    sentence = "Zzz {qq} «zz»."
    surrounded = 0
    for first, second in generate_pairs(500, seed=3, surroundings=[sentence]):
        assert first["text"].count(sentence) == second["text"].count(sentence)
        assert not any(re.search("Zzz|qq|[{}«»]", text) for text in covered(first))
        surrounded += sentence in first["text"]
    assert 100 < surrounded < 300


def test_a_template_gives_both_sides(tmp_path):
    path = tmp_path / "rules.txt"
    path.write_text("word = rash¦hives\nrow = [«no» ~]{?$word#1‹ or ›$word#2} %is seen", "utf-8")
    first, second = Expansion(read_rules(path), {}, Random(0)).rule("row")
    assert render(first, first=True) == "«no» {-rash} or {-hives} are seen"
    assert render(second, first=False) == "{+rash} or {+hives} are seen"


@pytest.mark.parametrize("line", ["b = [x|y", "b = x]", "b = [x~y~z]", "a = again", "stray"])
def test_a_bad_rule_names_its_line(tmp_path, line):
    path = tmp_path / "rules.txt"
    path.write_text(f"a = fine\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=r"rules\.txt, line 2"):
        read_rules(path)


def test_no_rule_hides_a_vocabulary():
    rules = read_rules(GRAMMAR / "phrases.txt", GRAMMAR / "layout.txt")
    assert not rules.keys() & read_rules(GRAMMAR / "vocabulary.txt").keys()


def test_noise_is_shared_and_spares_cues():
    markup = "Patient «denies» {-headache}, reports {+nausea}."
    texts = set()
    for seed in range(300):
        first, second = add_noise(markup, markup, Random(seed))
        assert first == second and "«denies»" in first
        texts.add(parse_markup(first)["text"])
    assert len(texts) > 20
