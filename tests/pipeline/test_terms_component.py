import json
import pickle

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_negnap import InputError, NegnapError, annotate

LIST = "term,label,code,exclude\nnephropathy,DM,1,\nnephropathy,CKD,2,\nrash,SKIN,,heat rash\n"
NOTE = "Nephropathy, heat rash. No rashes."
FOUND = [("Nephropathy", "DM", "1"), ("Nephropathy", "CKD", "2"), ("rashes", "SKIN", "")]


def pipeline(terms, language="en", **settings):
    nlp = spacy.blank(language)
    nlp.add_pipe("clinical_terms", config={"terms": terms, **settings})
    return nlp


def found(spans):
    return [(span.text, span.label_, span.kb_id_) for span in spans]


def grouped(doc):
    return found(doc.spans["clinical_terms"])


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "terms.csv").write_text(LIST)
    return tmp_path / "terms.csv"


def test_entities_have_the_first_label_and_the_group_has_all(listed):
    nlp = pipeline(str(listed))
    stored = DocBin(docs=[nlp(NOTE)]).to_bytes()
    (doc,) = DocBin().from_bytes(stored).get_docs(nlp.vocab)
    assert grouped(doc) == FOUND
    assert found(doc.ents) == [FOUND[0], FOUND[2]]
    assert doc.ents[1].id_ == "rash"
    assert nlp.pipe_labels["clinical_terms"] == ["CKD", "DM", "SKIN"]
    assert not nlp("").ents


def test_it_is_saved_with_the_pipeline_and_needs_its_file_no_more(listed, tmp_path):
    nlp = pipeline(str(listed))
    nlp.to_disk(tmp_path / "saved")
    listed.unlink()
    blank = pipeline(None)
    blank.get_pipe("clinical_terms").from_bytes(nlp.get_pipe("clinical_terms").to_bytes())
    loaded = spacy.load(tmp_path / "saved")
    for copy in (loaded, blank):
        assert grouped(copy(NOTE)) == FOUND
    sent = pickle.loads(pickle.dumps(loaded.get_pipe("clinical_terms")))  # as for n_process
    assert grouped(sent(loaded.make_doc(NOTE))) == FOUND

    other = spacy.load(tmp_path / "saved", config={"components.clinical_terms.terms": ["heat"]})
    assert [entity.text for entity in other(NOTE).ents] == ["heat"]

    saved = tmp_path / "saved/clinical_terms/terms.json"
    saved.write_text(saved.read_text().replace("CKD", "AKI"))
    with pytest.raises(InputError, match="terms.json: this file is damaged"):
        spacy.load(tmp_path / "saved")


@pytest.mark.parametrize(
    "terms",
    [
        [("Crohn's disease", "GUT"), ("E. coli", "GUT")],
        {"Crohn's disease": "GUT", "E. coli": "GUT"},
        [{"term": "Crohn's disease", "label": "GUT"}, {"pattern": "E. coli", "label": "GUT"}],
    ],
)
def test_terms_in_the_config_and_added_ones_are_saved(tmp_path, terms):
    nlp = pipeline(terms)
    nlp.get_pipe("clinical_terms").add_terms(["rash"])
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)("Crohn disease, E coli and a rash")
    assert [entity.label_ for entity in doc.ents] == ["GUT", "GUT", "MENTION"]


def test_it_follows_the_pipelines_language_and_the_users_headings():
    assert not pipeline(["AIT", "toux"], "fr")("Qu'il ait un suivi").ents
    terms = [{"term": "latex", "section": "allergies"}]
    nlp = pipeline(terms, lexicon=[{"heading allergies": ["Reacts to"]}])
    assert [entity.start_char for entity in nlp("Latex gloves.\nReacts to: latex").ents] == [25]


def test_a_token_is_cut_where_a_term_is_part_of_it_and_earlier_entities_stay():
    nlp = pipeline(["fever", "cough", "pain"])
    nlp.add_pipe("sentencizer", first=True)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "bad pain"}])
    doc = nlp("Well. -fever, +cough. A bad pain.")
    assert [entity.text for entity in doc.ents] == ["fever", "cough", "bad pain"]
    assert [sentence.text for sentence in doc.sents] == ["Well.", "-fever, +cough.", "A bad pain."]
    assert len(doc.spans["clinical_terms"]) == 3


def test_it_says_when_it_has_no_terms():
    with pytest.raises(NegnapError, match="it has no terms"):
        pipeline(None)("A rash.")


def test_the_command_finds_with_a_saved_pipeline_what_it_finds_with_the_list(listed, tmp_path):
    nlp = pipeline(str(listed))
    nlp.add_pipe("negation_classifier")
    doc = nlp(NOTE)
    assert [span._.negated for span in doc.spans["clinical_terms"]] == [False, False, True]
    nlp.to_disk(tmp_path / "saved")
    columns = ["start", "end", "label", "negated"]
    tables = annotate([NOTE], listed), annotate([NOTE], model=tmp_path / "saved")
    from_list, from_model = (json.loads(table[columns].to_json()) for table in tables)
    assert from_list == from_model and list(from_list["label"].values()) == ["DM", "CKD", "SKIN"]
