from itertools import pairwise, product

import pytest
import torch

from spacy_negnap.ml.scope.cells import scope_cells
from spacy_negnap.ml.scope.crf import CRF
from spacy_negnap.ml.scope.cues import Affixes, cue_tags, cues_from_tags
from spacy_negnap.ml.scope.tags import AFTER, BEFORE, FIRST, GAP, INSIDE, LAST, ONLY, scope_tags
from spacy_negnap.ml.scope.universal_tags import universal_tag


@pytest.mark.parametrize("seed", range(4))
def test_the_crf_agrees_with_listing_every_path(seed):
    torch.manual_seed(seed)
    follows = [[0, 1], [1, 2], [0, 2]]
    first = [0, 1]
    last = [1, 2]
    crf = CRF(follows, first=first, last=last)
    transitions = torch.randn(3, 3)
    emissions = torch.randn(3, 4, 3)
    lengths = [4, 1, 3]
    is_word = torch.arange(4) < torch.tensor(lengths)[:, None]
    losses = crf.loss(transitions, emissions, torch.ones(3, 4, dtype=torch.long), is_word)
    best_by_tag = crf.max_marginals(transitions.numpy(), emissions.numpy(), lengths)
    for row, path in enumerate(crf.decode(transitions.numpy(), emissions.numpy(), lengths)):
        scores = {}
        for tags in product(range(3), repeat=lengths[row]):
            moves = list(pairwise(tags))
            are_moves_allowed = all(after in follows[before] for before, after in moves)
            if tags[0] in first and tags[-1] in last and are_moves_allowed:
                emitted = sum(emissions[row, i, tag] for i, tag in enumerate(tags))
                scores[tags] = emitted + sum(transitions[move] for move in moves)
        assert tuple(path) == max(scores, key=scores.get)
        expected = torch.stack(list(scores.values())).logsumexp(0) - scores[(1,) * lengths[row]]
        assert losses[row].item() == pytest.approx(expected.item(), abs=1e-4)
        for word, tag in product(range(lengths[row]), range(3)):
            through = [score.item() for tags, score in scores.items() if tags[word] == tag]
            if through:
                assert best_by_tag[row, word, tag] == pytest.approx(max(through), abs=1e-4)
            else:
                assert best_by_tag[row, word, tag] < -1000


@pytest.mark.parametrize(
    "text, tags",
    [
        ("No:c1 , sir", [ONLY, AFTER, AFTER]),
        ("So he:s1 sat and not:c1 I:s1 .:s1", [BEFORE, FIRST, GAP, GAP, INSIDE, LAST, AFTER]),
        ("no:c1 a:s1 , b:s1", [FIRST, INSIDE, INSIDE, LAST]),
    ],
)
def test_scope_tags(marked, text, tags):
    sentence = marked(text)
    assert scope_tags(sentence.words, sentence.negations[0]) == tags


def test_cue_tags_give_back_the_cues(story):
    affixes = Affixes([], []).extended(story)
    assert affixes == Affixes(["un"], ["less"])
    for sentence in story:
        cues = cues_from_tags(sentence.words, cue_tags(sentence), affixes)
        assert cues == [negation.cue for negation in sentence.negations]


@pytest.mark.parametrize(
    "word, cue, scope",
    [
        ("not", "not", {}),
        ("Unfit", "Un", {0: "fit"}),
        ("non-tender", "non", {0: "tender"}),
        ("useless", "less", {0: "use"}),
        ("helplessly", "less", {0: "help"}),
    ],
)
def test_the_papers_affix_rule_ignores_the_network(word, cue, scope):
    assert scope_cells([word], {0: cue}, []) == scope_cells([word], {0: cue}, [0]) == scope


def test_universal_tags():
    tags = ["VBZ", "NOUN", "``", "??"]
    assert [universal_tag(tag) for tag in tags] == ["VERB", "NOUN", "PUNCT", "X"]
