import re

import pytest
import srsly

from spacy_negnap.errors import NegnapError
from spacy_negnap.lexicon import default_lexicon
from spacy_negnap.text.endings import has_ended
from spacy_negnap.text.term_finder import TermFinder

TERMS = [
    *"PE, pulmonary embolism, MS, multiple sclerosis, DM, diabetes mellitus, ALL".split(", "),
    *"PD, Parkinson's disease, CA, MD, PEG, percutaneous endoscopic gastrostomy".split(", "),
    *"cancer, ECG, FH, CVA, cerebrovascular accident, RA, rheumatoid arthritis".split(", "),
]


def check(marked, terms, language="en"):
    text = re.sub(r"[\[\]]", "", marked)
    for span in reversed(TermFinder(terms, default_lexicon(language))(text)):
        start, end = span["start"], span["end"]
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    assert text == marked


def test_the_reported_cases(root):
    for row in srsly.read_jsonl(root / "assets/cases/terms.jsonl"):
        found = TermFinder(row["terms"], default_lexicon(row["lang"]))(row["text"])
        assert [{"start": s["start"], "end": s["end"]} for s in found] == row["spans"], row["text"]


@pytest.mark.parametrize(
    "text",
    [
        "HPI: cough.\nPE: lungs clear. No sign of [PE].",
        "Cough.\nPE:\nLooks thin.",
        "Cough.\n\nPE\nGen: thin",
        "Cough.\nPE - alert, thin",
        "pe: nad",
        "EXAM:, BP 110/70, 36.8C,MS: Sleepy.,CN: intact",
        "Afebrile MS: A&O x3",
        "ROS:\nGI: no pain\nMS: aches since May",
        "ALL: penicillin\nFH: none known",
        "PE findings: thin. PE revealed a rash.",
        "[DM]: diet controlled",
        "Assessment:\n1. [PE]: small.\n2. [MS]: no change.",
        "[PE]: on apixaban.\n[MS]: diagnosed 2011.",
        "#[PE]: small",
        "#[PE]\n- heparin",
        "## PE\nThin man",
        "A/P:\n[PE]: heparin drip\n[MS]: baclofen",
        "r/o [PE]: CT today",
        "PMH:\n[MS]\n[PE]\nGout",
        "[PE]: no\n[MS]: yes",
        "Reason for the [PE]: a long flight",
        "ROS:\n[Cancer]: none\n[ECG]: normal",
    ],
)
def test_a_heading_with_another_meaning_is_no_mention(text):
    check(text, TERMS)


@pytest.mark.parametrize(
    ("language", "text"),
    [("es", "Tos.\nEF: consciente. Tiene [EF]."), ("pt", "Tosse.\nEF: sem alterações. Tem [EF].")],
)
def test_headings_in_other_languages(language, text):
    check(text, ["EF"], language)


@pytest.mark.parametrize(
    "text",
    [
        "A pleural effusion (PE). The PE is larger.",
        "A pulmonary embolus ([PE]). The [PE] is larger.",
        "A clot in the lung ([PE]).",
        "The PD catheter and the [PEG] tube. His [PD] tremor.",
        "She takes MS Contin.\nMedications: Robitussin DM, metformin for [DM] Type 2",
        "No CVA tenderness. Sats 98% on RA. Has [RA] and had a [CVA].",
        "Has [DM] Asthma and Advanced [MS]",
        "Lives in Fresno, CA 93650. Colon [CA], 2019.",
        "Signed by Ann Lee, M.D. Duchenne [MD].",
    ],
)
def test_an_abbreviation_that_stands_for_something_else_is_no_mention(text):
    check(text, TERMS)


def test_a_term_can_be_kept_to_some_sections_and_a_shorter_one_then_matches():
    terms = [{"term": "penicillin V", "sections": ["Allergy", "past history"]}, "V"]
    check("Penicillin [V].\nMeds: penicillin [V]\nAllergies: [penicillin V]", terms)
    with pytest.raises(NegnapError, match="'rash' is limited to 'Chapter 12', which is not a kind"):
        TermFinder([{"term": "rash", "section": "Chapter 12"}])


@pytest.mark.parametrize(
    ("language", "marked", "ended"),
    [
        ("en", "Had a [DVT] last year that has since {resolved}.", True),
        ("en", "{Resolution of} the [effusion].", True),
        ("en", "{No longer} [smokes].", True),
        ("en", "{No} further  [seizures].", True),
        ("en", "The [rash] {hasn't} come back.", True),
        ("en", "He {doesn't} [smoke] any more.", True),
        ("en", "He {doesn't} [smoke] anymore.", True),
        ("en", "[Seizure] {free} for two years.", True),
        ("en", "{No} [rash], and the fever has resolved.", False),
        ("en", "{No} [rash] gone unnoticed.", False),
        ("en", "{Cleared of} [fracture].", False),
        ("en", "[DVT] was {ruled out}.", False),
        ("es", "{Ya no} tiene [fiebre].", True),
        ("es", "{No} tiene [fiebre].", False),
        ("fr", "La [toux] a {disparu}.", True),
        ("it", "[Febbre] {risolta}.", True),
        ("pt", "A [febre] {cedeu}.", True),
        ("de", "{Kein} [Fieber] mehr.", True),
        ("de", "{Kein} [Fieber].", False),
        ("nl", "De [koorts] is {verdwenen}.", True),
    ],
)
def test_a_negation_that_is_an_ending(language, marked, ended):
    def place(opening, closing):
        marks = (marked[: marked.index(mark)] for mark in (opening, closing))
        return tuple(len(re.sub(r"[\[\]{}]", "", before)) for before in marks)

    text = re.sub(r"[\[\]{}]", "", marked)
    assert has_ended(text, place("[", "]"), place("{", "}"), language) is ended
