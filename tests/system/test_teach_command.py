"""`negnap teach` as a process of its own, in an install for labelling alone."""

import json
import os
import re
import signal
import subprocess
from urllib.request import ProxyHandler, build_opener

import pytest


def test_with_no_pytorch_it_asks_but_does_not_train(root, linked_environment, tmp_path):
    wanted = re.findall(r"(?m)^\w.*", (root / "requirements/inference.txt").read_text())
    linked_environment(tmp_path / "light", wanted)
    (tmp_path / "notes.txt").write_text("She denies fever. She has a cough.")
    command = [tmp_path / "light/bin/python", "-m", "spacy_negnap", "teach", "notes.txt"]
    command += ["--terms", root / "assets/terms.txt", "--port", "0"]
    place = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(root)}}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **place) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                printed += process.stdout.readline() or pytest.fail(printed)
            assert "not train" in printed and "pip install torch" in printed
            base, token = re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)", printed).groups()
            client = build_opener(ProxyHandler({}))
            client.addheaders = [("Authorization", f"Bearer {token}")]
            assert len(json.load(client.open(f"{base}/questions", b"{}"))["keys"]) == 2
            assert "torch" in json.load(client.open(f"{base}/training", b"{}"))["obstacle"]
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
