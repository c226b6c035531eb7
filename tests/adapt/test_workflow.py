"""The whole workflow, as a user runs it, on a tiny source."""

import json
import re
import shutil
import zipfile

import pytest
import spacy
import srsly
from thinc.api import Config
from weasel.util import load_project_config, parse_config_overrides, split_command, working_dir

from spacy_negnap.adapt.examples import check_rows, written_rows
from spacy_negnap.cli import main
from spacy_negnap.formats import read_rows
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.training.mention_items import fine_tune, to_items

SURNAME = "Quaxlethorpe"
SMALL = {"data.sentences": 150, "pretraining.replay": 900, "self_training.replay": 600}
QUICK = {"pretraining.learn_rate": 0.001, "self_training.learn_rate": 0.001}


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("adapt") / "my project"
    assert main(["init", str(folder)]) == 0
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "FINDING", "pattern": "fever"}])
    pipe = nlp.add_pipe(
        "negation_classifier", "mine", config={"model": {"encoder": str(tiny_bert)}}
    )
    items = to_items(written_rows("en")[0][::60], Lexicon(), ["negated"], gate=True)
    fine_tune(pipe.network, items, epochs=1, batch_size=16, learn_rate=0.002, seed=0, title="")
    nlp.to_disk(folder / "my source")
    notes = list(read_rows(folder / "assets/notes.jsonl"))[:50]
    extra = f" Mr {SURNAME} denies <script>fever</script> on day "
    srsly.write_jsonl(
        folder / "my notes.jsonl", ({**n, "text": n["text"] + extra + n["id"]} for n in notes)
    )
    (folder / "my cues.txt").write_text("[PREN]\nzorp\n")
    Config().from_disk(folder / "configs/adapt.cfg", overrides=SMALL | QUICK).to_disk(
        folder / "small.cfg"
    )
    return folder


@pytest.fixture(scope="module")
def adapt(project, python):
    def run(*more):
        given = {"notes": "my notes.jsonl", "source": project / "my source", "config": "small.cfg"}
        given["lexicon"] = project / "my cues.txt"
        flags = [part for name, value in given.items() for part in (f"--vars.{name}", value)]
        return python("-m", "spacy", "project", "run", "adapt", project, *flags, *more).stdout

    return run


@pytest.fixture(scope="module")
def first_run(adapt):
    return adapt()


@pytest.fixture(scope="module")
def wheel(project, first_run):
    (path,) = (project / "packages").iterdir()
    return path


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
assert nlp("zorp fever").ents[0]._.negation_score > 0
train("more.cfg", "more")
"""
    python("-c", program, cwd=tmp_path, path=tmp_path / "site")
    assert (
        srsly.read_json(tmp_path / "more/model-last/meta.json")["performance"]["negation_f"] > 0.95
    )


def test_the_wheel_holds_no_note_word_no_path_and_no_narrow_pin(wheel, project):
    with zipfile.ZipFile(wheel) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist()).lower()
    for secret in (SURNAME, str(project.parent.parent), "my notes", "my cues", "my source"):
        assert secret.lower().encode() not in content
    requirements = set(re.findall(rb"requires-dist: (.*)", content))
    assert requirements - {b"spacy<4,>=3.7.5"} == {b"spacy_negnap>=0.2.0"}
    assert b'"spacy_version":">=3.7.5,<4"' in content.replace(b" ", b"")


def test_report_and_exports(project, first_run):
    work = project / "work/adapt"
    page, scores = (work / "report.html").read_text("utf8"), srsly.read_json(work / "scores.json")
    assert scores["chosen"] != "source" and SURNAME not in first_run
    assert (
        page.count("data:image/png") == 3
        and "<script" not in page
        and "http" not in page.replace("http-equiv", "")
    )
    changed = len(list(read_rows(work / "changed.jsonl")))
    assert changed and f"{changed} of the " in page and "<mark>" in page
    assert len(list(read_rows(work / "uncertain.jsonl"))) == 200


def test_only_the_steps_after_a_change_run_again(adapt, project, first_run):
    shutil.copy(project / "work/adapt/changed.jsonl", project / "corrections.jsonl")
    output = adapt("--vars.labelled", "corrections.jsonl")
    assert re.findall("Skipping '(.*)'", output)[:4] == [
        "make-pseudo-data",
        "pretrain",
        "search-thresholds",
        "self-train",
    ]
    assert adapt("--vars.labelled", "corrections.jsonl").count("nothing changed") == 6
    assert re.search("Your corrections trained on: [1-9]", output)


def run_steps(project, work, steps, **inputs):
    given = {"notes": project / "my notes.jsonl", "source": project / "my source"}
    given |= {"config": project / "small.cfg", **inputs}
    flags = [str(part) for name, value in given.items() for part in (f"--{name}", value)]
    commands = [["inputs", *flags], *([step] for step in steps)]
    return any(main(["adapt", *command, "--work", str(work)]) for command in commands)


STEPS = ["pseudo-data", "pretrain", "search", "self-train", "report"]


def test_a_harmful_run_packages_the_source_and_says_so(project, tmp_path, capsys):
    source = load_classifier(project / "my source")
    gold = check_rows()[:80]
    for row in gold:
        ranges = [(span["start"], span["end"]) for span in row["spans"]]
        for span, result in zip(
            row["spans"], source.assess([(row["text"], ranges)])[0], strict=True
        ):
            span["negated"] = result.negated
    srsly.write_jsonl(tmp_path / "gold.jsonl", gold)
    wrecking = SMALL | {"pretraining.learn_rate": 0.3, "self_training.learn_rate": 0.3}
    Config().from_disk(project / "small.cfg", overrides=wrecking).to_disk(tmp_path / "bad.cfg")
    assert not run_steps(
        project, tmp_path, STEPS, config=tmp_path / "bad.cfg", gold=tmp_path / "gold.jsonl"
    )
    output = capsys.readouterr().out
    assert "SOURCE is packaged unchanged" in output and "Your labels, reporting F1 1.000" in output
    assert load_classifier(tmp_path / "model").network.to_files() == source.network.to_files()


@pytest.mark.parametrize("checkpoint", [True, False])
def test_the_paper_config(project, semeval_checkpoint, tmp_path, capsys, checkpoint):
    source = semeval_checkpoint if checkpoint else project / "my source"
    config = project / "configs/adapt-paper.cfg"
    assert run_steps(project, tmp_path, STEPS[2:3], source=source, config=config)
    assert "one class only" in capsys.readouterr().err
    assert srsly.read_json(tmp_path / "pretrained/network.json")["kind"] == "marker"
    derived = {"search.affirmed_threshold": None, "search.negated_thresholds": None}
    Config().from_disk(config, overrides=derived).to_disk(tmp_path / "fitted.cfg")
    assert not run_steps(
        project, tmp_path, STEPS[4:], source=source, config=tmp_path / "fitted.cfg"
    )
    assert load_classifier(tmp_path / "model").assess([("No rash.", [(3, 7)])])[0][0].score > 0


@pytest.mark.parametrize(
    "texts, terms, message",
    [
        (["No fever."] * 3, "", "at least 10 notes"),
        ([f"Cough for {n} days." for n in range(1, 60)], "", "sentences with a negation cue"),
        (
            [f"No cough for {n} days." for n in range(60)],
            "gout",
            "sentences with a mention and a cue",
        ),
    ],
)
def test_unfit_notes_stop_before_any_training(project, tmp_path, capsys, texts, terms, message):
    (tmp_path / "n.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    (tmp_path / "terms.txt").write_text(terms)
    inputs = {"notes": tmp_path / "n.jsonl", "terms": terms and tmp_path / "terms.txt"}
    assert run_steps(project, tmp_path / "work", STEPS, **inputs)
    assert message in capsys.readouterr().err and not (tmp_path / "work/pseudo").exists()


def test_bad_inputs_are_named(project, tmp_path, capsys):
    assert run_steps(project, tmp_path, [], terms="missing.txt")
    assert "missing.txt: there is no such file" in capsys.readouterr().err
    (tmp_path / "typo.cfg").write_text(
        (project / "small.cfg").read_text().replace("agreement", "agreemnt")
    )
    assert run_steps(project, tmp_path, [], config=tmp_path / "typo.cfg")
    assert "typo.cfg, self_training.agree" in capsys.readouterr().err
    assert main(["init", str(project)]) == 1


def test_a_project_folder_of_the_first_release_takes_corrections(root, project, first_run):
    old = shutil.copytree(root / "tests/stored/project-1", project / "old")
    shutil.copy(project / "work/adapt/uncertain.jsonl", old / "answers.jsonl")
    small = {"data.sentences": 30, "pretraining.replay": 30, "self_training.replay": 30}
    Config().from_disk(old / "configs/adapt.cfg", overrides=small).to_disk(old / "small.cfg")
    given = {"notes": "../my notes.jsonl", "source": "../my source", "config": "small.cfg"}

    def run(**more):
        flags = [part for k, v in (given | more).items() for part in (f"--vars.{k}", v)]
        for script in commands(old, flags):
            assert main(script) == 0
        return (old / "work/adapt/self-trained/summary.json").read_bytes()

    with working_dir(old):
        # Its report is redone only if that step's output changes.
        assert run() != run(labelled="answers.jsonl")
    assert load_classifier(old / "work/adapt/model").assess([("No rash.", [(3, 7)])])[0][0].score


def commands(project, flags):
    config = load_project_config(project, overrides=parse_config_overrides(flags))
    steps = [step for step in config["commands"] if step["name"] in config["workflows"]["adapt"]]
    return [split_command(step["script"][0])[3:] for step in steps[:-1]]
