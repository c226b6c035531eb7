"""Files that a release wrote. They are never regenerated."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

FIRST_RELEASE = Path(__file__).parent / "0.1.0"

# spaCy 3.7 warns that the pipeline was saved by 3.8.
pytestmark = pytest.mark.filterwarnings("ignore:.*W095")


def texts(doc):
    """For each negation, the texts of its cue's spans, of its scope's and of its event's."""
    found = []
    for negation in doc._.negations:
        parts = (negation.cue, negation.scope, negation.event)
        found.append([[span.text for span in part] for part in parts])
    return found


def test_a_saved_pipeline_still_gives_the_stored_results():
    nlp = spacy.load(FIRST_RELEASE / "pipeline")
    docs = DocBin(store_user_data=True).from_disk(FIRST_RELEASE / "results.spacy")
    (stored,) = docs.get_docs(nlp.vocab)
    for doc in (stored, nlp(stored.text)):
        rash, fever = doc.ents
        assert (rash._.negated, fever._.negated) == (True, False)
        assert rash._.negation_cue.text == "zorp"
        assert rash._.negation_score == pytest.approx(stored.ents[0]._.negation_score, abs=1e-3)


def test_a_saved_scope_transformer_still_gives_the_stored_negations():
    nlp = spacy.load(FIRST_RELEASE / "scope-transformer")
    docs = DocBin(store_user_data=True).from_disk(FIRST_RELEASE / "negations.spacy")
    (stored,) = docs.get_docs(nlp.vocab)
    for doc in (stored, nlp(stored.text)):
        assert texts(doc) == [
            [["un"], ["The room was", "tidy"], ["tidy"]],
            [["neither", "nor"], ["It was", "red", "green"], []],
        ]


def test_a_saved_scope_bilstm_still_resolves():
    doc = spacy.load(FIRST_RELEASE / "scope-bilstm")("She did not ring the bell , but he waited .")
    assert texts(doc) == [[["not"], ["She did", "ring the bell"], []]]


def test_a_network_of_format_2_with_five_attributes_and_a_student_gives_the_stored_scores():
    folder = Path(__file__).parent / "network-2"
    stored = json.loads((folder / "results.json").read_text())
    config = {"model": {"encoder": str(folder / "network")}}
    pipe = spacy.blank("en").add_pipe("assertion_classifier", config=config)
    assertions = [assertion for note in pipe.assess(stored["notes"]) for assertion in note]
    assert pipe.network.student is not None
    for assertion, stored_scores in zip(assertions, stored["scores"], strict=True):
        scores = [decision.score for decision in assertion.decisions.values()]
        assert scores == pytest.approx(stored_scores, abs=0.02)
