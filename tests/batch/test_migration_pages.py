import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.parametrize("tool", ["negspacy", "medspacy"])
def test_the_pages_code_runs_beside_the_tool(tool, tmp_path):
    if not find_spec(tool):
        pytest.skip(f"{tool} is not installed")
    page = (Path(__file__).parents[2] / "docs" / f"{tool}.md").read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    assert "assert" in code
    # In a process of its own, since both tools register extensions for good.
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
