import random
import re

import openpyxl
import pytest

from spacy_negnap.errors import InputError
from spacy_negnap.formats.term_files import Term, read_terms
from spacy_negnap.lexicon.terms import TermMatcher

TERMS = ["pain", "chest pain", "chest pain on exertion", "V", "Crohn's disease", "n/v/d", "Ménière"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CHEST \r\n  Pain on rest", ["CHEST \r\n  Pain"]),
        ("chest pain on\u00a0exertion, pain", ["chest pain on\u00a0exertion", "pain"]),
        ("chest\r\n\r\npain", ["pain"]),
        ("painful Spain pain2", []),
        ("Meniere, l’PAIN", ["Meniere", "PAIN"]),
        ("e\u0301 ß pain\u0301 œ V", ["pain\u0301", "V"]),
        ("2.pain_N/V", ["pain", "V"]),
        ("N / V / D", ["N / V / D"]),
        ("İ Crohn’s disease", ["Crohn’s disease"]),
        ("ME\u0301NIE\u0300RE", ["ME\u0301NIE\u0300RE"]),
    ],
)
def test_terms_match_whole_and_longest_whatever_the_typing(text, expected):
    spans = TermMatcher(TERMS)(text)
    assert [text[span["start"] : span["end"]] for span in spans] == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# signs\rfever\tSIGN\r\rpain, café\r".encode("cp1252")),
        ("a.txt", "Term\tLabel\r\nfever\tSIGN\r\npain, café\t\r\n".encode("utf-16")),
        ("a.csv", 'My list\n\n Label ;code;TERM\nSIGN;1; fever \n;2;"pain,\ncafé"\n'.encode()),
        ("a.csv", 'fever,SIGN\n"pain, café"\n'.encode("utf-8-sig")),
        ("a.jsonl", '{"label": "SIGN", "pattern": "fever"}\n{"pattern": "pain, café"}'.encode()),
    ],
)
def test_term_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    found = [(term.text, term.label) for term in read_terms(tmp_path / name)]
    assert found == [("fever", "SIGN"), ("pain, café", "MENTION")]


def test_terms_that_differ_only_in_an_accent_keep_their_labels():
    matcher = TermMatcher({"côte": "RIB", "côté": "SIDE"})
    assert [span["label"] for span in matcher("Côté, côte, cote")] == ["SIDE", "RIB", "RIB"]


def test_terms_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Category", "Term"])
    book.active.append(["SIGN", "fever"])
    book.save(tmp_path / "a.xlsx")
    matcher = TermMatcher.from_file(tmp_path / "a.xlsx")
    assert matcher("No fever") == [{"start": 3, "end": 8, "label": "SIGN", "term": "fever"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "# nothing\n", "no terms"),
        ("a.csv", "fever,cough,rash\nnausea\n", "line 1: the row has 3 cells"),
        ("a.jsonl", '{"label": "X", "pattern": [{"LOWER": "fever"}]}', "need --ner"),
    ],
)
def test_unusable_term_lists(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_terms(tmp_path / name)


def marked(text, terms, language="en"):
    """Remove the text's brackets, find the terms, and put brackets around each mention."""
    text = re.sub(r"[\[\]]", "", text)
    for span in reversed(TermMatcher(terms, language)(text)):
        start, end = span["start"], span["end"]
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("terms", "text"),
    [
        ("ALL, AS, fever", "All is as it was, with all of it. Had [ALL], severe [AS]."),
        ("AIDS, fever", "Hearing aids. Hearing Aids. An aid. Has [AIDS]."),
        ("COPD, UTI, SOB, CAD", "known [copd] and [cad], no [uti], [Uti] or [sob]"),
        ("MS, MR", "Ms. Lee, Mr Lee, ms lee is here. MS. LEE IS WELL. [MS]. She has mild [mr]."),
        ("MS, MG, MI", "QRS 90 ms, 90 MS, 5 mg, 10 MG, 2 mi. In 2010 [MS], [MG], prior [mi]"),
        ("ms", "Ms. Lee has [MS]"),
        ("ALL, AS", "ALL WOUNDS DRY AS BEFORE, NOT SORE AT ALL. TREATED FOR [ALL] IN 2010."),
        ("ALL", "Take ALL your pills. [ALL] relapse"),
        ("AIDS", "WEARS HEARING AIDS. PATIENT HAS [AIDS] DEMENTIA."),
        ("RASH, CHEST PAIN, FALL, ALL", "A [fall], [rashes] and [chest pain], all new"),
        ("GAS, fever, COUGH", "Blood gas. [GAS] grown. A [cough]."),
        ("hepatitis A, CA", "hepatitis a year ago, [hepatitis a], Ca 9.1, colon [Ca]"),
        ("HER-2", "her 2 sons, [HER2], [her-2] and [Her 2]"),
        ("DVT, PC", "[D.V.T.], [d.v.t] and [D. V. T.], not A.D.V.T. or p.c."),
        ("D.V.T.", "[DVT] and [dvt]"),
        ("DVT, UTI, PE", "[DVTs], [DVT]'s, [utis], [PEs], pes planus. RECURRENT [UTIS]"),
        ("AID, AM, MD, CT", "Has AIDS, AMS and MDS, and two [CTs]"),
        ("MDS, CTS, ams, acs", "MD, MDs, CT, CTs, am and AC"),
        ("metastasis, embolus, varix, foot", "[metastases], [emboli], [varices], [feet]"),
        ("seizures, allergies, kidney stones", "a [seizure], an [allergy], a [kidney stone]"),
        ("shingles, hives, fits, mas", "a shingle, a hive, fit and well, a mass"),
        ("Parkinson's disease", "[Parkinson disease], [Parkinsons disease]"),
        ("Crohn disease, Graves' disease", "[Crohn's disease], [Graves disease], grave disease"),
        ("Alzheimer's", "[Alzheimer’s], [Alzheimers]"),
        ("COVID-19", "[COVID19], [covid 19], [COVID - 19], [COVID–19], COVID 190"),
        ("COVID19, T4", "[COVID-19], [COVID 19], T 4, [T-4], COVID 19.5"),
        ("headache, pneumonia", "[head ache], [head-aches], [pneu-\nmonia], head\nache"),
        ("atrophy, nose, forgot", "a trophy, no se, for got"),
        ("chest pain", "[chest-pain]. Chest - pain. chest\n- pain. chest. Pain"),
        ("E. coli, a fib", "[E coli], [E.coli], [afib], [a-fib]"),
        ("C5-6, III, protein S", "C56, [C5 6], I-II, proteins"),
        ("HIV-, +ve", "HIV+, [HIV-], [+ve]"),
        ("depression, !ST depression", "ST-depressions, [depression]"),
        ("pain, !chest pain, chest pain at rest", "chest pain, [chest pain at rest]"),
    ],
)
def test_what_is_and_is_not_the_term(terms, text):
    assert marked(text, terms.split(", ")) == text


@pytest.mark.parametrize(
    ("language", "terms", "text"),
    [
        ("es", "ELA, TIA, infección urinaria", "Su tía, [ELA], [infecciones urinarias]"),
        ("es", "gota, variz, EPOC", "Dos gotas, [varices], [epoc]"),
        ("fr", "AIT, AVC, douleur abdominale", "Qu'il ait l'[AIT], [avc], [douleurs abdominales]"),
        ("it", "IMA, SI, ulcera gastrica, edema", "Si vede [IMA], [ulcere gastriche], [edemi]"),
        ("pt", "PE, DOS, lesão renal", "Dor no pé, um dos [PE], [lesões renais]"),
        ("de", "ALS, Krampf, Embolie", "Mehr als [ALS], [Krämpfe], [Embolien]"),
        ("de", "akuter Infarkt", "Nach [akutem Infarkt], [akute Infarkte]"),
        ("nl", "ALS, TIA, aanval, zweer", "Als [ALS], [TIA]'s, [aanvallen], [zweren]"),
    ],
)
def test_other_languages(language, terms, text):
    assert marked(text, terms.split(", "), language) == text


def test_a_term_counts_under_each_of_its_labels_and_concepts_once():
    terms = [("fit", "A"), ("Fit", "A"), ("ulcer", "A", 1), ("ulcer", "A", 2.0), ("ulcers", "B")]
    found = TermMatcher(terms)("A fit, ulcers")
    assert [(span["label"], span.get("concept_id"), span["term"]) for span in found] == [
        ("A", None, "fit"),
        ("B", None, "ulcers"),
        ("A", "1", "ulcer"),
        ("A", "2", "ulcer"),
    ]


def test_an_exclusion_with_a_label_hides_only_that_labels_terms():
    terms = [("block", "HEART"), ("block", "ANY"), ("!nerve block", "HEART")]
    assert [span["label"] for span in TermMatcher(terms)("A nerve block")] == ["ANY"]


def test_any_term_is_found_in_its_own_text_at_the_right_offsets():
    rng = random.Random(0)
    pieces = "pain ß é 2 19 - / ( ) , . ' + T b Œdème x's".split() + [" "] * 6
    for _ in range(1000):
        middle = "".join(rng.choices(pieces, k=rng.randint(0, 6)))
        term = " ".join(f"zz{middle}q".split())
        before = "".join(rng.choices(["ß", "e\u0301", "œ", " "], k=3)) + "; "
        matcher = TermMatcher([Term(term)])
        found = [(span["start"], span["end"]) for span in matcher(f"{before}{term}; and")]
        assert found == [(len(before), len(before + term))], term
