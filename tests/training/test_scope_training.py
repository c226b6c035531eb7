from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.util import fix_random_seed
from thinc.api import Adam

from spacy_negnap.errors import NegnapError, NegnapWarning
from spacy_negnap.training.scope_reader import create_scope_corpus

CONFIGS = Path(__file__).parents[2] / "configs"
TRANSFORMER = "spacy_negnap.ScopeTransformer.v1"
BILSTM = "spacy_negnap.ScopeBiLSTM.v1"
ONE_PASS = "spacy_negnap.OnePassScope.v1"


def overfit(nlp, story_file, *, steps, rate):
    fix_random_seed(0)
    examples = list(create_scope_corpus(story_file)(nlp))
    nlp.get_pipe("negation_scope").initialize(lambda: examples)
    for _ in range(steps):
        nlp.update(examples, sgd=Adam(rate))
    return examples


def bilstm(vectors, cues="given", **settings):
    nlp = spacy.load(vectors) if vectors else spacy.blank("en")
    model = {"@architectures": BILSTM, "width": 24, "dropout": 0.0, **settings}
    nlp.add_pipe("negation_scope", config={"model": model, "cues": cues, "use_sents": True})
    return nlp


@pytest.mark.parametrize(
    "kind, decoder", [(TRANSFORMER, "crf"), (TRANSFORMER, "tokens"), (ONE_PASS, "crf")]
)
def test_a_transformer_overfits_and_reloads(kind, decoder, small_encoder, story_file, tmp_path):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    model = {"@architectures": kind, "name": small_encoder, "decoder": decoder}
    nlp.add_pipe("negation_scope", config={"model": model})
    with pytest.warns(NegnapWarning, match="untrained"):
        nlp("No tea.")
    examples = overfit(nlp, story_file, steps=200, rate=0.003)
    nlp.to_disk(tmp_path)
    for pipeline in (nlp, spacy.load(tmp_path)):
        scores = pipeline.evaluate(examples)
        assert [scores[key] for key in ("cue_f", "scope_match_b_f", "event_f")] == [1, 1, 1]


@pytest.mark.parametrize(
    "settings", [{"features": "words"}, {"features": "upos", "cnn_init": True, "depth": 3}]
)
def test_a_bilstm_overfits_and_reloads(settings, small_vectors, story_file, tmp_path):
    nlp = bilstm(small_vectors, **settings)
    examples = overfit(nlp, story_file, steps=60, rate=0.01)
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).evaluate(examples)["scope_match_b_f"] == 1


def test_a_bilstm_says_what_it_lacks(small_vectors, story_file):
    with pytest.raises(NegnapError, match="needs word vectors"):
        overfit(bilstm(None), story_file, steps=0, rate=0)
    with pytest.raises(NegnapError, match="does not find cues"):
        overfit(bilstm(small_vectors, cues="model"), story_file, steps=0, rate=0)
    nlp = bilstm(small_vectors, cues="negation_cues")
    nlp.add_pipe("negation_cues", first=True)
    overfit(nlp, story_file, steps=30, rate=0.01)
    with pytest.raises(NegnapError, match="put a tagger earlier"):
        nlp("She did not ring")
    nlp.add_pipe("attribute_ruler", first=True).add([[{}]], {"TAG": "NN"})
    (negation,) = nlp("She did not ring the bell")._.negations
    assert [span.text for span in negation.scope] == ["She did", "ring the bell"]


def test_training_takes_a_taggers_tags_where_the_corpus_has_none(small_vectors, story_file):
    nlp = bilstm(small_vectors)
    examples = list(create_scope_corpus(story_file)(nlp))
    for example in examples:
        for token in example.reference:
            token.tag_ = ""
    pipe = nlp.get_pipe("negation_scope")
    pipe.initialize(lambda: examples)
    assert pipe.network.settings["tags"] == [".", "NN"]


def test_data_with_no_negations_is_refused(small_vectors):
    nlp = bilstm(small_vectors)
    with pytest.raises(NegnapError, match="store_user_data=True"):
        nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("Tea."), {})])


def test_the_reader_filters_and_hides_scopes(story_file):
    examples = list(create_scope_corpus(story_file, unnegated_share=0)(spacy.blank("en")))
    assert len(examples) == 6
    given = [negation for example in examples for negation in example.predicted._.negations]
    assert len(given) == 7
    assert not any(negation.scope or negation.event for negation in given)


@pytest.mark.parametrize("config", ["scope.cfg", "scope_bilstm.cfg"])
def test_spacy_train(config, small_encoder, small_vectors, story_file, tmp_path):
    examples = create_scope_corpus(story_file)(spacy.blank("en"))
    references = [example.reference for example in examples]
    DocBin(store_user_data=True, docs=references).to_disk(tmp_path / "train.spacy")
    overrides = {
        "paths.train": str(tmp_path / "train.spacy"),
        "paths.dev": str(story_file),
        "training.max_steps": 20,
        "training.eval_frequency": 19,
    }
    if config == "scope.cfg":
        overrides["components.negation_scope.model.name"] = small_encoder
        overrides["training.optimizer.learn_rate.initial_rate"] = 0.01
        overrides["training.optimizer.learn_rate.warmup_steps"] = 1
    else:
        overrides["paths.vectors"] = small_vectors
    train(CONFIGS / config, tmp_path / "out", overrides=overrides)
    assert spacy.load(tmp_path / "out/model-best").meta["performance"]["scope_tokens_f"] > 0.6
