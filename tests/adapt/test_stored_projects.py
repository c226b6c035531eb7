"""Configs, answers and a project folder that releases wrote. They are never regenerated."""

import shutil
from pathlib import Path

import pytest
import srsly
from thinc.api import Config

from spacy_negnap.adapt.answers import read_answers
from spacy_negnap.adapt.settings import read_settings
from spacy_negnap.adapt.workspace import Workspace
from spacy_negnap.cli import main
from spacy_negnap.pipeline.loader import load_classifier

STORED = Path(__file__).parents[1] / "stored"
ANSWERS = STORED / "answers-1/answers.jsonl"
SMALL = {
    "data.sentences": 30,
    "pretraining.replay": 30,
    "self_training.replay": 30,
    "self_training.blends": [],
    "corrections.replay": 30,
    "corrections.learn_rate": 0.005,
}


@pytest.mark.parametrize("name", ["adapt.cfg", "adapt-paper.cfg"])
def test_a_stored_config_keeps_its_settings(name):
    path = STORED / "project-2/configs" / name
    stored = Config().from_disk(path)
    settings = read_settings(path).model_dump()
    for section in ("data", "pretraining", "search", "self_training"):
        assert stored[section].items() <= settings[section].items()
    assert settings["corrections"]["questions"] == 200


def test_stored_answers_open_whole_and_take_more(root, tmp_path):
    shutil.copy(ANSWERS, tmp_path)
    stored = list(srsly.read_jsonl(ANSWERS))
    new = {"id": "new", "text": "No cough.", "spans": [{"start": 3, "end": 8, "negated": True}]}
    srsly.write_jsonl(tmp_path / "new.jsonl", [new])
    command = ["adapt", "inputs", "--notes", root / "assets/notes.jsonl", "--work", tmp_path]
    assert main(list(map(str, [*command, "--labelled", tmp_path / "new.jsonl"]))) == 0
    assert read_answers(tmp_path) == [*stored, new | {"note_id": "new"}]
    assert Workspace(tmp_path).attributes == ["negated", "family"]


def test_a_stored_project_folder_runs_and_takes_answers(root, weak_source, run_project, tmp_path):
    project = shutil.copytree(STORED / "project-2", tmp_path / "old")
    Config().from_disk(project / "configs/adapt.cfg", overrides=SMALL).to_disk(project / "my.cfg")
    given = {
        "notes": root / "assets/notes.jsonl",
        "terms": root / "assets/terms.txt",
        "source": weak_source,
        "config": "my.cfg",
    }
    run_project(project, **given)
    assert len(list(srsly.read_jsonl(project / "work/adapt/uncertain.jsonl"))) == 200

    text = "Warfarin was suspended."
    answer = {"id": "a", "text": text, "spans": [{"start": 0, "end": 8, "negated": True}]}
    srsly.write_jsonl(project / "reviewed.jsonl", [answer])
    assert "Skipping 'pretrain'" in run_project(project, labelled="reviewed.jsonl", **given)

    def is_negated(model):
        [[assessment]] = load_classifier(model).assess([(text, [(0, 8)])])
        return assessment.negated

    assert not is_negated(weak_source)
    assert is_negated(project / "work/adapt/model")
    assert len(list((project / "packages").glob("*.whl"))) == 1
