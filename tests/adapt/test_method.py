"""The parts of adapting with no labels: the rules, masking, the search and the choice."""

import random

import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import Doc

from spacy_negnap import NegnapError
from spacy_negnap.adapt.note_groups import note_id_of, split_by_note
from spacy_negnap.adapt.note_sample import sample_notes
from spacy_negnap.adapt.settings import SearchSettings, SelfTrainingSettings
from spacy_negnap.adapt.unlabelled import stage_choice
from spacy_negnap.adapt.unlabelled.items import item_scores, negation_labels
from spacy_negnap.adapt.unlabelled.marker_source import without_tags
from spacy_negnap.adapt.unlabelled.masking import IGNORED, mask_batch
from spacy_negnap.adapt.unlabelled.noun_rules import NounRules
from spacy_negnap.adapt.unlabelled.self_training import pseudo_label, self_train
from spacy_negnap.adapt.unlabelled.threshold_search import (
    Thresholds,
    first_local_minimum,
    search_thresholds,
)
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.ml.mention.features import CUE_COLUMN
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.scoring.mentions import score_labels
from spacy_negnap.training.blending import blend
from spacy_negnap.training.mention_items import to_items

LEXICON = Lexicon()
NOUNS = {"evidence", "diarrhea", "vomit", "fever", "cough", "rash", "pain", "knee", "stairs"}
TRAINING = {"epochs": 1, "batch_size": 16, "learn_rate": 1e-3}


def labels(text, rule):
    """The labels that a method of `NounRules` gives, by word."""
    doc = text if isinstance(text, Doc) else spacy.blank("en")(text)
    rules = NounRules(doc, [token for token in doc if token.lower_ in NOUNS], LEXICON)
    return {doc[index].lower_: label for index, label in rule(rules).items()}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("without evidence of diarrhea, vomit", {"diarrhea": True}),
        ("without any real diarrhea, vomit", {"diarrhea": True}),
        ("Denies fever, cough, or rash.", {"cough": True}),
        ("Fever and cough were absent.", {"fever": True}),
        ("The report can not rule out diarrhea", {"diarrhea": False}),
        ("Fever cannot be excluded", {"fever": False}),
        ("She is not without pain", {"pain": False}),
    ],
)
def test_the_papers_rule(text, expected):
    assert labels(text, NounRules.paper_labels) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Denies fever, cough, or rash.", {"fever": True, "cough": True, "rash": True}),
        ("No fever or cough but has a rash.", {"fever": True, "cough": True, "rash": False}),
        ("Has a rash and no pain in the knee.", {"rash": False, "pain": True}),
        ("No fever, cough persists.", {"fever": True}),
        ("Cannot climb stairs because of pain.", {"pain": False}),
        ("Fever, cough and rash have resolved.", {"fever": True, "cough": True, "rash": True}),
        ("Return if no fever.", {}),
    ],
)
def test_the_scope_rule(text, expected):
    assert labels(text, NounRules.scope_labels) == expected


def test_the_scope_rule_follows_a_parse():
    words = ["No", "pain", "that", "is", "bad", "or", "rash"]
    deps = ["det", "ROOT", "nsubj", "relcl", "acomp", "cc", "conj"]
    vocab = spacy.blank("en").vocab
    assert labels(Doc(vocab, words), NounRules.scope_labels) == {"pain": True}
    parsed = Doc(vocab, words, heads=[1, 1, 3, 1, 3, 1, 1], deps=deps)
    assert labels(parsed, NounRules.scope_labels) == {"pain": True, "rash": True}


@pytest.fixture(scope="module")
def source(semeval_checkpoint):
    return load_classifier(semeval_checkpoint).network


@pytest.fixture(scope="module")
def items(toy_rows):
    return to_items(toy_rows, LEXICON, ["negated"], gate=True)


def joined(inputs):
    """The piece ids and the features of an encoder's inputs, each end to end."""
    ids = np.concatenate([encoder_input.ids for encoder_input in inputs])
    features = np.concatenate([encoder_input.features for encoder_input in inputs])
    return ids, features


def mask(network, items):
    maskable = {item.context for item in items}
    return mask_batch(network, items, maskable, np.random.default_rng(0))


def test_masking_is_robertas_and_spares_cues_and_markers(source, items):
    batch = items * 4
    plain = source.encode([item.context for item in batch]).inputs
    original_ids, original_features = joined(plain)
    masked = mask(source, batch)
    ids, features = joined(masked.encoded.inputs)
    is_masked = masked.word_targets.numpy() != IGNORED
    is_same = ids == original_ids
    has_tag = original_features[:, CUE_COLUMN] != 0
    assert is_same[~is_masked].all()
    assert not has_tag[is_masked].any()

    # Each input has two markers and two special tokens.
    maskable_count = np.count_nonzero(~has_tag) - 4 * len(plain)
    assert is_masked.sum() / maskable_count == pytest.approx(0.15, abs=0.02)
    is_mask_token = ids == source.encoder.wordpieces.mask_id
    assert is_mask_token[is_masked].mean() == pytest.approx(0.8, abs=0.05)
    assert is_same[is_masked].mean() == pytest.approx(0.1, abs=0.04)

    cue_targets = masked.cue_targets.numpy()
    assert has_tag[cue_targets == 1].all()
    assert (cue_targets == 1).sum() >= len(plain) // 4
    assert not features[cue_targets != IGNORED, CUE_COLUMN].any()


def test_the_papers_model_sees_no_tags_and_predicts_cues_in_every_sentence(source, items):
    batch = items * 4
    masked = mask(without_tags(source.clone()), batch)
    _, features = joined(masked.encoded.inputs)
    assert not features.any()
    # Each mention has an input of its own, with two markers and two special tokens.
    mentions = sum(len(item.targets) for item in batch)
    assert (masked.cue_targets == IGNORED).sum() == 4 * mentions
    is_cue = masked.cue_targets == 1
    assert is_cue.sum() >= mentions
    assert (masked.word_targets[is_cue] == IGNORED).all()


@pytest.mark.parametrize(
    "values, expected",
    [
        ([3, 2, 4, 1, 5], 1),
        ([3, 2, 2, 4], 1),
        ([1, 2, 3], None),
        ([3, 2, 1], None),
        ([1, 3, 2, 4], 2),
    ],
)
def test_first_local_minimum(values, expected):
    assert first_local_minimum(values) == expected


def test_search_derives_thresholds_and_leaves_the_source_alone(source, items):
    before = source.to_files()
    settings = SearchSettings(
        sentences=40, affirmed_threshold=None, negated_thresholds=None, **TRAINING
    )
    found = search_thresholds(source, items, settings, seed=0)
    assert source.to_files() == before
    tried = [threshold for threshold, _ in found.curve]
    assert tried == sorted(tried, reverse=True)
    assert found.negated in tried
    # The labels that pass the thresholds are of both classes, and all are right.
    passed = set()
    for item, scores in zip(items, item_scores(source, items), strict=True):
        for label, score in zip(negation_labels(item), scores, strict=True):
            if found.label(score) is not None:
                passed.add((label, found.label(score)))
    assert passed == {(True, True), (False, False)}

    one = settings.model_copy(update={"negated_thresholds": [0.5]})
    assert "no local minimum" in search_thresholds(source, items, one, seed=0).notices[0]


def test_thresholds_that_select_one_class_name_the_setting(source, items):
    settings = SearchSettings(
        sentences=40, affirmed_threshold=1.0, negated_thresholds=[0.6], **TRAINING
    )
    with pytest.raises(NegnapError, match="one class only.*lower `affirmed_threshold`"):
        search_thresholds(source, items, settings, seed=0)


def test_agreement_drops_what_the_second_model_contradicts(source, items):
    contrary = source.clone()
    contrary.settings["negated_index"] = 0
    agreed = pseudo_label(source, source, items, Thresholds(0.5, 0.5), 0.6)
    assert [negation_labels(item) for item in agreed] == [negation_labels(item) for item in items]
    assert pseudo_label(source, contrary, items, Thresholds(0.5, 0.5), 0.6) == []


@pytest.mark.parametrize("epochs, head_is_the_sources", [(2, True), (3, False)])
def test_the_sources_head_is_frozen_at_first(source, items, epochs, head_is_the_sources):
    pretrained = source.clone()
    with torch.no_grad():
        pretrained.head_parameters()[0].add_(1.0)
    settings = SelfTrainingSettings(
        **TRAINING | {"epochs": epochs}, frozen_epochs=2, agreement=None, blends=[]
    )
    network, history = self_train(source, pretrained, items[:16], settings, seed=0)
    pairs = zip(network.head_parameters(), source.head_parameters(), strict=True)
    assert all(torch.equal(*pair) for pair in pairs) == head_is_the_sources
    assert network.to_files() != source.to_files()
    _, history_again = self_train(source, pretrained, items[:16], settings, seed=0)
    assert history_again == history
    halfway = blend(source, pretrained, 0.5).head_parameters()[0]
    assert torch.allclose(halfway, source.head_parameters()[0] + 0.5)


def stage(check_misses=50, gold_misses=50, changed=0, defended=0):
    """A stage that misses so many of a thousand negated mentions in each set."""

    def score(misses):
        predicted = [False] * misses + [True] * (1000 - misses)
        return score_labels([True] * 1000, predicted).to_dict()

    scores = {
        stage_choice.CHECK: score(check_misses),
        stage_choice.GOLD_CHOOSING: score(gold_misses),
    }
    return {"scores": scores, "changed": changed, "defended": defended}


@pytest.mark.parametrize(
    "adapted, is_taken",
    [
        (stage(changed=10, defended=8), True),
        (stage(changed=10, defended=7), False),
        (stage(changed=3, defended=3), False),
        (stage(check_misses=55, changed=10, defended=10), True),
        (stage(check_misses=70, changed=10, defended=10), False),
        (stage(check_misses=5, changed=10), True),
        (stage(check_misses=200, gold_misses=49), True),
        (stage(check_misses=5, gold_misses=51, changed=10, defended=10), False),
    ],
)
def test_a_stage_needs_evidence_and_the_users_labels_outrank_the_rest(adapted, is_taken):
    chosen = stage_choice.best_stage({"source": stage(), "adapted": adapted})
    assert chosen == ("adapted" if is_taken else "source")


def test_labels_are_split_by_note_as_the_review_page_names_them():
    rows = [{"id": f"note {n // 3}#{n}", "text": f"sentence {n}"} for n in range(30)]
    first, second = ({note_id_of(row) for row in half} for half in split_by_note(rows, 2, 0))
    assert len(first) == len(second) == 5
    assert first | second == {f"note {number}" for number in range(10)}


def test_sampling_is_bounded_and_reaches_the_whole_stream():
    notes = ({"id": n, "text": "x" * 100} for n in range(20_000))
    sample, read = sample_notes(notes, 10_000, random.Random(0))
    assert read == 20_000
    assert len(sample) == 101
    assert 35 < sum(note["id"] >= 10_000 for note in sample) < 65
