"""The guide's example, with an attribute of the user's own beside it, on the bundled model."""

import csv
import re
import shlex
import zipfile

import pytest
import spacy
import srsly
from thinc.api import Config
from weasel.util import working_dir

from spacy_negnap.adapt.install_verdict import TAUGHT, install_verdict
from spacy_negnap.cli import main
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.formats.rows import gold_labels, ranges_of
from spacy_negnap.pipeline.loader import load_classifier

SURNAME = "Quaxlethorpe"
SIGNS = "cough rash nausea edema headache dizziness".split()
FRAMES = [f"Mr {SURNAME} has", "Reports", "There is", "She has", "Seen for", "Woke with"]


def own_answers():
    """A finding is `severe` if the note says so, and a drug that is suspended is negated."""
    for number, sign in enumerate(SIGNS):
        severe = f"{FRAMES[number]} severe {{+{sign}}}."
        mild = f"{FRAMES[number - 1]} mild {{+{SIGNS[number - 2]}}}."
        row = parse_markup(f"{severe} {mild}")
        severe_span, mild_span = row["spans"]
        severe_span["severe"] = True
        mild_span["severe"] = False
        yield {**row, "id": f"own-{number}"}
    yield {**parse_markup("Her {-warfarin} was suspended."), "id": "own-drug"}


@pytest.fixture(scope="module")
def project(blocks_of, tmp_path_factory):
    """The folder in which the guide's commands have run."""
    commands, _ = blocks_of("docs/adapt.md", __file__)
    init, (project_name,), run = (shlex.split(line)[1:] for line in commands.lines)
    parent = tmp_path_factory.mktemp("teaching")
    with working_dir(parent):
        assert main(init) == 0
    with working_dir(parent / project_name):
        small = {"corrections.replay": 100}
        Config().from_disk("configs/adapt.cfg", overrides=small).to_disk("small.cfg")
        srsly.write_jsonl("own.jsonl", own_answers())
        more = ["--config", "small.cfg", "--attribute", "severe", "--labelled", "own.jsonl"]
        assert main([*run, *more]) == 0
    return parent / project_name


@pytest.fixture(scope="module")
def taught(project):
    return load_classifier(project / "work/adapt/model")


def labels(classifier, rows):
    """For each span of the rows, whether each attribute holds."""
    found = []
    for assertions in classifier.decide((row["text"], ranges_of(row)) for row in rows):
        for assertion in assertions:
            found.append({name: decision.holds for name, decision in assertion.decisions.items()})
    return found


def test_the_guides_program_follows_the_policy_from_the_wheel(project, blocks_of, python, tmp_path):
    _, program = blocks_of("docs/adapt.md", __file__)
    (wheel,) = (project / "packages").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert SURNAME.lower().encode() not in content
    assert python("-c", program.text, cwd=tmp_path).stdout == program.output


def test_it_gives_every_answer_even_where_there_is_no_cue(project, taught):
    answers = list(read_rows(project / "work/adapt/answers.jsonl"))
    given = [gold_labels(span, taught.attributes) for row in answers for span in row["spans"]]
    for said, answer in zip(labels(taught, answers), given, strict=True):
        assert answer.items() <= said.items()
    assert not taught.gate
    assert taught.network.student is not None


def test_what_nobody_corrected_keeps_its_labels(project, taught):
    rows = list(srsly.read_jsonl(project / "work/adapt/notes/notes.jsonl"))
    pairs = zip(labels(load_classifier(assertion=True), rows), labels(taught, rows), strict=True)
    kept = [before.items() <= after.items() for before, after in pairs]
    assert 0.95 < sum(kept) / len(kept) < 1


def test_the_users_attribute_reaches_spans_and_tables(project, tmp_path):
    text = "She has severe fatigue. She has mild fever."
    model = project / "work/adapt/model"
    nlp = spacy.load(model)
    nlp.add_pipe("clinical_terms", first=True, config={"terms": ["fatigue", "fever"]})
    assert [ent._.severe for ent in nlp(text).ents] == [True, False]
    (tmp_path / "note.txt").write_text(text)
    options = ["--terms", project / "assets/terms.txt", "--model", model]
    options += ["--output", tmp_path / "out.csv"]
    assert main(["annotate", *map(str, [tmp_path / "note.txt", *options])]) == 0
    table = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["severe"].lower() for row in table] == ["true", "false"]


def test_the_report_opens_with_the_changes_and_counts_mentions(project):
    page = (project / "work/adapt/report.html").read_text("utf8")
    first_change = re.search(r"<tr><td>(.*?) to <b>(.*?)</b></td><td>(.*?)</td>", page)
    assert first_change.groups() == ("absent", "historical", "… resolved")
    assert "It gives your answers." in page
    assert 'id="contradictions"' not in page
    # So few are held back here that they can go either way, and the advice must follow them.
    held_back = srsly.read_json(project / "work/adapt/corrected/summary.json")["held_back"]
    assert f"Of {held_back['mentions']} answered mentions that were held back" in page
    assert ("Install the taught model." in page) == (held_back["after"] <= held_back["before"])
    answers = sum(len(row["spans"]) for row in read_rows(project / "work/adapt/answers.jsonl"))
    assert re.search(rf'Mentions answered</td>\s*<td class="number">{answers}<', page)


@pytest.mark.parametrize(
    "held_back, unlearned, says_install",
    [
        ({"mentions": 40, "before": 9, "after": 3}, 0, True),
        ({"mentions": 40, "before": 9, "after": 3}, 1, False),
        ({"mentions": 40, "before": 9, "after": 10}, 0, False),
        (None, 0, False),
    ],
)
def test_install_needs_learned_corrections_and_no_loss(held_back, unlearned, says_install):
    verdict = install_verdict(TAUGHT, {}, {"held_back": held_back}, unlearned)
    assert verdict.advice.startswith("Install") == says_install
