from spacy_negnap.adapt.mentions import mentions_of
from spacy_negnap.adapt.teach.search_ranking import best_examples
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.lexicon import Lexicon


def test_examples_are_near_the_whole_wording_and_of_different_terms():
    lines = [
        "Normal {+gait}.",
        "No change in the size of the {+mass}.",
        "No {-fever}.",
        "No {-fever}.",
        "Has no {-fever}.",
        "No new {-cough}.",
    ]
    mentions = mentions_of(map(parse_markup, lines), Lexicon())

    def best(wording, most):
        return [mention.note["text"] for mention in best_examples(mentions, wording, most)]

    assert best("no", 10) == [
        "No fever.",
        "No new cough.",
        "Has no fever.",
        "No change in the size of the mass.",
        "Normal gait.",
    ]
    assert best("norm", 1) == ["Normal gait."]
