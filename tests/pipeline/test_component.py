import json
import pickle
import warnings
from unittest.mock import Mock

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

from spacy_negnap import InputError, NegnapError, NegnapWarning
from spacy_negnap.pipeline.doc_text import text_of

NOTES = ["She denies fever but has a cough.", "", "No rash.\nCough: yes", "Fever since May."]


def pipeline(lang="en", **config):
    nlp = spacy.blank(lang)
    patterns = [{"label": "FINDING", "pattern": [{"LOWER": w}]} for w in ("fever", "cough", "rash")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("negation_classifier", config=config)
    return nlp


def results(doc):
    return [
        (e.text, e._.negated, e._.negation_score, e._.negation_cue and e._.negation_cue.text)
        for e in doc.ents
    ]


def labels(nlp, text):
    return [entity._.negated for entity in nlp(text).ents]


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def test_works_at_once_and_leaves_sentences_alone(nlp):
    with warnings.catch_warnings():
        warnings.simplefilter("error", NegnapWarning)
        doc = nlp(NOTES[0])
    fever, cough = doc.ents
    assert fever._.negated is True and fever._.negation_score > 0.9
    assert fever._.negation_cue.text == "denies"
    assert cough._.negated is False and cough._.negation_score < 0.1
    assert cough._.negation_cue is None
    assert doc[:1]._.negated is None and doc[:1]._.negation_score is None
    assert not doc.has_annotation("SENT_START")


@pytest.mark.parametrize(
    "text, cue",
    [
        ("Denies headache, dizziness or fever; no thyromegaly.", "Denies"),
        ("Although he does not smoke, fever was ruled out.", "was ruled out"),
    ],
)
def test_the_cue_is_the_one_that_negates_and_not_the_nearest(nlp, text, cue):
    assert nlp(text).ents[0]._.negation_cue.text == cue


def test_a_cue_inside_a_token_has_exact_offsets(nlp):
    assert nlp("2.No rash").ents[0]._.negation_cue_offsets == (2, 4)


def test_no_cue_costs_no_model_call_unless_the_gate_is_off():
    for gate, expected in ((True, 0), (False, 1)):
        nlp = pipeline(gate=gate)
        network = nlp.get_pipe("negation_classifier").network
        network.predicting_batch = Mock(wraps=network.predicting_batch)
        assert labels(nlp, "Fever since May.") == [False]
        assert network.predicting_batch.call_count == expected


@pytest.mark.parametrize("filler", ["headache, ", "#;", "x"])
def test_a_mention_is_never_cut_off(nlp, filler):
    assert labels(nlp, f"Seen for {filler * 1500} and has no fever, {filler * 1500}") == [True]


def test_a_long_list_stays_negated(nlp):
    assert labels(nlp, "Denies " + "headache, nausea, " * 200 + "or fever.") == [True]


@pytest.mark.parametrize(
    "lexicon, text, before, after",
    [
        ({"PREN": ["zorp"]}, "Patient zorp fever today.", False, True),
        ({"PREN": ["shrugs off"]}, "She shrugs off fever.", False, True),
        ({"POSN": ["fizzled out"]}, "The rash fizzled out.", False, True),
        ({"PREN": ["zorp"]}, "Fever zorp today.", False, False),
        ({"PSEUDO": ["no acute"]}, "No acute fever.", True, False),
        ({"TERM": ["or"]}, "No chills or fever.", True, False),
    ],
)
def test_a_lexicon_takes_effect_without_training(nlp, lexicon, text, before, after):
    assert labels(nlp, text) == [before]
    assert labels(pipeline(lexicon=lexicon), text) == [after]
    following = pipeline()
    following.add_pipe("negation_cues", first=True, config={"lexicon": lexicon})
    assert labels(following, text) == [after]


def test_span_groups_types_and_extension_name():
    nlp = pipeline(span_keys=["drugs"], ent_types=["DRUG"], extension_name="negex")
    doc = nlp.make_doc("No fever. Not on aspirin.")
    doc.spans["drugs"] = [Span(doc, 5, 6, "DRUG")]
    doc = nlp(doc)
    assert doc.spans["drugs"][0]._.negex is True and doc.ents[0]._.negex is None


def test_a_second_run_overwrites_the_first(nlp):
    doc = pipeline(threshold=1.0)(nlp("No fever."))
    assert (doc.ents[0]._.negated, doc.ents[0]._.negation_cue) == (False, None)
    with pytest.warns(NegnapWarning):
        assert results(pipeline(ent_types=["DRUG"])(doc)) == [("fever", None, None, None)]


def test_results_survive_storage_joining_and_workers(nlp, tmp_path):
    docs = list(nlp.pipe(NOTES))
    expected = [results(doc) for doc in docs]
    stored = DocBin().from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
    stored.store_user_data = True
    assert [results(doc) for doc in stored.get_docs(spacy.blank("en").vocab)] == expected
    assert results(Doc.from_docs(docs)) == sum(expected, [])
    assert [results(doc) for doc in nlp.pipe(NOTES, n_process=2, batch_size=1)] == expected
    nlp.to_disk(tmp_path)
    # Pickling is how spaCy hands a pipeline to workers on macOS and Windows.
    for copy in (
        spacy.load(tmp_path),
        pipeline().from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert [results(doc) for doc in copy.pipe(NOTES)] == expected
    strict = spacy.load(tmp_path, config={"components.negation_classifier.threshold": 1.0})
    assert labels(strict, "No fever.") == [False]


def test_damaged_or_newer_files_are_refused_clearly(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    folder = tmp_path / "negation_classifier"
    (folder / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="incomplete or damaged"):
        spacy.load(tmp_path)
    description = json.loads((folder / "network.json").read_text())
    assert description["format"] == 2
    (folder / "network.json").write_text(json.dumps({**description, "format": 99}))
    with pytest.raises(InputError, match="format 99.*Upgrade"):
        spacy.load(tmp_path)


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"span_keys": ["sc"]}, "no span group 'sc'"),
        ({"ent_types": ["FINDING", "Drug"]}, "label 'Drug'"),
    ],
)
def test_warnings(settings, message):
    with pytest.warns(NegnapWarning, match=message):
        list(pipeline(**settings).pipe(NOTES))


def test_an_untrained_model_warns(tiny_bert):
    with pytest.warns(NegnapWarning, match="untrained"):
        pipeline(model={"encoder": str(tiny_bert)})("No fever.")


def test_another_librarys_getter_does_not_swallow_results():
    Span.set_extension("negated", getter=lambda span: "theirs", force=True)
    with pytest.warns(NegnapWarning, match="Another library"):
        assert labels(pipeline(), "No fever.") == [True]


def test_initialize_keeps_the_bundled_weights():
    nlp = spacy.blank("en")
    classifier = nlp.add_pipe("negation_classifier")
    nlp.initialize()
    assert classifier.assess([("No fever.", [(3, 8)])])[0][0].negated


def test_bad_settings_and_offsets(nlp):
    with pytest.raises(NegnapError, match="from 0 to 1"):
        pipeline(threshold=50)
    with pytest.raises(NegnapError, match="not within its text"):
        nlp.get_pipe("negation_classifier").assess([("No fever.", [(3, 80)])])


def test_odd_characters_and_special_tokens_are_text(nlp):
    text = "No fever [SEP] <e> \x00\u200b\ud83d."
    mentions = [(3, 8), (19, 21), (2, 3), (0, 0)]
    ((fever, _, blank, empty),) = nlp.get_pipe("negation_classifier").assess([(text, mentions)])
    assert fever.negated and fever.cue == (0, 2)
    assert blank == empty == (False, 0.0, None)


@pytest.mark.parametrize("text", ["", "a", " No  fever \n\tİ😀. ", "x y "])
def test_the_quick_text_is_the_docs_text(nlp, text):
    assert text_of(nlp.make_doc(text)) == text


@pytest.mark.skipif(not hasattr(spacy.Language, "memory_zone"), reason="needs spaCy 3.8")
def test_a_memory_zone_leaves_nothing_behind():
    nlp = pipeline()
    nlp.add_pipe("negation_cues", first=True)
    for name in ("Quaxle", "Blorpe"):
        with nlp.memory_zone():
            assert labels(nlp, f"{name} denies fever.") == [True]
        assert name not in nlp.vocab.strings
