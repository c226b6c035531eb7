"""The pipeline's language chooses the model and the lexicon."""

import csv
import shutil
import unicodedata
import warnings

import pytest
import spacy

from spacy_negnap import NegnapError, NegnapWarning, cli
from spacy_negnap.datasets.corpora import read_ct_ebm_sp, read_e3c
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import parse_markup, read_markup
from spacy_negnap.formats.rows import gold_labels, ranges_of
from spacy_negnap.lang import DEFAULT_LANGUAGE, languages
from spacy_negnap.ml.network_files import BUNDLED_MODELS
from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.training.mention_reader import row_to_example
from spacy_negnap.training.written import read_styles

OTHERS = [code for code in languages() if code != DEFAULT_LANGUAGE]
SPANISH = "La paciente niega {-náuseas}, pero tiene {+tos} desde el lunes."


def pipeline(code, factory="negation_classifier", **config):
    nlp = spacy.blank(code)
    nlp.add_pipe(factory, config=config)
    return nlp


def assessed(nlp, rows):
    notes = [(row["text"], [(s["start"], s["end"]) for s in row["spans"]]) for row in rows]
    return [
        result for found in nlp.get_pipe("negation_classifier").assess(notes) for result in found
    ]


def score(nlp, rows):
    gold = [span["negated"] for row in rows for span in row["spans"]]
    return score_labels(gold, [result.negated for result in assessed(nlp, rows)])


@pytest.fixture(scope="module")
def spanish():
    return pipeline("es")


@pytest.mark.filterwarnings("error::spacy_negnap.NegnapWarning")
@pytest.mark.parametrize("code", OTHERS)
def test_hard_cases_that_were_never_trained_on(root, code):
    rows = list(read_markup(root / f"assets/languages/{code}/held-out.txt"))
    assert score(pipeline(code), rows).f1 >= 0.9


def test_case_reports(shared, spanish):
    assert score(spanish, list(read_e3c(shared("data/e3c").parent, "es"))).f1 >= 0.84


def test_trial_reports(shared, spanish):
    assert score(spanish, list(read_ct_ebm_sp(shared("data/ct-ebm-sp").parent))).f1 >= 0.7


@pytest.mark.parametrize("code", OTHERS)
def test_faults_that_were_reported(root, code):
    rows = read_rows(root / "assets/cases/language-faults.jsonl")
    rows = [row for row in rows if row["lang"] == code]
    gold = [span["negated"] for row in rows for span in row["spans"]]
    assert [result.negated for result in assessed(pipeline(code), rows)] == gold


@pytest.mark.filterwarnings("error::spacy_negnap.NegnapWarning")
@pytest.mark.parametrize("code", OTHERS)
def test_all_five_attributes_of_notes_that_were_never_trained_on(root, code):
    notes = read_styles(root / f"assets/languages/{code}/notes.txt").held_out
    classifier = pipeline(code, "assertion_classifier").get_pipe("assertion_classifier")
    results = classifier.assess((note["text"], ranges_of(note)) for note in notes)
    is_right = [
        gold_labels(span) == {name: made.holds for name, made in result.decisions.items()}
        for note, found in zip(notes, results, strict=True)
        for span, result in zip(note["spans"], found, strict=True)
    ]
    assert sum(is_right) / len(is_right) >= 0.9


def test_accents_and_capitals_change_nothing(spanish, marked_doc):
    markup = "Se descartó {-neumonía} y persiste la {+hipotensión}."
    apart = unicodedata.normalize("NFD", markup)
    bare = "".join(letter for letter in apart if not unicodedata.combining(letter))
    docs = [spanish(marked_doc(spanish, m)) for m in (markup, apart, bare, markup.upper())]
    assert len({tuple(entity._.negation_score for entity in doc.ents) for doc in docs}) == 1
    assert [entity._.negated for entity in docs[1].ents] == [True, False]
    assert docs[1].ents[0]._.negation_cue.text == unicodedata.normalize("NFD", "descartó")


def test_every_latin_letter_can_be_spelled(spanish):
    wordpieces = spanish.get_pipe("negation_classifier").network.encoder.wordpieces
    letters = (chr(code) for code in range(0x20000))
    names = ("LATIN SMALL LETTER", "LATIN CAPITAL LETTER", "LATIN LETTER")
    latin = [letter for letter in letters if unicodedata.name(letter, "").startswith(names)]
    unknown = wordpieces.token_id("<unk>")
    assert len(latin) > 1000 and unknown in wordpieces("боль").ids
    assert [letter for letter in latin if unknown in wordpieces(f"{letter} a{letter}").ids] == []
    assert set(wordpieces("<s> </s> <mask>").ids).isdisjoint(range(5))


def test_the_model_fits_its_allowance():
    assert sum(path.stat().st_size for path in (BUNDLED_MODELS / "multilingual").iterdir()) <= 30e6


def test_another_language_needs_only_a_lexicon():
    rows = [
        parse_markup("Patienten förnekar {-feber} men har {+hosta}."),
        parse_markup("Ingen {-bröstsmärta} eller {-yrsel}. Han har {+huvudvärk}."),
    ]
    nlp = pipeline("sv", lexicon={"PREN": ["förnekar", "ingen"], "TERM": ["men"]})
    with pytest.warns(NegnapWarning) as caught:
        assert score(nlp, rows).accuracy == 1
    assert ["unmeasured in 'sv'" in str(warning.message) for warning in caught] == [True]
    with pytest.warns(NegnapWarning) as caught:
        assessed(pipeline("sv"), rows)
    assert "no built-in lexicon for 'sv'" in str(caught[0].message)


def test_a_script_that_cannot_be_spelled_is_refused():
    nlp = pipeline("el", lexicon={"PREN": ["χωρίς"]})
    row = parse_markup("Χωρίς {-πυρετό}, CRP 4.")
    with pytest.raises(NegnapError, match="only the Latin script"):
        nlp(row["text"])
    with pytest.raises(NegnapError, match="only the Latin script"):
        nlp.update([row_to_example(nlp, row)])


def test_notes_in_another_language_warn_once(marked_doc):
    nlp = pipeline("en")
    with pytest.warns(NegnapWarning, match=r'spacy.blank\("es"\).*--language es') as caught:
        list(nlp.pipe(marked_doc(nlp, SPANISH) for _ in range(3)))
        nlp(marked_doc(nlp, SPANISH))
    assert len(caught) == 1 and "paciente" not in str(caught[0].message)


def test_scopes_say_that_they_are_english(marked_doc):
    nlp = pipeline("es", "negation_scope")
    with pytest.warns(NegnapWarning, match="English only"):
        nlp(marked_doc(nlp, SPANISH))


def test_the_command_follows_the_language(tmp_path):
    notes, terms, output = (tmp_path / name for name in ("note.txt", "terms.txt", "out.csv"))
    notes.write_text("Il n'a pas d'œdème mais une toux.", "utf8")
    terms.write_text("oedeme\ntoux\n", "utf8")
    assert not cli.main(
        ["annotate", str(notes), f"--terms={terms}", "--language=fr", f"-o{output}"]
    )
    rows = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    assert [row["negated"].lower() for row in rows] == ["true", "false"]


def test_a_saved_pipeline_keeps_its_language(spanish, tmp_path):
    spanish.to_disk(tmp_path)
    rows = [parse_markup(SPANISH)]
    assert assessed(spacy.load(tmp_path), rows) == assessed(spanish, rows)


def test_a_first_release_pipeline_keeps_its_weights_and_lexicon(root, tmp_path):
    english = root / "tests/stored/0.1.0/pipeline"
    shutil.copytree(english, tmp_path / "es")
    for path in (tmp_path / "es/config.cfg", tmp_path / "es/meta.json"):
        path.write_text(path.read_text().replace('"en"', '"es"'))
    rows = [parse_markup("She denies {-fever}, zorp {-rash}, sin {+tos}.")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nlp = spacy.load(tmp_path / "es")
        assert nlp.lang == "es" and assessed(nlp, rows) == assessed(spacy.load(english), rows)
