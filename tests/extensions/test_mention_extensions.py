import re
import warnings

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_negnap import render
from spacy_negnap.extensions.mentions import MentionExtensions
from spacy_negnap.types import ATTRIBUTES, Assertion, Decision

NLP = spacy.blank("en")


def assessed(attributes=ATTRIBUTES, prefix="", **cues):
    """Make a Doc with one mention. The attributes that are given a cue's offsets are true."""
    doc = NLP("No bad rash")
    doc.ents = [doc.char_span(7, 11, "X")]
    decisions = {name: Decision(name in cues, 0.5, cues.get(name)) for name in attributes}
    extensions = MentionExtensions({attribute: prefix + attribute for attribute in attributes})
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Our own getters are not another library's.
        extensions.register()
        extensions.register()
    extensions.write(doc, doc.text, [(7, 11)], [Assertion(decisions)], "classifier")
    return doc


def drawn(doc):
    return " ".join(re.sub(r"<[^>]+>", " ", render(doc)).split())


@pytest.mark.parametrize("prefix", ["is_", ""])
def test_the_assertion_follows_each_attribute(prefix):
    doc = assessed(prefix=prefix, negated=(0, 2))
    mention = doc.ents[0]
    words = []
    for name, holds in [("negated", False), ("historical", True), ("family", True)]:
        mention._.set(prefix + name, holds)
        words.append(mention._.assertion)
    assert words == ["present", "historical", "family"]
    assert drawn(doc) == "No bad family X rash"
    assert doc[:1]._.assertion is None
    assert doc[:1]._.get(prefix + "negated") is None


def test_a_change_is_stored_and_a_stored_doc_can_be_changed():
    doc = assessed(negated=(0, 2))
    doc.ents[0]._.negated = False
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (stored,) = DocBin().from_bytes(data).get_docs(NLP.vocab)
    from_json = Doc(NLP.vocab).from_json(doc.to_json(["assertion", *ATTRIBUTES]))
    for copy in (stored, from_json):
        assert copy.ents[0]._.assertion == "present"
        copy.ents[0]._.uncertain = True
        assert copy.ents[0]._.assertion == "possible"


def test_a_taught_attribute_has_a_score_and_a_cue_but_does_not_change_the_assertion():
    doc = assessed((*ATTRIBUTES, "severe"), severe=(3, 6))
    results = doc.ents[0]._
    assert (results.severe, results.severe_score, results.severe_cue.text) == (True, 0.5, "bad")
    assert results.assertion == "present"
    assert drawn(doc) == "No severe cue bad present, severe X rash"


def test_negation_with_a_taught_attribute_has_no_assertion():
    doc = assessed(("negated", "severe"), negated=(0, 2))
    assert "assertion" not in {name for _, name, _, _ in doc.user_data}
    assert drawn(doc) == "cue No bad negated X rash"
