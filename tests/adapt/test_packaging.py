"""A wheel keeps the data of the components that stand beside the classifier."""

import pytest
import spacy
from spacy.lookups import Lookups

from spacy_negnap.cli import main

TEXT = "She denies headaches."
PROGRAM = f"""
import spacy
doc = spacy.load("en_negnap")({TEXT!r})
print([(t.lemma_, t.pos_, t.dep_) for t in doc], [(e.text, e._.negated) for e in doc.ents])
"""


def with_a_rule_lemmatizer():
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "headaches"}]], {"POS": "NOUN"})
    lookups = Lookups()
    lookups.add_table("lemma_rules", {"noun": [["s", ""]]})
    nlp.add_pipe("lemmatizer", config={"mode": "rule"}).initialize(lookups=lookups)
    return nlp


def published():
    return pytest.importorskip("en_core_web_sm").load()


@pytest.mark.parametrize("make", [with_a_rule_lemmatizer, published])
@pytest.mark.filterwarnings("ignore:.*W108")
def test_other_components_keep_their_data_in_the_wheel(make, python, tmp_path):
    nlp = make()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "FINDING", "pattern": "headaches"}])
    nlp.add_pipe("negation_classifier")
    nlp.to_disk(tmp_path / "model")
    arguments = [str(tmp_path / "model"), "--output", str(tmp_path), "--version", "1.10"]
    assert main(["package", *arguments]) == 0
    wheel = tmp_path / "en_negnap-1.10-py3-none-any.whl"
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel)
    tokens = [(token.lemma_, token.pos_, token.dep_) for token in nlp(TEXT)]
    assert nlp(TEXT)[2].lemma_ == "headache"
    printed = python("-c", PROGRAM, cwd=tmp_path / "site").stdout
    assert printed == f"{tokens} [('headaches', True)]\n"
