"""Teaching the multilingual model a policy, through the command."""

import srsly
from thinc.api import Config

from spacy_negnap.cli import main
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.formats.rows import ranges_of
from spacy_negnap.pipeline.loader import load_classifier

FINDINGS = "neumonía gastritis celulitis artrosis pancreatitis cirrosis sinusitis colitis".split()
STUDIES = ["La radiografía", "La ecografía", "El cuadro", "La imagen", "El TAC"]


def note(number, finding):
    """At this site "compatible con" is a doubt."""
    study = STUDIES[number % len(STUDIES)]
    other = FINDINGS[number - 3]
    markup = f"{study} es compatible con {{U|{finding}}}. Tiene {{P|{other}}}. Sin {{N|fiebre}}."
    return parse_markup(markup) | {"id": f"note-{number}"}


def test_spanish_answers_change_a_wording_and_nothing_else(root, tmp_path):
    notes = [note(number, finding) for number, finding in enumerate(FINDINGS)]
    srsly.write_jsonl(tmp_path / "notes.jsonl", notes)
    srsly.write_jsonl(tmp_path / "answers.jsonl", notes[:6])
    small = Config().from_disk(root / "configs/adapt.cfg", overrides={"corrections.replay": 60})
    small.to_disk(tmp_path / "small.cfg")
    inputs = [tmp_path / "notes.jsonl", "--language", "es", "--assertion", "--work", tmp_path]
    inputs += ["--labelled", tmp_path / "answers.jsonl", "--config", tmp_path / "small.cfg"]
    assert main(["adapt", "ask", *map(str, inputs)]) == 0
    assert main(["adapt", "report", "--work", str(tmp_path)]) == 0

    def words(classifier):
        unseen = note(2, "apendicitis")
        (assertions,) = classifier.decide([(unseen["text"], ranges_of(unseen))])
        return [assertion.word for assertion in assertions]

    assert words(load_classifier(assertion=True, language="es")) == ["present", "present", "absent"]
    assert words(load_classifier(tmp_path / "model")) == ["possible", "present", "absent"]
