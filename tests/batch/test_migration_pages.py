from importlib.util import find_spec

import pytest


@pytest.mark.parametrize("tool", ["negspacy", "medspacy"])
def test_the_pages_code_runs_beside_the_tool(tool, blocks_of, python, tmp_path):
    if not find_spec(tool):
        pytest.skip(f"{tool} is not installed")
    blocks = blocks_of("docs/migrating.md", __file__)
    replacing, comparing = (block for block in blocks if block.section.lower() == f"from {tool}")
    # In a process of its own, since both tools register extensions for good.
    result = python("-c", replacing.text + comparing.text, cwd=tmp_path)
    assert result.stdout == replacing.output + comparing.output
