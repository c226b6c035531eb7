"""The folders of the languages, and telling which language some notes are in."""

import json
import unicodedata

import pytest
import spacy

from spacy_negnap.formats.markup import read_markup
from spacy_negnap.lang import DEFAULT_LANGUAGE, languages, load_language
from spacy_negnap.lexicon import LABELS, default_lexicon
from spacy_negnap.lexicon.lexicon import default_entries
from spacy_negnap.text.contexts import find_contexts
from spacy_negnap.text.language_count import UNKNOWN, LanguageCount, LanguageGuesser
from spacy_negnap.text.sections import find_sections
from spacy_negnap.text.segments import find_segments
from spacy_negnap.training.written import read_styles

OTHERS = [code for code in languages() if code != DEFAULT_LANGUAGE]


def count_for(code):
    return LanguageCount(LanguageGuesser(code))


def examples(root, code):
    if code == DEFAULT_LANGUAGE:
        return list(read_markup(root / "assets/written/dictated-1.txt"))
    return list(read_markup(root / f"assets/languages/{code}/negation.txt"))


@pytest.mark.parametrize("code", OTHERS)
def test_a_language_has_cues_of_every_label(code):
    assert {entry.label for entry in default_entries(load_language(code))} >= set(LABELS)


@pytest.mark.parametrize("code", OTHERS)
def test_the_gate_lets_every_written_negation_through(root, code):
    for row in examples(root, code):
        negated = [(span["start"], span["end"]) for span in row["spans"] if span["negated"]]
        placed = find_contexts(row["text"], negated, default_lexicon(code))
        assert sum(len(found.mention_indices) for found in placed) == len(negated), row["id"]


@pytest.mark.parametrize("code", OTHERS)
def test_no_hard_case_is_a_training_example(root, code):
    held_out = {row["text"] for row in read_markup(root / f"assets/languages/{code}/held-out.txt")}
    assert held_out
    assert held_out.isdisjoint(row["text"] for row in examples(root, code))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "code, text, expected",
    [
        ("es", "Se descartó TEP, ITU a descartar", {"descartó": "PREN", "a descartar": "PSEUDO"}),
        ("es", "No se puede descartar", {"No se puede descartar": "PSEUDO"}),
        ("es", "NINGUN soplo", {"NINGUN": "PREN"}),
        ("fr", "Il n’a pas d’œdème", {"n’": "WEAK", "pas d’": "PREN"}),
        ("fr", "Elle ne tousse plus", {"ne": "WEAK", "plus": "PREN"}),
        ("it", "Nessun'alterazione né febbre", {"Nessun'": "PREN", "né": "PREN"}),
        ("de", "Tuberkulose, jetzt fieberfrei", {"fieberfrei": "SELF"}),
        ("pt", "Dor no pé\nFebre: não", {"não": "POSN"}),
        ("nl", "Niet uit te sluiten", {"Niet uit te sluiten": "PSEUDO"}),
    ],
)
def test_the_cue_component_follows_the_language(code, text, expected, form):
    nlp = spacy.blank(code)
    nlp.add_pipe("negation_cues")
    text = unicodedata.normalize(form, text)
    doc = nlp(text)
    cues = doc.spans["negation_cues"]
    found = [unicodedata.normalize("NFC", text[start:end]) for start, end in cues.attrs["offsets"]]
    assert dict(zip(found, (cue.label_ for cue in cues), strict=True)) == expected


@pytest.mark.parametrize(
    "code, text, first_sentence",
    [
        ("es", "Sin sd. febril. Tos.", "Sin sd. febril."),
        ("de", "Kein Z.n. Infarkt. Husten.", "Kein Z.n. Infarkt."),
        ("en", "No Dr. X. Y", "No Dr. X. Y"),
    ],
)
def test_an_abbreviation_ends_no_sentence(code, text, first_sentence):
    first = find_segments(text, code)[0]
    assert text[first.start : first.end].strip() == first_sentence


def test_a_header_is_no_answer_to_the_line_above():
    text = "Negative:\ninfluenza\nRSV\nPositive:\npertussis"
    headers = {text[found.start : found.end]: found.headers for found in find_segments(text)}
    assert headers["RSV"] == ((0, 9),)
    assert headers["pertussis"] == ((24, 33),)


@pytest.mark.parametrize("code", languages())
def test_notes_are_told_from_those_of_every_other_language(root, code):
    texts = [row["text"] for row in examples(root, code)]
    notes = [" ".join(texts[start::20]) for start in range(20)]
    for pipeline in languages():
        assert count_for(pipeline).other_language(notes) == (None if pipeline == code else code)
    assert [text for text in texts if count_for(code).other_language([text])] == []


def test_another_language_is_reported_once_and_only_if_most_notes_are_in_it(root):
    english = [json.loads(line)["text"] for line in (root / "assets/notes.jsonl").open()][:3]
    spanish = "No tiene fiebre ni dolor."
    count = count_for("en")
    assert count.other_language([*english, "", *[spanish] * 3]) is None
    assert [count.other_language([spanish]) for _ in range(2)] == ["es", None]
    assert count_for("en").other_language(["Пациент отрицает боль."]) == UNKNOWN
    assert count_for("en").other_language(["TNF-α, IFN-γ, β-hCG, γ-GT; de novo"]) is None


@pytest.mark.parametrize("code", OTHERS)
def test_a_held_out_note_is_told_from_english(root, code):
    notes = read_styles(root / f"assets/languages/{code}/notes.txt").held_out
    guess = LanguageGuesser("en")
    assert sum(guess(note["text"]) == code for note in notes) >= 0.98 * len(notes)


@pytest.mark.parametrize("place", range(3))
def test_a_passage_in_another_language_leaves_a_note_english(root, place):
    english = " ".join(row["text"] for row in examples(root, "en")[:16])
    parts = [english, english]
    parts.insert(place, " ".join(row["text"] for row in examples(root, "es")[:30]))
    assert LanguageGuesser("en")("\n".join(parts)) == "en"


@pytest.mark.parametrize(
    "code, heading, kind",
    [
        ("it", "A.P.R.:", "past_history"),
        ("es", "A.F.:", "family_history"),
        ("en", "P.M.H.:", "past_history"),
        ("en", "D.V.T.:", None),
    ],
)
def test_a_heading_may_have_stops_between_its_letters(code, heading, kind):
    sections = find_sections(f"{heading} asma", default_lexicon(code))
    assert next((section.kind for section in sections), None) == kind


def test_one_capital_after_dotted_letters_starts_no_sentence():
    assert len(find_segments("NIEGA H.T.A. Y DIABETES", "es")) == 1
