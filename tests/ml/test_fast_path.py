import os
import random

import numpy as np
import pytest
import spacy
import torch
from tokenizers import Tokenizer

from spacy_negnap import set_threads
from spacy_negnap.adapt.examples import check_set
from spacy_negnap.formats.rows import ranges_of
from spacy_negnap.ml.encoder import onnx_graph, weights
from spacy_negnap.ml.encoder.onnx_session import SHIPPED_GRAPHS
from spacy_negnap.ml.mention.one_pass import OnePassNetwork
from spacy_negnap.ml.network_files import (
    BUNDLED_MODELS,
    SETTINGS_FILE,
    write_files,
)
from spacy_negnap.ml.pausable import finish
from spacy_negnap.ml.scope.one_pass import OnePassScope
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.text.contexts import find_contexts
from spacy_negnap.training.mention_reader import row_to_example


@pytest.fixture(scope="module")
def items():
    return [(row["text"], ranges_of(row)) for row in check_set()[::3]]


def test_scores_are_identical_in_any_batch_and_with_any_threads(bundled, items):
    classifier = bundled.get_pipe("negation_classifier")
    threads = torch.get_num_threads()
    try:
        set_threads(2)
        together = classifier.assess(items)
        set_threads(1)
        assert [classifier.assess([item])[0] for item in items] == together
    finally:
        set_threads(threads)


def test_it_is_the_default_and_agrees_with_pytorch(items):
    classifier = load_classifier()
    classifier.network.student = None
    fast = [mention.score for found in classifier.assess(items) for mention in found]
    assert classifier.network.encoder._module is None
    classifier.network.encoder.use_fast_path = False
    classifier.network.forget_copies()
    slow = [mention.score for found in classifier.assess(items) for mention in found]
    assert fast != slow and np.abs(np.subtract(fast, slow)).mean() < 0.008


def test_no_product_saturates_on_this_processor():
    """The largest weights meet the largest activations."""
    config = {"hidden_size": 64}
    tensors = {onnx_graph.WORDS: np.zeros((1, 64), "f"), "wide.weight": np.ones((16, 64), "f")}
    graph = onnx_graph._BertGraph(config, tensors)
    rows = graph.node("Gather", "words", "ids")
    graph.product(graph.node("Reshape", rows, graph.integers(-1, 1, 64)), "wide")
    ones = np.ones((1, 64), "f")
    zeros = [np.zeros((1, 4), np.int64)]
    tables = dict.fromkeys(("words", "word_scales", "feature_table", "positions"), ones)
    batch = dict.fromkeys(("ids", "features", "rows"), zeros)
    ((result,),) = graph.session().run(None, batch | tables)
    np.testing.assert_allclose(result, 64, rtol=0.01)


def test_the_last_layer_gives_the_wanted_pieces_the_states_of_a_whole_pass(bundled):
    encoder = bundled.get_pipe("negation_classifier").network.encoder
    rng = np.random.default_rng(0)
    inputs = [
        encoder.make_input(rng.integers(999, 9999, length), rng.integers(0, 9, (length, 4)))
        for length in rng.integers(1, 30, 12)
    ]
    whole = encoder.predict(inputs)
    wanted = rng.choice(len(whole), 8, replace=False)
    some = finish(encoder.predicting(inputs, wanted))
    assert np.array_equal(some[wanted], whole[wanted])
    assert np.count_nonzero(some.any(axis=1)) == len(wanted)


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_context_is_read_the_same_alone_and_among_others(language):
    classifier = load_classifier(language=language, lexicon={"PREN": ["zilch"]})
    network = classifier.network
    rng = random.Random(0)
    parts = ["no", "zilch", "fever", "x-ray", "☑", "\n", "\n  ", "   ", "\x07", "é", ":", " ", " "]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 12))) for _ in range(300)]
    contexts = []
    for text in texts:
        mention = rng.randrange(len(text)), len(text)
        found = find_contexts(text, [mention], classifier.lexicon, gate=False)
        contexts += [placed.context for placed in found]
    for context, together in zip(contexts, network.to_pieces(contexts), strict=True):
        (alone,) = network.to_pieces([context])
        assert all(map(np.array_equal, alone, together))
        assert all(0 <= start < end <= len(alone.ids) for start, end in alone.mentions + alone.cues)


def test_remembered_words_give_the_tokenizers_own_pieces(items):
    for language in ("en", "es"):
        wordpieces = load_classifier(language=language).network.encoder.wordpieces
        tokenizer = Tokenizer.from_str(wordpieces.tokenizer_json)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        for text in (" ".join(text.split()) for text, _ in items):
            whole = tokenizer.encode(text, add_special_tokens=False)
            pieces = wordpieces(text)
            assert pieces.ids.tolist() == whole.ids
            assert pieces.ends.tolist() == [end for _, end in whole.offsets]


def test_a_model_in_training_never_answers_or_saves_from_stale_weights(tmp_path):
    nlp = spacy.blank("en")
    classifier = nlp.add_pipe("negation_classifier")
    question = [("No fever.", [(3, 8)])]
    assert classifier.assess(question)[0][0].negated
    lie = row_to_example(
        nlp, {"text": "No fever.", "spans": [{"start": 3, "end": 8, "negated": False}]}
    )
    optimizer = nlp.resume_training()
    optimizer.learn_rate = 3e-4
    scores = []
    for _ in range(2):
        for _ in range(4):
            nlp.update([lie], sgd=optimizer)
        scores.append(classifier.assess(question)[0][0].score)
    assert classifier.network.encoder.runs_fast
    assert scores[0] != scores[1]
    assert scores[1] < 0.5
    nlp.to_disk(tmp_path)
    assert load_classifier(tmp_path).assess(question)[0][0].score == scores[1]


def test_workers_do_not_hang_after_the_parent_has_used_its_threads(python):
    program = """
import spacy, torch, spacy_negnap
spacy_negnap.set_threads(2)
torch.ones(900, 900) @ torch.ones(900, 900)
nlp = spacy.blank("en")
nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "fever"}])
nlp.add_pipe("negation_classifier").network.encoder.use_fast_path = False
nlp("No fever.")
import signal; signal.alarm(120)
print([doc.ents[0]._.negated for doc in nlp.pipe(["No fever."] * 2, n_process=2, batch_size=1)])
"""
    assert python("-c", program).stdout.strip() == "[True, True]"


def test_the_shipped_graphs_are_those_that_onnx_builds():
    """To write them again, run this with NEGNAP_WRITE_GRAPHS=1."""
    graphs = []
    for path in BUNDLED_MODELS.glob(f"*/{SETTINGS_FILE}"):
        kind = OnePassScope if path.parent.name == "scope" else OnePassNetwork
        network = kind.from_disk(path.parent)
        for part in filter(None, (network, getattr(network, "student", None))):
            backbone = weights.under("backbone.", part.encoder.tensors)
            graphs.append(onnx_graph.bert_graph(part.encoder.settings["config"], backbone))
    built = {graph.path: graph.to_bytes() for graph in graphs}
    if os.environ.get("NEGNAP_WRITE_GRAPHS"):
        write_files(SHIPPED_GRAPHS, {path.name: content for path, content in built.items()})
    assert {path: path.read_bytes() for path in SHIPPED_GRAPHS.iterdir()} == built
