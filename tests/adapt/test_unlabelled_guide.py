"""The example of docs/papers.md, on a tiny encoder."""

import shlex
import subprocess

import srsly
from thinc.api import Config

from spacy_negnap.cli import main

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CONFIG = "configs/adapt-weak.cfg"
FOR_A_TINY_ENCODER = {"pretraining.learn_rate": 0.004}


def test_a_weak_source_gains_from_notes_with_no_labels(blocks_of, tiny_bert, tmp_path, monkeypatch):
    (example,) = blocks_of("docs/papers.md", __file__)
    monkeypatch.chdir(tmp_path)
    scores = []
    for line in example.text.replace(ENCODER, str(tiny_bert)).splitlines():
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*arguments)
            Config().from_disk(CONFIG, overrides=FOR_A_TINY_ENCODER).to_disk(CONFIG)
        elif program != "negnap":
            subprocess.run(line, shell=True, check=True)
        elif arguments[0] == "evaluate":
            assert main([*arguments, "--output", "score.json"]) == 0
            scores.append(srsly.read_json("score.json")["held-out.jsonl"])
        else:
            assert main(arguments) == 0

    def texts(name):
        return {row["text"] for row in srsly.read_jsonl(name)}

    assert not texts("held-out.jsonl") & (texts("notes.jsonl") | texts("few.jsonl"))
    assert not any("spans" in row for row in srsly.read_jsonl("notes.jsonl"))
    before, after = (score["fp"] + score["fn"] for score in scores)
    assert before >= 20, scores
    assert after <= 0.75 * before, scores
