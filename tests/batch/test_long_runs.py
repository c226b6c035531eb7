import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from spacy_negnap.batch import labeller

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

OPTIONS = "--terms terms.txt --skip-bad"


def export(count, padding=0):
    """A CSV in which note 3 is a bad row and every 50th note has a cue."""
    lines = ["id,text,other"]
    for i in range(count):
        text = "No fever." if i % 50 == 0 else f"Cough for {i} days."
        surplus = ",surplus" if i == 3 else ""
        lines.append(f"{i},{text},{'x' * padding}{surplus}")
    return "\n".join(lines) + "\n"


@contextmanager
def files_no_larger_than(size):
    """To the writer this is a full disk: a short write, then an error."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_bad_row_stops_the_run_or_is_set_aside(negnap):
    Path("in.csv").write_text(export(10))
    message = negnap("annotate in.csv --terms terms.txt -o o.csv", 1).err
    assert "in.csv, line 5:" in message and "--skip-bad" in message and "Cough" not in message
    assert not Path("o.csv").exists()

    closing = negnap(f"annotate in.csv {OPTIONS} -o o.csv").err
    assert "10 notes: 9 with mentions, 0 without, 0 empty, 1 rejected (see o.csv.rej" in closing
    reject = json.loads(Path("o.csv.rejects.jsonl").read_text())
    assert (reject["place"], reject["row"]) == ("line 5", "3,Cough for 3 days.,,surplus\n")

    negnap(f"annotate notes.csv {OPTIONS} -o o.csv")
    assert Path("o.csv.rejects.jsonl").read_text() == ""


def test_a_killed_run_with_workers_resumes_to_the_same_bytes(negnap):
    content = export(3000, padding=600).encode()
    Path("in.csv").write_bytes(content)
    negnap(f"annotate in.csv {OPTIONS} -o whole.parquet")
    Path("o.parquet").write_text("earlier")
    journal = Path("o.parquet.unfinished")
    command = f"-m spacy_negnap annotate - {OPTIONS} -o o.parquet --workers 2"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *command.split()], **pipes) as process:
        try:
            # Standard input stays open, so the run cannot finish before it is killed.
            process.stdin.write(content[:-5000])
            process.stdin.flush()
            deadline = time.monotonic() + 300
            while not journal.exists() or journal.read_bytes().count(b"\n") < 4:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            assert "another run" in negnap(f"annotate in.csv {OPTIONS} -o o.parquet", 1).err
        finally:
            process.kill()
        # The workers hold this pipe too, so it ends only when they have all gone.
        assert select.select([process.stdout], [], [], 60)[0]
    assert Path("o.parquet").read_text() == "earlier"

    # The reject names standard input, and so does the resumed run's.
    with open("in.csv") as redirected, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", redirected)
        assert "Resumed after" in negnap(f"annotate - {OPTIONS} -o o.parquet --resume").err
    assert Path("o.parquet").read_bytes() == Path("whole.parquet").read_bytes()
    assert json.loads(Path("o.parquet.rejects.jsonl").read_text())["place"] == "line 5"
    assert not journal.exists()


def test_the_main_process_holds_no_model_while_workers_label(negnap, monkeypatch):
    journal_lines_at_each_load = []

    class WatchedLabeller(labeller.Labeller):
        def __init__(self, settings):
            lines = Path("o.html.unfinished").read_text().splitlines()
            journal_lines_at_each_load.append(len(lines))
            super().__init__(settings)

    monkeypatch.setattr(labeller, "Labeller", WatchedLabeller)
    monkeypatch.setattr(labeller, "_shared", {})
    negnap("annotate notes.csv --terms terms.txt -o o.html --workers 2")
    assert journal_lines_at_each_load == [2]  # The header, and the run's one batch.


def test_a_full_disk_keeps_the_earlier_file_and_the_work(negnap):
    Path("in.csv").write_text(export(1000))
    negnap(f"annotate in.csv {OPTIONS} -o whole.jsonl")
    Path("o.jsonl").write_text("earlier")
    command = f"annotate in.csv {OPTIONS} -o o.jsonl"
    with files_no_larger_than(100_000):
        assert "--resume" in negnap(command, 1).err
    assert Path("o.jsonl").read_text() == "earlier"
    assert os.stat("o.jsonl.unfinished").st_mode & 0o077 == 0

    assert "Give the same settings" in negnap(f"{command} --resume --threshold 0.9", 1).err
    assert "Resumed after 512 notes" in negnap(f"{command} --resume").err
    assert Path("o.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_a_disk_that_fills_while_the_output_is_written(negnap):
    command = "annotate notes.csv --terms terms.txt -o o.html"
    Path("o.html").write_text("earlier")
    with files_no_larger_than(5000):
        negnap(command, 1)
    assert sorted(os.listdir()) == ["notes.csv", "o.html", "o.html.unfinished", "terms.txt"]
    assert Path("o.html").read_text() == "earlier"
    assert "Resumed after 4 notes" in negnap(f"{command} --resume").err


@pytest.mark.parametrize("kept_lines", [1000, 257])
def test_resuming_labels_again_from_where_the_input_changed(negnap, kept_lines):
    good = export(1000).replace(",surplus", "")
    Path("in.csv").write_text(good + 'x,"never closed\n')
    negnap("annotate in.csv --terms terms.txt -o o.csv", 1)
    edited = good.replace("Cough for 301", "Rash for 301").splitlines(keepends=True)
    Path("in.csv").write_text("".join(edited[:kept_lines]))
    closing = negnap("annotate in.csv --terms terms.txt -o o.csv --resume").err
    assert "Resumed after 256 notes" in closing
    negnap("annotate in.csv --terms terms.txt -o whole.csv")
    assert Path("o.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_numpy_starts_no_threads_beside_the_models(negnap, python, monkeypatch):
    pytest.importorskip("psutil")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    # The command stops at its input, so that NumPy is the only library that could start threads.
    program = """
import psutil, threading
from spacy_negnap.cli import main
main(["annotate", "absent.csv"])
import numpy
print(psutil.Process().num_threads() - threading.active_count())
"""
    assert python("-c", program).stdout == "0\n"
