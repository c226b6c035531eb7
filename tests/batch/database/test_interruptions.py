import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

MENTIONS = "--terms terms.txt --output-table mentions"
# Holds a run inside a transaction, between the two mentions of one note.
PAUSE = """
CREATE FUNCTION pause() RETURNS trigger AS
$$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END $$ LANGUAGE plpgsql;
CREATE TRIGGER pause BEFORE INSERT ON mentions FOR EACH ROW
WHEN (NEW.note_id = '700' AND NEW.text = 'Cough') EXECUTE FUNCTION pause()"""


@contextmanager
def running(command, until, given=b""):
    """Start the command with `given` as its input, and give its process once `until` holds."""
    arguments = [sys.executable, "-m", "spacy_negnap", *shlex.split(command)]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdin.write(given)
            process.stdin.flush()
            deadline = time.monotonic() + 300
            while not until():
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("interruption", ["kill", "restart"])
def test_a_run_stopped_within_a_note_resumes(negnap, server, postgres, file_output, interruption):
    postgres.add_notes([0])
    notes = f"annotate {postgres.url} --table notes"
    negnap(f"{notes} {MENTIONS}")
    postgres(PAUSE)
    postgres.add_notes(range(1, 1000))
    waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with postgres.engine.connect() as holder:
        holder.exec_driver_sql("SELECT pg_advisory_lock(1)")
        with running(f"{notes} {MENTIONS}", lambda: postgres(waiting)) as process:
            # The notes come through a cursor, which has not fetched them all.
            assert postgres("SELECT 1 FROM pg_stat_activity WHERE query LIKE 'FETCH%'")
            if interruption == "restart":
                server.control("restart")
                message = process.communicate(timeout=120)[1].decode()
                assert process.returncode == 1 and "Traceback" not in message
                assert "the connection was lost. Run again with --resume." in message
        holder.invalidate()
    counts = postgres("SELECT count(*) FROM mentions GROUP BY note_id")
    assert set(counts) == {(2,)} and len(counts) == 341
    assert "Passed over 512 notes" in negnap(f"{notes} {MENTIONS} --resume").err
    assert sorted(postgres("SELECT * FROM mentions")) == file_output(f"{notes} --terms terms.txt")


@pytest.mark.parametrize("interruption", ["kill", "second run"])
def test_a_run_with_more_to_read_is_killed_or_overtaken(negnap, sqlite, file_output, interruption):
    lines = (f"{i},No fever. Cough for {i} days.,{'x' * 1500}\n" for i in range(1500))
    content = ("id,text,other\n" + "".join(lines)).encode()
    Path("in.csv").write_bytes(content)
    output = f"{MENTIONS} -o {sqlite.url}"

    def has_written():
        return "mentions" in sqlite.tables and sqlite("SELECT 1 FROM mentions LIMIT 1")

    # Standard input stays open, so the run cannot finish.
    with running(f"annotate - {output}", has_written, content[:-5000]) as process:
        if interruption == "kill":
            process.kill()
            process.wait()
        assert "it has rows already" in negnap(f"annotate in.csv {output}", 1).err
        assert "Passed over" in negnap(f"annotate in.csv {output} --resume").err
        if interruption == "second run":
            message = process.communicate(content[-5000:] + b"new,A rash.,\n")[1].decode()
            assert "A later run has taken over" in message
    expected = file_output("annotate in.csv --terms terms.txt")
    assert sorted(sqlite("SELECT * FROM mentions")) == expected


def test_a_row_that_is_refused_takes_its_whole_batch_back(negnap, sqlite, file_output):
    sqlite.add_notes([0])
    notes = f"annotate {sqlite.url} --table notes"
    negnap(f"{notes} {MENTIONS}")
    sqlite.add_notes(range(1, 600))
    sqlite(
        "CREATE TRIGGER refuse BEFORE INSERT ON mentions WHEN NEW.note_id = '400' "
        "AND NEW.text = 'Cough' BEGIN SELECT RAISE(ABORT, 'Cough'); END"
    )
    message = negnap(f"{notes} {MENTIONS}", 1).err
    assert "--resume" in message and "Cough" not in message
    assert sqlite("SELECT count(*) FROM mentions") == [(340,)]
    sqlite("DROP TRIGGER refuse")
    negnap(f"{notes} {MENTIONS} --resume")
    assert sorted(sqlite("SELECT * FROM mentions")) == file_output(f"{notes} --terms terms.txt")
