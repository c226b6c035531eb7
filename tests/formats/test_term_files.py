import pytest

from spacy_negnap.errors import NegnapWarning
from spacy_negnap.formats.term_files import Term, read_terms
from spacy_negnap.lexicon.terms import TermMatcher


def terms(tmp_path, content, name="a.csv"):
    (tmp_path / name).write_text(content, "utf8")
    return read_terms(tmp_path / name)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize(
    "header",
    [
        "code,description\n",
        "CUI,STR\n",
        "concept_id,concept_name\n",
        "Concept,Description\n",
        "DX_CD,DX_TITLE\n",
        "code,label\n",
        "",
    ],
)
def test_a_list_whose_first_column_is_a_code(tmp_path, name, header):
    found = terms(tmp_path, header + "R21.0,Rash\n0042,Chest pain\n", name)
    assert [(term.text, term.concept_id) for term in found] == [
        ("Rash", "R21.0"),
        ("Chest pain", "0042"),
    ]
    assert {term.label for term in found} == {"MENTION"}


@pytest.mark.parametrize("content", ["B12\tLAB\nT4\tLAB\n", "rash\tsign\nB12\tlab\nT4\thormone\n"])
def test_terms_that_look_like_codes(tmp_path, content):
    assert [term.text for term in terms(tmp_path, content, "a.txt")][-2:] == ["B12", "T4"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", "rash, cough\n"), ("a.csv", "rash;cough;x")]
)
def test_terms_on_one_line(tmp_path, name, content):
    with pytest.warns(NegnapWarning, match="one line"):
        assert terms(tmp_path, content, name)[:2] == [Term("rash"), Term("cough")]


def test_a_match_carries_its_terms_concept(tmp_path):
    matcher = TermMatcher(
        terms(tmp_path, "term,label,concept_id\nra\u00adsh,SIGN,7\ncough,SIGN,\n")
    )
    assert matcher("rash cough") == [
        {"start": 0, "end": 4, "label": "SIGN", "concept_id": "7", "term": "rash"},
        {"start": 5, "end": 10, "label": "SIGN", "term": "cough"},
    ]


def test_exclusions_and_sections(tmp_path):
    content = (
        "Term,Label,Exclude,Sections\nblock,HEART,nerve block; cell block,\n"
        "tissue block,HEART,TRUE,\n!road block,,,\nlatex,ALLERGY,no,allergies|PMH\n"
    )
    assert terms(tmp_path, content) == [
        Term("block", "HEART"),
        *(Term(f"{word} block", "HEART", excluded=True) for word in ("nerve", "cell", "tissue")),
        Term("road block", excluded=True),
        Term("latex", "ALLERGY", sections=("allergies", "PMH")),
    ]


def test_a_code_that_became_a_float_is_whole_again_but_icd_9_keeps_its_zero(tmp_path):
    found = terms(tmp_path, "term,concept_id\nfever,437663.0\ndiabetes,250.0\ncough,\n")
    assert [term.concept_id for term in found] == ["437663", "250.0", None]


def test_of_concepts_with_one_name_the_standard_one_wins(tmp_path):
    content = "concept_id\tconcept_name\tstandard_concept\n1\tRash\t\n2\trash\tS\n3\tItch\t\n"
    assert [term.concept_id for term in terms(tmp_path, content, "a.tsv")] == ["2", "3"]


@pytest.mark.parametrize("content", ["SKIN,Gut\nrash,nausea\n,colic\n", "skin,gut\nrash,x\n,y\n"])
def test_a_column_for_each_label(tmp_path, content):
    with pytest.warns(NegnapWarning, match="first row is read as labels"):
        assert [term.label.lower() for term in terms(tmp_path, content)] == ["skin", "gut", "gut"]


@pytest.mark.parametrize(
    "content", ["DVT,CLOT\nrash,SKIN\n", "COPD,Lung\nasthma,lung\n", "rash,skin\ncolic,gut\n"]
)
def test_terms_and_labels_with_no_header_are_not_a_column_for_each_label(tmp_path, content):
    assert [f"{term.text},{term.label}" for term in terms(tmp_path, content)] == content.split()
