"""The whole workflow, as a user runs it, on a tiny source."""

import re
import shutil
import statistics
import zipfile

import pytest
import spacy
import srsly
from thinc.api import Config

from spacy_negnap.adapt.examples import check_set
from spacy_negnap.cli import main
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.rows import ranges_of
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.negation_labellers import model_labeller, score_rows

SURNAME = "Quaxlethorpe"
# How many of the example notes are adapted to.
SEEN = 50
# Little data, and rates at which a tiny encoder learns in seconds.
SMALL = {
    "data.sentences": 150,
    "pretraining.replay": 100,
    "pretraining.epochs": 6,
    "pretraining.learn_rate": 0.004,
    "self_training.replay": 100,
    "self_training.learn_rate": 0.001,
    "corrections.replay": 100,
    "corrections.learn_rate": 0.002,
}
GIVEN = {
    "notes": "my notes.jsonl",
    "source": "my source",
    "config": "small.cfg",
    "lexicon": "my cues.txt",
}
UNLABELLED = ["make-pseudo-data", "pretrain", "search-thresholds", "self-train"]


@pytest.fixture(scope="module")
def project(tmp_path_factory, weak_source):
    folder = tmp_path_factory.mktemp("adapt") / "my project"
    assert main(["init", str(folder)]) == 0
    shutil.copytree(weak_source, folder / "my source")
    notes = list(read_rows(folder / "assets/notes.jsonl"))[:SEEN]
    extra = f" Mr {SURNAME} denies <script>fever</script> on day "
    for note in notes:
        note["text"] += extra + note["id"]
    srsly.write_jsonl(folder / "my notes.jsonl", notes)
    (folder / "my cues.txt").write_text("[PREN]\nzorp\n")
    Config().from_disk(folder / "configs/adapt.cfg", overrides=SMALL).to_disk(folder / "small.cfg")
    return folder


@pytest.fixture(scope="module")
def given(project):
    """Two paths are absolute, so that the wheel has some to leave out."""
    return GIVEN | {name: project / GIVEN[name] for name in ("source", "lexicon")}


@pytest.fixture(scope="module")
def first_run(project, given, python):
    """What the first `spacy project run adapt` printed. It has no answers."""
    flags = []
    for name, value in given.items():
        flags += [f"--vars.{name}", value]
    return python("-m", "spacy", "project", "run", "adapt", project, *flags).stdout


@pytest.fixture(scope="module")
def wheel(project, first_run):
    (path,) = (project / "packages").iterdir()
    return path


def negated(model, text, *words):
    mentions = [(text.index(word), text.index(word) + len(word)) for word in words]
    (assessments,) = load_classifier(model).assess([(text, mentions)])
    return [assessment.negated for assessment in assessments]


def run_steps(project, work, steps, **inputs):
    """Run `negnap adapt inputs` and then some steps, until one fails. Gives the exit status."""
    defaults = {
        "notes": project / "my notes.jsonl",
        "source": project / "my source",
        "config": project / "small.cfg",
    }
    flags = [f"--{name}={value}" for name, value in (defaults | inputs).items()]
    status = main(["adapt", "inputs", *flags, "--work", str(work)])
    for step in steps:
        if status == 0:
            status = main(["adapt", step, "--work", str(work)])
    return status


def test_the_questions_are_written_before_any_training(first_run):
    assert first_run.index("Next questions: 200") < first_run.index("Sentences with a cue")


def test_pretraining_learns_the_rules_labels(project, first_run):
    history = srsly.read_json(project / "work/adapt/pretrained/summary.json")["history"]
    losses = [step["negation"] for step in history]
    assert statistics.mean(losses[-5:]) < statistics.mean(losses[:5]) / 2


def test_it_labels_unseen_notes_better_than_its_source(project, first_run, tmp_path):
    """The bundled model's labels stand in for the truth."""
    notes = project / "assets/notes.jsonl"
    terms = project / "assets/terms.txt"
    labelled = tmp_path / "labelled.jsonl"
    assert main(["annotate", str(notes), "--terms", str(terms), "--output", str(labelled)]) == 0
    unseen = list(read_rows(labelled))[SEEN:]

    def f1(model):
        return score_rows(model_labeller(load_classifier(project / model)), unseen).f1

    # Calling every mention near a cue negated gives 0.88.
    assert f1("my source") < 0.9
    assert f1("work/adapt/model") > 0.92


def test_the_wheel_installs_predicts_and_trains_further(wheel, project, python, tmp_path, toy_rows):
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel)
    srsly.write_jsonl(tmp_path / "rows.jsonl", toy_rows)
    config = spacy.util.load_config(project / "configs/classifier.cfg")
    config["components"]["negation_classifier"] = {"source": "en_negnap_adapted"}
    config["vars"].update(steps=120, learn_rate=0.004)
    config["paths"].update(train="rows.jsonl", dev="rows.jsonl")
    config["training"]["eval_frequency"] = 60
    config.to_disk(tmp_path / "more.cfg", interpolate=False)
    program = """
import spacy
from spacy.cli.train import train
nlp = spacy.load("en_negnap_adapted")
assert nlp.pipe_names == ["entity_ruler", "negation_classifier"]
assert [ent._.negated for ent in nlp("Has fever. Now zorp fever.").ents] == [False, True]
train("more.cfg", "more")
"""
    python("-c", program, cwd=tmp_path, path=tmp_path / "site")
    meta = srsly.read_json(tmp_path / "more/model-last/meta.json")
    assert meta["performance"]["negation_f"] > 0.95


def test_the_wheel_holds_no_note_word_no_path_and_no_narrow_pin(wheel, project):
    with zipfile.ZipFile(wheel) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist()).lower()
    for secret in (SURNAME, str(project.parent.parent), "my notes", "my cues", "my source"):
        assert secret.lower().encode() not in content
    requirements = set(re.findall(rb"requires-dist: (.*)", content))
    assert requirements - {b"spacy<4,>=3.7.5"} == {b"spacy_negnap>=0.2.0"}
    assert b'"spacy_version":">=3.7.5,<4"' in content.replace(b" ", b"")


def test_the_report_has_its_plots_and_quotes_notes_as_text(project, first_run):
    page = (project / "work/adapt/report.html").read_text("utf8")
    assert page.count("data:image/png") == 3
    assert "<mark>" in page
    assert "<script" not in page
    assert "http" not in page.replace("http-equiv", "")
    assert SURNAME not in first_run


def test_the_exports_have_the_questions_the_changes_and_the_gain(project, first_run):
    work = project / "work/adapt"
    assert len(list(read_rows(work / "uncertain.jsonl"))) == 200
    scores = srsly.read_json(work / "scores.json")
    check_f1 = {stage: f1["Check set"] for stage, f1 in scores["f1"].items() if f1}
    assert check_f1[scores["chosen"]] >= check_f1["source"] + 0.02

    changed = [span for row in srsly.read_jsonl(work / "changed.jsonl") for span in row["spans"]]
    assert f"\n{len(changed)} of " in first_run
    for span in changed:
        assert span["negated"] == (span["score"] >= 0.5) != (span["source_score"] >= 0.5)


@pytest.mark.parametrize(
    "name, message",
    [
        ("changed.jsonl", "a model's own output"),
        ("uncertain.jsonl", "no mention in it has a label"),
    ],
)
def test_what_the_run_wrote_is_refused_as_answers(project, first_run, capsys, name, message):
    work = project / "work/adapt"
    assert run_steps(project, work, [], labelled=work / name) == 1
    assert message in capsys.readouterr().err
    assert not (work / "answers.jsonl").exists()


def test_answers_are_learned_and_repeat_no_unlabelled_step(project, given, first_run, run_project):
    text = "Warfarin was suspended. She takes aspirin."
    model = project / "work/adapt/model"
    spans = [{"start": 0, "end": 8, "negated": True}, {"start": 34, "end": 41, "negated": False}]
    srsly.write_jsonl(project / "reviewed.jsonl", [{"id": "a", "text": text, "spans": spans}])
    assert negated(model, text, "Warfarin", "aspirin") == [False, False]

    def skipped():
        output = run_project(project, labelled="reviewed.jsonl", **given)
        return re.findall("Skipping '(.*)'", output)

    assert skipped() == UNLABELLED
    assert negated(model, text, "Warfarin", "aspirin") == [True, False]
    assert skipped() == ["ask-questions", *UNLABELLED, "report", "package-adapted"]


def test_a_harmful_run_packages_the_source_and_says_so(project, tmp_path, capsys):
    source = load_classifier(project / "my source")
    # The source's own labels serve as gold, so any change is for the worse.
    gold = check_set()[:80]
    for row in gold:
        (assessments,) = source.assess([(row["text"], ranges_of(row))])
        for span, assessment in zip(row["spans"], assessments, strict=True):
            span["negated"] = assessment.negated
    srsly.write_jsonl(tmp_path / "gold.jsonl", gold)
    wrecking = {
        "pretraining.learn_rate": 0.3,
        "pretraining.epochs": 1,
        "self_training.learn_rate": 0.3,
        "self_training.blends": [],
    }
    config = tmp_path / "bad.cfg"
    Config().from_disk(project / "small.cfg", overrides=wrecking).to_disk(config)
    status = run_steps(project, tmp_path, ["report"], config=config, gold=tmp_path / "gold.jsonl")
    assert status == 0
    output = capsys.readouterr().out
    assert "SOURCE is packaged unchanged" in output
    assert "Your labels, reporting F1 1.000" in output
    assert load_classifier(tmp_path / "model").network.to_files() == source.network.to_files()


@pytest.mark.parametrize("checkpoint", [True, False])
def test_the_paper_config(project, semeval_checkpoint, tmp_path, capsys, monkeypatch, checkpoint):
    monkeypatch.setattr("spacy_negnap.adapt.unlabelled.marker_source._MOST_CONTEXTS", 300)
    source = semeval_checkpoint if checkpoint else project / "my source"
    paper = project / "configs/adapt-paper.cfg"
    config = tmp_path / "paper.cfg"
    small = {"data.sentences": 40, "pretraining.epochs": 1}
    Config().from_disk(paper, overrides=small).to_disk(config)
    assert run_steps(project, tmp_path, ["search"], source=source, config=config) == 1
    assert "one class only" in capsys.readouterr().err
    network = srsly.read_json(tmp_path / "pretrained/network.json")
    assert network["kind"] == "marker"

    derived = {"search.affirmed_threshold": None, "search.negated_thresholds": None}
    Config().from_disk(paper, overrides=small | derived).to_disk(config)
    assert run_steps(project, tmp_path, ["report"], source=source, config=config) == 0
    scores = srsly.read_json(tmp_path / "scores.json")["f1"]
    assert list(scores) == ["source", "pre-trained", "self-trained"]
    # The marker copy has learned the source's labels, and at the paper's learning rate a few steps
    # leave them as they are.
    for stage in ("pre-trained", "self-trained"):
        assert scores[stage]["Check set"] == pytest.approx(scores["source"]["Check set"], abs=0.02)
    text = "No rash but has fever."
    expected = negated(source, text, "rash", "fever")
    assert negated(tmp_path / "model", text, "rash", "fever") == expected


def test_bad_inputs_are_named(project, tmp_path, capsys):
    assert run_steps(project, tmp_path, [], terms="missing.txt") == 1
    assert "missing.txt: there is no such file" in capsys.readouterr().err
    mistyped = (project / "small.cfg").read_text().replace("agreement", "agreemnt")
    (tmp_path / "typo.cfg").write_text(mistyped)
    assert run_steps(project, tmp_path, [], config=tmp_path / "typo.cfg") == 1
    assert "typo.cfg, self_training.agree" in capsys.readouterr().err
    assert main(["init", str(project)]) == 1
