import pytest
import spacy
from spacy.tokens import Doc

from spacy_negnap.errors import NegnapError
from spacy_negnap.extensions.negations import Negation
from spacy_negnap.training.scope_reader import create_scope_corpus

TEXTS = [
    "She did not ring the bell, but he waited.",
    "The room was untidy.",
    "It was neither red nor green.",
    "No, thank you.",
    "The pain is harmless.\n\nHe doesn’t smoke.",
    "",
    " \n",
    "\u200b \ufeff",
]


def texts(doc):
    """For each negation, the texts of its cue, its scope and its event."""
    return [[[span.text for span in part] for part in negation] for negation in doc._.negations]


def cue_texts(doc):
    return [cue for cue, _, _ in texts(doc)]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_scope", config=config)
    return nlp


@pytest.mark.parametrize(
    "text, expected",
    [
        (TEXTS[0], [(["not"], ["She did", "ring the bell"])]),
        (TEXTS[1], [(["un"], ["The room was", "tidy"])]),
        (TEXTS[2], [(["neither", "nor"], ["It was", "red", "green"])]),
        (TEXTS[3], [(["No"], [])]),
        # The patient has the pain, so it is outside the scope.
        (TEXTS[4], [(["less"], ["is harm"]), (["n’t"], ["He does", "smoke"])]),
        (
            "I do not say that he never came.",
            [(["not"], ["I do", "say that he never came"]), (["never"], ["he", "came"])],
        ),
        ("Was he ill? He was not.", [(["not"], ["He was"])]),
        ("She denies fever, chills or cough.", [(["denies"], ["She", "fever, chills or cough"])]),
        ("Impression: infection under the incision.", []),
    ],
)
def test_the_bundled_model_on_raw_text(scope_nlp, text, expected):
    assert [(cue, scope) for cue, scope, _ in texts(scope_nlp(text))] == expected


def test_events_and_token_flags(scope_nlp):
    doc = scope_nlp(TEXTS[0])
    ((_, _, event),) = texts(doc)
    assert event == ["ring"]
    assert [token.i for token in doc if token._.in_negation_scope] == [0, 1, 3, 4, 5]


def test_results_do_not_depend_on_batches_workers_or_storage(scope_nlp, tmp_path):
    alone = [texts(scope_nlp(text)) for text in TEXTS]
    assert [texts(doc) for doc in scope_nlp.pipe(TEXTS)] == alone
    assert [texts(doc) for doc in scope_nlp.pipe(TEXTS, n_process=2, batch_size=3)] == alone
    scope_nlp.to_disk(tmp_path)
    assert [texts(doc) for doc in spacy.load(tmp_path).pipe(TEXTS)] == alone
    assert texts(pipeline().from_bytes(scope_nlp.to_bytes())(TEXTS[0])) == alone[0]


def test_a_sentence_longer_than_the_encoder_is_read_to_its_end(scope_nlp):
    doc = scope_nlp("we walked on and " * 200 + "x" * 5000 + " and then he did not speak")
    assert cue_texts(doc)[-1] == ["not"]
    assert doc[-1]._.in_negation_scope
    dense = scope_nlp("no " + "qzxjvkqzxjvk " * 300)
    assert cue_texts(dense)[0] == ["no"]


def test_given_cues_are_kept_even_across_sentences():
    nlp = pipeline(cues="given")
    doc = nlp.make_doc("He would not go. Nor would she.")
    doc._.negations = [Negation((doc[2:3], doc[5:6]), scope=(doc[4:5],))]
    ((cue, scope, _),) = texts(nlp(doc))
    assert cue == ["not", "Nor"]
    assert scope[0] == "He would"


def test_cues_from_the_lexicon():
    nlp = pipeline(cues="negation_cues")
    with pytest.raises(NegnapError, match="before this one"):
        nlp("No rash.")
    nlp.add_pipe("negation_cues", first=True)
    doc = nlp("She is not only tired but ill. The film shows no evidence of fracture.")
    ((_, scope, _),) = texts(doc)
    assert scope[-1].endswith("fracture")


def test_use_sents_follows_the_docs_boundaries():
    words = ["he", "has", "no", "cough", "fever"]
    for use_sents in (True, False):
        nlp = pipeline(use_sents=use_sents)
        doc = nlp(Doc(nlp.vocab, words, sent_starts=[True, False, False, False, True]))
        assert doc[-1]._.in_negation_scope != use_sents


def test_initializing_keeps_the_bundled_model_and_updating_changes_it(story_file):
    nlp = pipeline()
    optimizer = nlp.initialize()
    assert cue_texts(nlp(TEXTS[1])) == [["un"]]
    example = next(create_scope_corpus(story_file)(nlp))
    example.reference._.negations = [Negation((example.reference[4:5],))]
    optimizer.learn_rate = 2e-4
    for _ in range(8):
        nlp.update([example], sgd=optimizer)
    assert cue_texts(nlp(example.text)) == [["the"]]
