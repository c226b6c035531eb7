import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.extensions.negations import Negation
from spacy_negnap.lang import load_language
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.ml.scope.candidates import CandidateFinder
from spacy_negnap.pipeline.scope_passages import DocPassages

NLP = spacy.blank("en")
LEXICON = Lexicon()
FINDER = CandidateFinder(load_language(), ["no", "on the contrary"])


def passages(text):
    return DocPassages(NLP(text), (), LEXICON, use_sents=False).sentences()


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Denies:\n- fever\n- rash", ["Denies :", "Denies : - fever", "Denies : - rash"]),
        ("No rubs.,ABDOMEN: soft", ["No rubs . ,", "ABDOMEN : soft"]),
        ("+cough -chills", ["+ cough - chills"]),
        ("Any fever? No.", ["Any fever ? No ."]),
        ("Was he ill? He was not.", ["Was he ill ?", "He was not ."]),
    ],
)
def test_an_item_is_read_after_its_header(text, expected):
    assert [" ".join(passage.words) for passage in passages(text)] == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("An instructive inquiry under the disc, unless it is united", []),
        ("Impossibly untidy, helplessly afebrile", ["Im", "un", "less", "a"]),
        ("On the contrary, no sign of it is absent", ["On the contrary", "no", "is absent"]),
        ("Skin - warm, gram negative", []),
        ("- rash\n- itch\n\n-fever", ["-"]),
    ],
)
def test_what_could_be_a_cue(text, expected):
    candidates = [cells for passage in passages(text) for cells in FINDER(passage)]
    assert [" ".join(cells.values()) for cells in candidates] == expected


PARTS = ["no", "Denies:", "\n", "\n- ", " ", "\t", ".,", "?", "☐", "-", "rash", "É", "\r\n", ". "]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.data())
def test_every_word_is_read_and_a_given_cue_comes_back(text, data):
    doc = NLP(text)
    tokens = [token for token in doc if not token.is_space]
    cues = []
    if tokens:
        token = data.draw(st.sampled_from(tokens))
        cues.append(doc[token.i : token.i + 1])
    view = DocPassages(doc, [Negation((cue,)) for cue in cues], LEXICON, use_sents=False)
    assert "".join(view.words) == "".join(text.split())
    assert {i for indices in view.word_indices for i in indices} == set(range(len(view.words)))
    found = view.to_negations(view.sentences())
    found_cues = [[span.text for span in negation.cue] for negation in found]
    assert found_cues == [[cue.text] for cue in cues]
