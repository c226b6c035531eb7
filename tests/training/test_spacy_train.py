import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train
from spacy.tokens import DocBin

from spacy_negnap import InputError, NegnapError
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.ml.mention.cropping import crop
from spacy_negnap.ml.mention.features import ContextPieces
from spacy_negnap.pipeline.loader import load_classifier, load_pipeline
from spacy_negnap.text.contexts import find_contexts
from spacy_negnap.training.mention_reader import row_to_example


def train_toy(root, tmp_path, rows, encoder, config, **overrides):
    srsly.write_jsonl(tmp_path / "rows.jsonl", rows)
    overrides = {
        "paths.train": str(tmp_path / "rows.jsonl"),
        "paths.dev": str(tmp_path / "rows.jsonl"),
        "vars.encoder": str(encoder),
        "vars.steps": 120,
        "vars.learn_rate": 0.004,
        "training.optimizer.learn_rate.warmup_steps": 10,
        "training.eval_frequency": 60,
        "training.batcher.size": 16,
        **overrides,
    }
    train(root / "configs" / f"{config}.cfg", tmp_path / "out", overrides=overrides)
    return spacy.load(tmp_path / "out" / "model-best")


@pytest.mark.parametrize("config", ["classifier", "marker", "listener"])
def test_spacy_train_overfits_saves_and_reloads(
    root, tmp_path, toy_rows, tiny_bert, marked_doc, config
):
    nlp = train_toy(root, tmp_path, toy_rows, tiny_bert, config)
    assert nlp.meta["performance"]["negation_f"] == 1.0
    docs = nlp.pipe([marked_doc(nlp, "No {-rash} but has {+pain}."), nlp.make_doc("")])
    rash, pain = next(docs).ents
    assert (rash._.negated, rash._.negation_cue.text, pain._.negated) == (True, "No", False)
    files = {path.suffix for path in (tmp_path / "out/model-best/negation_classifier").iterdir()}
    assert files <= {".json", ".safetensors", ".txt", ".msgpack"}


def test_the_listener_shares_its_transformer_with_ner(root, tmp_path, toy_rows, tiny_bert):
    config = spacy.util.load_config(root / "configs/listener.cfg")
    listener = config["components"]["negation_classifier"]["model"]["tok2vec"]
    parser = {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "ner",
        "extra_state_tokens": False,
        "hidden_width": 32,
        "maxout_pieces": 2,
        "use_upper": False,
    }
    config["components"]["ner"] = {"factory": "ner", "model": {**parser, "tok2vec": dict(listener)}}
    config["nlp"]["pipeline"].insert(1, "ner")
    for corpus in config["corpora"].values():
        corpus["gold_mentions"] = False
    (tmp_path / "configs").mkdir()
    config.to_disk(tmp_path / "configs/shared.cfg", interpolate=False)
    nlp = train_toy(tmp_path, tmp_path, toy_rows, tiny_bert, "shared")
    doc = nlp("No rash but has pain.")
    assert [(ent.text, ent._.negated) for ent in doc.ents] == [("rash", True), ("pain", False)]


def test_spacy_evaluate_scores_gold_mentions(bundled, toy_rows, tmp_path):
    references = [row_to_example(bundled, row).reference for row in toy_rows[:20]]
    DocBin(docs=references, store_user_data=True).to_disk(tmp_path / "dev.spacy")
    bundled.to_disk(tmp_path / "model")
    assert evaluate(str(tmp_path / "model"), tmp_path / "dev.spacy")["negation_f"] == 1.0


def test_training_without_labels_is_an_error(root, tmp_path, tiny_bert):
    with pytest.raises(InputError, match="no mention in it has a label"):
        train_toy(root, tmp_path, [{"text": "No rash."}], tiny_bert, "classifier")


def test_a_checkpoint_scores_as_it_does_in_transformers(semeval_checkpoint):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(semeval_checkpoint)
    model = AutoModelForSequenceClassification.from_pretrained(semeval_checkpoint).eval()
    marked = ["No<e> rash</e> but has pain.", "No rash but has<e> pain</e>."]
    expected = []
    for text in marked:
        logits = model(**tokenizer(text, return_tensors="pt")).logits
        expected.append(logits.softmax(1)[0, 1].item())
    notes = [("No rash but has pain.", [(3, 7), (16, 20)])]
    (assessments,) = load_classifier(semeval_checkpoint).assess(notes)
    assert [assessment.score for assessment in assessments] == pytest.approx(expected, abs=1e-5)
    assert [assessment.negated for assessment in assessments] == [True, False]


def test_markers_come_only_from_the_mention_and_fit_128_pieces(semeval_checkpoint):
    network = load_classifier(semeval_checkpoint).network
    text = "No <e> </s> " + "zq " * 90 + "rash " + "zq " * 90
    (placed,) = find_contexts(text, [(282, 286)], Lexicon())
    ids = network.encode([placed.context]).inputs[0].ids.tolist()
    opens, closes, rash = map(network.encoder.wordpieces.token_id, ("<e>", "</e>", "Ġrash"))
    assert len(ids) == 128
    assert ids.count(opens) == 1
    assert ids.count(network.encoder.wordpieces.token_id("</s>")) == 1
    assert ids[ids.index(opens) :][:3] == [opens, rash, closes]


def test_a_crop_always_keeps_both_ends_of_its_mention():
    rng = np.random.default_rng(0)
    for _ in range(500):
        length = int(rng.integers(2, 90))
        room = int(rng.integers(8, 40))
        start, end = sorted(rng.choice(length + 1, 2, replace=False).tolist())
        features = np.zeros((length, 3), int)
        whole = ContextPieces(np.arange(length), features, [(start, end)], [(0, 1)])
        window = crop(whole, 0, room)
        ((first, last),) = window.mentions
        assert len(window.ids) == min(room, length)
        assert (window.ids[first], window.ids[last - 1]) == (start, end - 1)


def test_pickled_weights_are_never_loaded(tmp_path, tiny_bert):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).write_bytes((tiny_bert / name).read_bytes())
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(NegnapError, match="never loaded"):
        load_pipeline(tmp_path)("text")
