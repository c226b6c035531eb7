"""The bundled model on the conventions that docs/scope.md gives for notes."""

import json

import pytest
import spacy

from spacy_negnap.cli import main
from spacy_negnap.errors import NegnapWarning
from spacy_negnap.formats.markup import parse_scope_markup


def texts(doc):
    return [[[span.text for span in part] for part in negation] for negation in doc._.negations]


@pytest.mark.parametrize(
    "markup",
    [
        "⟦He⟧ «denies» ⟦{-pain}, {-nausea} or {-fever}⟧.",
        "«no» ⟦{-fever}⟧, has cough",
        "«denies» ⟦{-pain}⟧ but reports nausea",
        "⟦She⟧ has a cough but «denies» ⟦{-fever}⟧.",
        "Lungs are clear «without» ⟦{-wheezes}⟧.",
        "⟦There is⟧ «no» ⟦evidence of {-thrombosis} in the leg⟧.",
        "«No» ⟦{-change}⟧ in the mass.",
        "⟦The {-rash} has⟧ «resolved».",
        "⟦{-Appendicitis} was⟧ «ruled out».",
        "⟦{-Gout}⟧: «No»\nEczema: Yes",
        "Lungs: «no» ⟦{-wheeze}⟧",
        "⟦ALLERGIES⟧: «No» ⟦known {-allergies}⟧.",
        "«☐» ⟦{-Asthma}⟧ ☒ Gout",
        "+cough «-»⟦{-chills}⟧",
        "«nil» ⟦{-SOB}⟧, mild ankle swelling",
        "«Denies»:\n- ⟦{-nausea}⟧\n- ⟦{-chest pain}⟧\nReports:\n- headache",
        "Soft, «non»⟦{-tender}⟧.",
        "If ⟦it does⟧ «not» ⟦settle⟧, come back.",
        "Irregular pulse and unstable angina.",
        "Cannot exclude pneumonia. Rule out sepsis.",
        "An instructive incident.",
    ],
)
def test_conventions(scope_nlp, markup):
    row = parse_scope_markup(markup)
    assert texts(scope_nlp(row["text"])) == [
        [[row["text"][s["start"] : s["end"]] for s in part] for part in negation.values()]
        for negation in row["negations"]
    ]


def test_a_heading_that_something_else_answers_is_in_no_scope(scope_nlp):
    doc = scope_nlp("Pain: 5/10, no pain at rest.")
    assert [token._.in_negation_scope for token in doc if token.lower_ == "pain"] == [False, True]


def test_a_header_covers_a_list_longer_than_the_encoder(scope_nlp):
    (negation,) = scope_nlp("Denies:\n" + "- chest pain\n" * 150)._.negations
    assert [span.text for span in negation.event] == ["chest pain"] * 150


OWN = {"PREN": ["shrugs off"], "POSN": ["is kaput"], "PSEUDO": ["no show"]}
TEXT = "He shrugs off any pain. The rash is kaput. No show for clinic. No fever."


@pytest.mark.parametrize("holder", ["negation_scope", "negation_cues", "negation_classifier"])
def test_a_users_cues_work_from_any_component_and_are_saved(holder, tmp_path):
    nlp = spacy.blank("en")
    for name in dict.fromkeys(["negation_scope", holder]):
        nlp.add_pipe(name, config={"lexicon": OWN} if name == holder else {})
    nlp.to_disk(tmp_path)
    found = [(cue, event) for cue, _, event in texts(spacy.load(tmp_path)(TEXT))]
    assert found == [(["shrugs off"], ["pain"]), (["is kaput"], ["rash"]), (["No"], ["fever"])]


def test_without_default_cues_only_the_users_are_left():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_scope", config={"lexicon": OWN, "default_cues": False})
    assert [cue for cue, _, _ in texts(nlp(TEXT + " Untidy."))] == [["shrugs off"], ["is kaput"]]


def test_resolve_takes_a_lexicon(tmp_path):
    (tmp_path / "cues.txt").write_text("[PREN]\nshrugs off\n")
    (tmp_path / "note.txt").write_text(TEXT[:23])
    note, cues, output = (str(tmp_path / name) for name in ("note.txt", "cues.txt", "out.jsonl"))
    assert main(["resolve", note, "--lexicon", cues, "-o", output]) == 0
    (negation,) = json.loads((tmp_path / "out.jsonl").read_text())["negations"]
    assert negation["event"] == [{"start": 18, "end": 22, "text": "pain"}]


def test_a_model_that_reads_no_lexicon_says_so(root):
    config = {"components": {"negation_scope": {"default_cues": False}}}
    with pytest.warns(NegnapWarning, match="reads no lexicon"):
        spacy.load(root / "tests/stored/0.1.0/scope-transformer", config=config)(TEXT)
