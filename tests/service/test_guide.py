import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def with_rounded_scores(reply):
    return json.loads(reply, parse_float=lambda score: round(float(score), 1))


def test_the_guides_commands_run(serve, folder, blocks_of):
    if not shutil.which("curl"):
        pytest.skip("there is no curl on PATH")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "no_proxy": "*"}
    replies = 0
    for block in blocks_of("docs/service.md", __file__):
        for line in block.lines:
            line = line.replace("$ADDRESS", "127.0.0.1")
            if line.startswith("negnap serve"):
                service = serve(*shlex.split(line.replace("--port 8000", ""))[2:])
                continue
            # Every command goes to the service that this test started.
            assert set(re.findall(r"://([^/]*)", line)) <= {"127.0.0.1:8000"}
            line = line.replace("http://127.0.0.1:8000", service.url)
            printed = subprocess.check_output(["sh", "-c", line], cwd=folder, env=environment)
        if block.output:
            assert with_rounded_scores(printed) == with_rounded_scores(block.output)
            replies += 1
    assert replies == 3
