import numpy as np
import pytest

from spacy_negnap.lexicon import Lexicon
from spacy_negnap.ml.mention.items import TrainingItem
from spacy_negnap.ml.network_files import SHARED_FILE, read_files
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.mention_items import fine_tune, to_items
from spacy_negnap.training.written import read_written
from spacy_negnap.types import ATTRIBUTES


@pytest.fixture(scope="module")
def items(root) -> list[TrainingItem]:
    rows = read_written(root / "assets/assertion").held_out[::2]
    return to_items(rows, Lexicon(), ATTRIBUTES, gate=False)


def scores(network, items):
    network.forget_copies()
    return network.predict([item.context for item in items], ATTRIBUTES).scores


def test_the_student_answers_much_and_changes_few_labels(items):
    network = load_classifier().network
    together = scores(network, items)
    network.student = None
    alone = scores(network, items)
    assert 0.5 < (together != alone).mean() < 1
    assert ((together >= 0.5) != (alone >= 0.5)).mean() < 0.01


def test_a_saved_model_keeps_its_student_and_needs_no_shared_file(items, root, tmp_path):
    network = load_classifier().network
    network.to_disk(tmp_path)
    assert np.array_equal(
        scores(network.from_disk(tmp_path), items[:40]), scores(network, items[:40])
    )
    assert SHARED_FILE.name.encode() not in read_files(tmp_path)["network.json"]
    assert SHARED_FILE.name in (root / "spacy_negnap/models/classifier/network.json").read_text()


def test_training_drops_the_student(items):
    network = load_classifier().network
    assert network.student is not None
    fine_tune(network, items[:2], epochs=1, batch_size=2, learn_rate=1e-5, seed=0, title="")
    assert network.student is None and network.clone().student is None


def test_the_heads_give_the_same_logits_in_numpy_and_in_pytorch(items):
    network = load_classifier().network
    encoded = network.encode(item.context for item in items[:30])
    in_pytorch, states = network.forward(encoded)
    in_numpy = network.logits(states.detach().numpy(), encoded)
    assert tuple(in_numpy) == ATTRIBUTES
    for attribute, logits in in_numpy.items():
        np.testing.assert_allclose(logits, in_pytorch[attribute].detach().numpy(), atol=1e-3)


def test_remembered_answers_are_the_same_and_are_bounded(items, monkeypatch):
    monkeypatch.setattr("spacy_negnap.ml.mention.network._CONTEXTS_REMEMBERED", 10)
    network = load_classifier().network
    expected = scores(network, items[:60])
    network.forget_copies()
    remembered = []
    for item in items[:60]:
        network.predict([item.context], ATTRIBUTES)
        remembered.append(network.predict([item.context], ATTRIBUTES).scores)
    assert np.allclose(np.concatenate(remembered), expected, rtol=0, atol=1e-9)
    assert len(network._remembered) <= 11
