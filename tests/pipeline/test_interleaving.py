"""`nlp.pipe` runs the network on some Docs while it makes the next."""

import pytest
import spacy
import torch

from spacy_negnap import set_threads
from spacy_negnap.formats import read_rows


@pytest.fixture(scope="module")
def nlp(root):
    nlp = spacy.blank("en")
    nlp.add_pipe("clinical_terms", config={"terms": str(root / "assets/terms.txt")})
    nlp.add_pipe("assertion_classifier")
    return nlp


@pytest.fixture(autouse=True)
def small_parts_and_two_threads(nlp, monkeypatch):
    monkeypatch.setattr("spacy_negnap.pipeline.network_pipe._TOKENS_IN_A_PART", 300)
    monkeypatch.setattr("spacy_negnap.ml.encoder.int8_runtime._LEAST_WORK", 1)
    nlp.get_pipe("assertion_classifier").network.forget_copies()
    threads = torch.get_num_threads()
    set_threads(2)
    yield
    set_threads(threads)


@pytest.fixture(scope="module")
def texts(root):
    return [row["text"] for row in read_rows(root / "assets/notes.jsonl")][:24]


def test_the_docs_come_in_order_with_the_results_that_each_has_alone(nlp, texts):
    together = [(doc.text, doc.user_data) for doc in nlp.pipe(texts)]
    nlp.get_pipe("assertion_classifier").network.forget_copies()
    set_threads(1)
    assert together == [(text, nlp(text).user_data) for text in texts]


def test_scopes_are_those_that_each_doc_has_alone(scope_nlp, texts):
    together = [doc.user_data for doc in scope_nlp.pipe(texts[:8])]
    assert any(together) and together == [scope_nlp(text).user_data for text in texts[:8]]


def test_it_reads_no_further_than_the_batch(nlp, texts):
    stream = iter(texts)
    docs = nlp.get_pipe("assertion_classifier").pipe(map(nlp.make_doc, stream), batch_size=10)
    assert [next(docs).text for _ in range(10)] == texts[:10]
    assert next(stream) == texts[10]


def test_the_docs_before_a_failing_stream_are_not_lost(nlp, texts, monkeypatch):
    monkeypatch.setattr("spacy_negnap.pipeline.network_pipe._TOKENS_IN_A_PART", 1)
    find_terms = nlp.get_pipe("clinical_terms")

    def stream():
        yield from (find_terms(nlp.make_doc(text)) for text in texts[:5])
        raise OSError("the disk is gone")

    docs = []
    with pytest.raises(OSError, match="the disk is gone"):
        docs.extend(nlp.get_pipe("assertion_classifier").pipe(stream()))
    assert [doc.text for doc in docs] == texts[:5]
    assert all(entity._.assertion for doc in docs for entity in doc.ents)


def test_a_part_that_fails_goes_to_the_error_handler_and_the_rest_go_on(texts, monkeypatch):
    monkeypatch.setattr("spacy_negnap.pipeline.network_pipe._TOKENS_IN_A_PART", 1)
    nlp = spacy.blank("en")
    failed = []
    classifier = nlp.add_pipe("negation_classifier")
    select = classifier.selector.select

    def fail_on_the_second(doc):
        if doc.text == texts[1]:
            raise ValueError("this Doc cannot be read")
        return select(doc)

    classifier.selector.select = fail_on_the_second
    nlp.set_error_handler(lambda name, pipe, docs, error: failed.extend(docs))
    assert [doc.text for doc in nlp.pipe(texts[:3])] == [texts[0], texts[2]]
    assert [doc.text for doc in failed] == [texts[1]]
