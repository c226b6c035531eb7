"""Runs the examples of the README and the manual from the pages' own text, and checks their links.

A page's blocks run in order, in a folder that has the `negnap` fixture's notes.csv and terms.txt.

- The `python` blocks of a page share one namespace.
- Each line of an `sh` block is a `negnap` command or a `cd`.
- A `text` block straight after either kind is what that block prints.
- A block with `title="NAME"` is a file. If an earlier command has named the file, the block shows
  what the command wrote. Otherwise the file is written for later examples to read.

An example that needs a server, a browser or a training has `<!-- test: PATH -->` on the line above
it, which names the test file that runs it. One that no test runs has `<!-- untested -->`.
"""

import re
import shlex
from pathlib import Path

import pytest

from spacy_negnap.cli import build_parser

ROOT = Path(__file__).parents[2]
CODE = ("python", "sh")


def pages(*patterns):
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    return sorted(path.relative_to(ROOT).as_posix() for path in paths)


MANUAL = pages("README.md", "docs/*.md")
REFERENCES = ["docs/commands.md", "docs/measurements.md"]
GUIDES = [page for page in MANUAL if page not in REFERENCES]


def with_rounded_scores(text):
    """A score's last digits depend on the processor and on the version of ONNX Runtime."""
    return re.sub(r"\b[01]\.\d+\b", lambda score: f"{float(score[0]):.1f}", text)


@pytest.mark.parametrize("page", GUIDES)
def test_the_examples_give_what_the_page_shows(page, blocks_of, negnap, capsys, monkeypatch):
    namespace = {}
    named_by_commands = set()

    def run_line(line):
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*arguments)
            return ""
        assert program == "negnap" and "://" not in line.replace("sqlite://", "")
        named_by_commands.update(arguments)
        return negnap(shlex.join(arguments)).out

    for block in blocks_of(page, __file__):
        if block.title in named_by_commands:
            written = Path(block.title).read_text("utf-8")
            assert with_rounded_scores(written) == with_rounded_scores(block.text)
        elif block.title:
            Path(block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            exec(block.text, namespace)
            assert capsys.readouterr().out == (block.output or "")
        elif block.language == "sh":
            printed = "".join(run_line(line) for line in block.lines)
            if block.output is not None:
                assert printed == block.output


@pytest.mark.parametrize("page", GUIDES)
def test_each_guide_has_an_example_that_a_test_runs(page, blocks_of):
    tests = {block.test for block in blocks_of(page) if block.language in CODE and block.test}
    assert tests
    for test in tests - {Path(__file__)}:
        assert Path(page).name in test.read_text("utf-8"), f"{test} does not read {page}"


def test_commands_that_no_test_runs_have_real_options(blocks_of):
    parser = build_parser()
    lines = []
    for page in GUIDES:
        for block in blocks_of(page):
            if block.test is None:
                lines += block.lines
    commands = [line for line in lines if line.startswith("negnap ")]
    assert commands
    for command in commands:
        parser.parse_args(shlex.split(command)[1:])


def prose_of(path):
    return re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8"))


def links_in(path):
    return re.findall(r"\]\(([^)\s]+)\)", prose_of(path))


def anchors_in(path):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL + pages("CHANGELOG.md", "spacy_negnap/models/*/README.md"))
def test_every_relative_link_and_anchor_resolves(page):
    path = ROOT / page
    for link in links_in(path):
        if "://" in link:
            continue
        file, _, anchor = link.partition("#")
        target = path.parent / file if file else path
        assert target.exists(), link
        if anchor:
            assert anchor in anchors_in(target), link


def test_the_readme_links_to_every_page():
    assert set(pages("docs/*.md")) <= set(links_in(ROOT / "README.md"))
