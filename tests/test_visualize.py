import re

import pytest
import spacy
from spacy.tokens import Doc

from spacy_negnap import Negation, exact_span, render
from spacy_negnap.extensions.mentions import MentionExtensions
from spacy_negnap.types import ATTRIBUTES, Assertion, Decision

NLP = spacy.blank("en")


def words(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html.replace("<br>", " / ")).split())


def test_every_part_is_drawn_and_text_and_labels_are_escaped():
    MentionExtensions({"negated": "negated"}).register()
    doc = Doc(NLP.vocab, words=["<script>", "unfit", "\n", "no", "<br>"])
    prefix = exact_span(doc, 9, 11)
    stem = exact_span(doc, 11, 14)
    doc._.negations = [Negation(cue=(prefix,), scope=(doc[:1],), event=(stem,))]
    doc.ents = [doc.char_span(20, 24, "<i>")]
    doc.ents[0]._.negated = True
    doc.ents[0]._.negation_cue = doc[3:4]
    html = render(doc, page=True)
    assert not any(tag in html for tag in ("<script>", "<i>", "&amp;"))
    assert words(html).endswith(
        "scope &lt;script&gt; cue un event fit / cue no negated &lt;i&gt; &lt;br&gt;"
    )
    assert "<html" not in render(NLP(""))


@pytest.mark.parametrize("name", ["negated", "is_absent"])
def test_several_docs_with_their_lines_and_all_their_mentions(marked_doc, name):
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_classifier", config={"extension_name": name})
    docs = nlp.pipe(marked_doc(nlp, text) for text in ("No {-rash}.\r\n\r\nWell", "A {+cough}"))
    assert words(render(docs)) == (
        "cue No negated MENTION rash . / / Well A not negated MENTION cough"
    )


def test_an_assertion_is_drawn_with_the_cue_of_each_attribute():
    doc = NLP("Mother had possible asthma")
    doc.ents = [doc.char_span(20, 26, "X")]
    decisions = dict.fromkeys(ATTRIBUTES, Decision(False, 0.0, None))
    decisions |= {"family": Decision(True, 1.0, (0, 6)), "uncertain": Decision(True, 1.0, (11, 19))}
    extensions = MentionExtensions({attribute: f"is_{attribute}" for attribute in ATTRIBUTES})
    extensions.write(doc, doc.text, [(20, 26)], [Assertion(decisions)], "assertion_classifier")
    assert words(render(doc)) == "family cue Mother had uncertain cue possible family X asthma"
