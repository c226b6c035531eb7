"""The installs of docs/install.md, used where there is no network and nothing may be left behind.

The dependencies are linked in, so pip only checks them. With NEGNAP_ALL_WHEELS=1, which
`make test-offline` sets, it fetches and installs every one.
"""

import csv
import os
import re
import shutil
import socket
import subprocess
import sys
import venv
from configparser import ConfigParser
from pathlib import Path

import pytest
import srsly
from thinc.api import Config

from spacy_negnap.formats import read_rows

ALL_WHEELS = bool(os.environ.get("NEGNAP_ALL_WHEELS"))
SMALL = {
    "data.sentences": 30,
    "pretraining.replay": 16,
    "search.sentences": 10,
    "self_training.epochs": 1,
    "self_training.frozen_epochs": 0,
    "self_training.replay": 16,
    "self_training.blends": [],
}
NOTES = "my-project/assets/notes.jsonl --terms my-project/assets/terms.txt"
COMPONENTS = """
import importlib.metadata, importlib.util, spacy

assert not any(map(importlib.util.find_spec, ("torch", "transformers", "spacy_transformers")))
nlp = spacy.blank("en")
nlp.add_pipe("clinical_terms", config={"terms": "my-project/assets/terms.txt"})
for entry in importlib.metadata.distribution("spacy_negnap").entry_points:
    if entry.group == "spacy_factories" and entry.name not in nlp.pipe_names:
        nlp.add_pipe(entry.name)
nlp.to_disk("saved")
for doc in spacy.load("saved").pipe(["She denies fever."] * 2, n_process=2):
    print(doc.ents[0]._.negated, doc.ents[0]._.assertion, doc._.negations[0].cue[0])
"""


@pytest.fixture(scope="module")
def guide(blocks_of):
    """The commands for the machine that has a network, and those for the one that has none."""
    return [block.text for block in blocks_of("docs/install.md", __file__)]


@pytest.fixture(scope="module")
def folder(guide, root, sealed, tmp_path_factory):
    """The closed machine, once the folder of wheels has been carried over."""
    clone = tmp_path_factory.mktemp("clone")
    folder = tmp_path_factory.mktemp("closed")
    for name in ("spacy_negnap", "assets", "configs"):
        shutil.copytree(root / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (*root.glob("setup.*"), *root.glob("*.[ty][om]*l"), *root.glob("[A-Z]*.*")):
        shutil.copy(path, clone)
    # pip reads PIP_NO_BUILD_ISOLATION the wrong way round.
    alone = {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    env = {"PIP_CONSTRAINT": str(root / "requirements/run.txt")} if ALL_WHEELS else alone
    env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", guide[0]], cwd=clone, env=os.environ | env, check=True)
    shutil.move(clone / "wheels", folder)
    return folder


@pytest.fixture(scope="module")
def full(guide, root, folder, sealed, linked_environment):
    if ALL_WHEELS:
        venv.create(folder / "full", symlinks=True, with_pip=True)
    else:
        setup = ConfigParser()
        setup.read(root / "setup.cfg")
        linked_environment(folder / "full", setup["options"]["install_requires"].split())
    Config().from_disk(root / "configs/adapt.cfg", overrides=SMALL).to_disk(folder / "small.cfg")
    script = guide[1].replace("adapt run", "adapt run --config small.cfg")
    return sealed(script, scripts=folder / "full/bin", cwd=folder)


@pytest.fixture(scope="module")
def light(root, folder, full, sealed, linked_environment):
    """Runs a script in the install for labelling alone, which has the adapted model too."""
    wanted = root / "requirements/inference.txt"
    if ALL_WHEELS:
        venv.create(folder / "light", symlinks=True, with_pip=True)
        subprocess.run([folder / "light/bin/pip", "install", "-qr", wanted], check=True)
    else:
        linked_environment(folder / "light", re.findall(r"(?m)^\w.*", wanted.read_text()))

    def run(script):
        return sealed(script, scripts=folder / "light/bin", cwd=folder)

    run("python -m pip install --no-index --no-deps wheels/spacy_negnap-* packages/*.whl")
    return run


def labels(path):
    return [(row["id"], span["negated"]) for row in read_rows(path) for span in row["spans"]]


def assert_same_mentions(ours, theirs):
    """Only with real wheels has the small install an older ONNX Runtime, which rounds otherwise."""
    if not ALL_WHEELS:
        assert ours.read_bytes() == theirs.read_bytes()
    tables = (csv.DictReader(path.read_text("utf8").splitlines()) for path in (ours, theirs))
    for row, expected in zip(*tables, strict=True):
        assert float(row.pop("score")) == pytest.approx(float(expected.pop("score")), abs=0.02)
        assert row == expected


def test_the_seal_sees_a_file_and_a_connection(sealed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"import socket; socket.socket().connect_ex({server.getsockname()})"
        script = f'touch ~/.id "$TMPDIR/store"; python -c "{call}"'
        traces = sealed(script, scripts=Path(sys.executable).parent, cwd=tmp_path)
    assert (traces.files, traces.connections) == ([".id", "tmp/store"], 1)


def test_installing_annotating_and_adapting_call_nobody(full, folder):
    assert full.connections == 0
    assert [re.sub(r"-v.*", "", name) for name in full.files] == [".cache/matplotlib/fontlist"]
    assert (folder / "work/adapt").stat().st_mode & 0o777 == 0o700
    assert {negated for _, negated in labels(folder / "adapted.jsonl")} == {True, False}


def test_every_component_runs_without_pytorch_and_leaves_no_trace(light, folder):
    (folder / "program.py").write_text(COMPONENTS)
    traces = light("python program.py")
    assert traces == ("True absent denies\n" * 2, "", [], 0)


def test_annotate_runs_without_pytorch_and_its_workers_leave_no_trace(light, folder):
    outputs = [f"light.{suffix}" for suffix in ("csv", "xlsx", "parquet", "html")]
    script = [f"negnap annotate {NOTES} --output {name}" for name in outputs]
    script += [f"negnap annotate {NOTES} --model en_negnap_adapted --workers 2 -o light.jsonl"]
    traces = light("\n".join(script))
    assert (traces.files, traces.connections) == ([], 0)
    assert_same_mentions(folder / "light.csv", folder / "mentions.csv")
    assert labels(folder / "light.jsonl") == labels(folder / "adapted.jsonl")
    assert {(folder / name).stat().st_mode & 0o777 for name in outputs} == {0o600}


def test_asking_needs_no_pytorch_and_leaves_no_trace(light, folder):
    first = next(iter(read_rows(folder / "work/adapt/uncertain.jsonl")))
    (span,) = first["spans"]
    answer = {"start": span["start"], "end": span["end"], "negated": True}
    srsly.write_jsonl(folder / "answer.jsonl", [first | {"spans": [answer]}])
    traces = light(f"negnap adapt ask {NOTES} --count 7 --labelled answer.jsonl --work asking")
    assert (traces.files, traces.connections) == ([], 0)
    questions = list(read_rows(folder / "asking/uncertain.jsonl"))
    places = {(row["text"], row["spans"][0]["start"]) for row in questions}
    assert len(places) == 7 and (first["text"], span["start"]) not in places


@pytest.mark.parametrize(
    "command",
    [
        f"negnap adapt run {NOTES} --work light-work",
        "python -m spacy train my-project/configs/classifier.cfg --vars.encoder bundled "
        "--paths.train adapted.jsonl --paths.dev adapted.jsonl",
        "negnap package bundled",
    ],
    ids=["adapt", "train", "package"],
)
def test_training_without_pytorch_says_what_to_install(light, command):
    assert "pip install torch transformers" in light(f"! {command}").stderr.splitlines()[-1]


@pytest.mark.skipif(not ALL_WHEELS, reason="links have no size: run `make test-offline`")
def test_the_install_for_labelling_is_small(light, folder):
    files = (path for path in (folder / "light/lib").rglob("*") if path.is_file())
    assert sum(f.stat().st_size for f in files if "en_negnap" not in str(f)) <= 600_000_000
