import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def rounded(score):
    return round(float(score), 1)


def test_the_guides_commands_run(serve, folder, root):
    pytest.importorskip("ctakesclient")
    if not shutil.which("curl"):
        pytest.skip("there is no curl on PATH")
    guide = (root / "docs/service.md").read_text("utf-8").replace("$ADDRESS", "127.0.0.1")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "no_proxy": "*"}
    printed = []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL):
        if code.startswith("negnap serve"):
            service = serve(*shlex.split(code.replace("--port 8000", ""))[2:])
        elif language == "json":
            shown, got = (json.loads(text, parse_float=rounded) for text in (code, printed[-1]))
            assert shown == got
        else:
            # Every command goes to the service that this test started.
            assert set(re.findall(r"://([^/]*)", code)) <= {"127.0.0.1:8000"}
            code = code.replace("http://127.0.0.1:8000", service.url)
            command = [sys.executable if language == "python" else "sh", "-c", code]
            printed.append(subprocess.check_output(command, cwd=folder, env=environment))
    _, assertions, _, statuses = (json.loads(output) for output in printed if output)
    assert [note["spans"][0]["assertion"] for note in assertions] == ["family", "absent"]
    assert statuses == {"statuses": [1]}
