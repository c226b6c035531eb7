"""`negnap teach` as a process of its own, in an install for labelling alone."""

import json
import os
import re
import signal
import subprocess
from urllib.request import ProxyHandler, build_opener


def read_until_ready(process):
    """What the command prints up to its last line, which says how to stop it."""
    printed = ""
    while "Ctrl-C" not in printed:
        line = process.stdout.readline()
        assert line, f"The command ended early, after printing: {printed}"
        printed += line
    return printed


def test_with_no_pytorch_it_asks_but_does_not_train(root, linked_environment, tmp_path):
    wanted = re.findall(r"(?m)^\w.*", (root / "requirements/inference.txt").read_text())
    linked_environment(tmp_path / "light", wanted)
    (tmp_path / "notes.txt").write_text("She denies fever. She has a cough.")
    command = [tmp_path / "light/bin/python", "-m", "spacy_negnap", "teach", "notes.txt"]
    command += ["--terms", root / "assets/terms.txt", "--port", "0"]
    env = os.environ | {"PYTHONPATH": str(root)}
    process = subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True)
    with process:
        try:
            printed = read_until_ready(process)
            assert "not train" in printed
            assert "pip install torch" in printed
            base, token = re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)", printed).groups()
            client = build_opener(ProxyHandler({}))
            client.addheaders = [("Authorization", f"Bearer {token}")]
            questions = json.load(client.open(f"{base}/questions", b"{}"))
            assert len(questions["keys"]) == 2
            training = json.load(client.open(f"{base}/training", b"{}"))
            assert "torch" in training["obstacle"]
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
