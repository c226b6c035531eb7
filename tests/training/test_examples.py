from copy import deepcopy

import pytest

from spacy_negnap import InputError
from spacy_negnap.formats.markup import parse_markup, read_markup
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.recipes.mention_data.augmenter import Augmenter
from spacy_negnap.recipes.mention_data.mention_terms import other_terms, term_groups
from spacy_negnap.recipes.mention_data.row_edits import replace_text, text_of
from spacy_negnap.training.calibration import calibrate
from spacy_negnap.training.repeats import OverlapIndex
from spacy_negnap.training.written import read_written


def test_markup_links_each_mention_to_its_cue():
    row = parse_markup("«No» {-rash}, {+acne}; {-gout>} «absent», {-«a»febrile}")
    assert row["text"] == "No rash, acne; gout absent, afebrile"
    cues = [text_of(row, span["cue"]) if "cue" in span else None for span in row["spans"]]
    assert cues == ["No", None, "absent", "a"]


def test_bad_markup_names_its_line(tmp_path):
    (tmp_path / "a.txt").write_text("k\tNo {-rash}\nk\tNo {-rash\n")
    with pytest.raises(InputError, match="a.txt, line 2: .*not closed"):
        list(read_markup(tmp_path / "a.txt"))


def test_a_tenth_of_the_written_examples_is_held_out(root):
    train, held_out = read_written(root / "assets/written")
    assert 0.08 < len(held_out) / (len(train) + len(held_out)) < 0.12
    assert not {row["text"] for row in train} & {row["text"] for row in held_out}


@pytest.mark.parametrize(
    "start, end, new, expected",
    [
        (0, 0, "Well. ", "Well. «No» {-rash}, {+acne}."),
        (3, 7, "sore thumb", "«No» {-sore thumb}, {+acne}."),
        (3, 3, "new ", "«No» new {-rash}, {+acne}."),
        (7, 7, " today", "«No» {-rash} today, {+acne}."),
    ],
)
def test_an_edit_keeps_spans_and_cues_on_their_words(start, end, new, expected):
    row = parse_markup("«No» {-rash}, {+acne}.")
    replace_text(row, start, end, new)
    assert row == parse_markup(expected)


def test_augmentation_keeps_labels_and_cues_on_their_words(root):
    rows = read_written(root / "assets/written").train[::5]
    augment = Augmenter(0, ["sore thumb"])

    def cue_words(row, span):
        return text_of(row, span["cue"]).casefold().split() if "cue" in span else None

    changed = 0
    for row in rows:
        new = augment(row, swap_terms=True, neighbour=rows[0])
        if new != row:
            changed += 1
        for old_span, span in zip(row["spans"], new["spans"], strict=False):
            assert span["negated"] == old_span["negated"]
            assert text_of(new, span).strip()
            assert cue_words(new, span) == cue_words(row, old_span)
    assert changed > len(rows) / 2


def test_a_mention_gives_way_only_to_a_term_of_its_own_type():
    row = parse_markup("Allergic to {P|latex} ({I|hives}), and has a {P|bad knee}.")
    augment = Augmenter(0, (), alike=term_groups(["hives", "wheeze", "latex"]))
    seen = set()
    for _ in range(40):
        new = augment.with_other_terms(row)
        seen.add(tuple(text_of(new, span) for span in new["spans"]))
    allergens, reactions, unknown = map(set, zip(*seen, strict=True))
    assert len(allergens) > 5 and allergens <= set(other_terms()["allergen"])
    assert reactions == {"hives", "wheeze"} and unknown == {"bad knee"}


def test_overlap_finds_repeats_and_near_repeats():
    index = OverlapIndex(
        ["Seen today. She denies any fever, chills, rash or night sweats at home."]
    )
    assert "SHE DENIES ANY FEVER, CHILLS, RASH OR NIGHT SWEATS AT HOME" in index
    assert "Well.\nHe denies any fever, chills, rash or night sweats at home." in index
    assert "She denies any fever." not in index


def test_calibration_softens_scores_that_are_too_sure(toy_rows):
    noisy = deepcopy(toy_rows)
    for row in noisy[::5]:
        for span in row["spans"]:
            span["negated"] = not span["negated"]
    classifier = load_classifier()
    before = classifier.network.temperature()
    assert calibrate(classifier, noisy) > before > calibrate(classifier, toy_rows)
