import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_negnap.errors import NegnapError
from spacy_negnap.extensions.negations import Negation, exact_span
from spacy_negnap.pipeline.scope_docs import DocSentences, sentence_to_doc

NLP = spacy.blank("en")


def texts(doc):
    return [[[span.text for span in part] for part in negation] for negation in doc._.negations]


@pytest.fixture
def doc():
    doc = NLP("So it is unfit now. ")
    stem = exact_span(doc, 11, 14)
    prefix = exact_span(doc, 9, 11)
    doc._.negations = [Negation(cue=(prefix,), scope=(doc[1:3], stem), event=(stem,))]
    return doc


EXPECTED = [[["un"], ["it is", "fit"], ["fit"]]]


def test_affixes_keep_their_characters(doc):
    assert texts(doc) == EXPECTED
    cue = doc._.negations[0].cue[0]
    assert (cue.start_char, cue.end_char, cue.start, cue.end, str(cue)) == (9, 11, 3, 4, "un")
    assert [token.text for token in doc if token._.in_negation_scope] == ["it", "is", "unfit"]


def test_values_survive_storing_joining_and_merging(doc):
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (loaded,) = DocBin().from_bytes(stored).get_docs(NLP.vocab)
    assert texts(loaded) == texts(doc.copy()) == EXPECTED
    joined = Doc.from_docs([NLP("First"), doc, loaded])
    assert texts(joined) == EXPECTED * 2
    assert sum(token._.in_negation_scope for token in joined) == 6
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:5])
    assert texts(doc) == EXPECTED


def test_setting_again_replaces_and_a_bad_value_changes_nothing(doc):
    for bad in (Negation(()), Negation((NLP("no")[:],)), Negation(doc[0:1]), (doc[0:1],)):
        with pytest.raises(NegnapError, match="tuple of Spans"):
            doc._.negations = [bad]
    assert texts(doc) == EXPECTED
    doc._.negations = []
    assert doc._.negations == []
    assert not any(token._.in_negation_scope for token in doc)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab. \né", min_size=1, max_size=12), st.data())
def test_an_exact_span_has_the_text_at_its_offsets(text, data):
    doc = NLP(text)
    inside = [i for token in doc for i in range(token.idx, token.idx + len(token))]
    first, last = sorted(data.draw(st.sampled_from(inside)) for _ in range(2))
    assert exact_span(doc, first, last + 1).text == text[first : last + 1]


def test_an_exact_span_leaves_off_spaces_and_refuses_offsets_that_touch_no_token():
    doc = NLP("He is unfit")
    assert exact_span(doc, 6, 8).text == "un"
    assert exact_span(doc, 2, 6).text == "is"
    for start, end in [(2, 3), (4, 4), (6, 12), (-1, 2)]:
        with pytest.raises(NegnapError, match=f"Characters {start} to {end} are not"):
            exact_span(doc, start, end)


def test_corpus_sentences_survive_becoming_docs(story):
    for sentence in story:
        doc = sentence_to_doc(NLP.vocab, sentence)
        (back,) = DocSentences(doc, doc._.negations, use_sents=True).sentences()
        assert (back.words, back.tags) == (sentence.words, sentence.tags)
        assert back.negations == sentence.negations
