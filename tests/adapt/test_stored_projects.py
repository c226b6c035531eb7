"""Configs, answers and a project folder that releases wrote. They are never regenerated."""

import shutil
from pathlib import Path

import pytest
import srsly
from thinc.api import Config

from spacy_negnap.adapt.answers import read_answers
from spacy_negnap.adapt.settings import read_settings
from spacy_negnap.adapt.workspace import Run
from spacy_negnap.cli import main
from spacy_negnap.pipeline.loader import load_classifier

STORED = Path(__file__).parents[1] / "stored"
ANSWERS = STORED / "answers-1/answers.jsonl"


@pytest.mark.parametrize("project", ["project-1", "project-2"])
@pytest.mark.parametrize("name", ["adapt.cfg", "adapt-paper.cfg"])
def test_a_stored_config_keeps_its_settings(project, name):
    path = STORED / project / "configs" / name
    stored, settings = Config().from_disk(path), read_settings(path).model_dump()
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
    assert Run(tmp_path).attributes == ["negated", "family"]


def test_a_stored_project_folder_runs_and_takes_answers(root, weak_source, run_project, tmp_path):
    project = shutil.copytree(STORED / "project-2", tmp_path / "old")
    small = {"data.sentences": 30, "pretraining.replay": 30, "self_training.replay": 30}
    small |= {"self_training.blends": [], "corrections.replay": 30, "corrections.learn_rate": 0.005}
    Config().from_disk(project / "configs/adapt.cfg", overrides=small).to_disk(project / "my.cfg")
    given = {"notes": root / "assets/notes.jsonl", "terms": root / "assets/terms.txt"}
    given |= {"source": weak_source, "config": "my.cfg"}
    run_project(project, **given)
    assert len(list(srsly.read_jsonl(project / "work/adapt/uncertain.jsonl"))) == 200

    text, mention = "Warfarin was suspended.", (0, 8)
    answer = {"id": "a", "text": text, "spans": [{"start": 0, "end": 8, "negated": True}]}
    srsly.write_jsonl(project / "reviewed.jsonl", [answer])
    assert "Skipping 'pretrain'" in run_project(project, labelled="reviewed.jsonl", **given)
    before, after = (
        load_classifier(model).assess([(text, [mention])])[0][0].negated
        for model in (weak_source, project / "work/adapt/model")
    )
    assert (before, after) == (False, True)
    assert len(list((project / "packages").glob("*.whl"))) == 1
