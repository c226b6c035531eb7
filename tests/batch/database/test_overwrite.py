"""A table's rows are replaced only by those of a run that has succeeded."""

from pathlib import Path

import pytest

# A whole batch is written before the last row, which repeats an id, stops the run.
FAILING = "id,text\n" + "".join(f"{i},Well.\n" for i in range(300)) + "300,A rash.\n0,Well.\n"


@pytest.fixture
def command(negnap):
    Path("terms.txt").write_text("fever\tFEVER\nrash\tRASH\n")
    Path("old.csv").write_text("id,text\n1,A fever.\n900,No fever.\n")
    Path("new.csv").write_text(FAILING)
    return lambda database: f"--terms terms.txt -o {database.url} --output-table results"


@pytest.mark.parametrize(
    ("database", "table"),
    [("sqlite", ""), ("postgres", ""), ("mariadb", "--by note"), ("duckdb", "--omop")],
    indirect=["database"],
)
def test_a_failed_overwrite_keeps_the_rows_and_can_be_resumed(negnap, database, command, table):
    options = f"{command(database)} {table}"
    negnap(f"annotate old.csv {options}")
    before = database("SELECT * FROM results")
    negnap(f"annotate new.csv {options} --overwrite", 1)
    assert database("SELECT * FROM results") == before
    assert "Passed over 256 notes" in negnap(f"annotate new.csv {options} --resume --skip-bad").err
    ids = sorted(int(row[0]) for row in database("SELECT note_id FROM results"))
    assert ids == (list(range(301)) if table == "--by note" else [300])
    assert database.tables == ["results", "results_negnap"]
    assert "Passed over 301" in negnap(f"annotate new.csv {options} --append --skip-bad").err


def test_the_old_table_goes_on_after_a_failed_overwrite(negnap, sqlite, command):
    options = command(sqlite)
    negnap(f"annotate old.csv {options}")
    before = sqlite("SELECT * FROM results")
    negnap(f"annotate new.csv {options} --overwrite --sentence", 1)
    assert "other settings" in negnap(f"annotate new.csv {options} --resume", 1).err
    for mode in ("--append", "--resume"):
        assert "Passed over 2 notes" in negnap(f"annotate old.csv {options} {mode}").err
    assert sqlite("SELECT * FROM results") == before


def test_a_row_that_is_refused_at_the_end_takes_the_delete_back(negnap, database, command):
    database("CREATE TABLE results (note_id varchar(9), fever varchar(7), rash text NOT NULL)")
    Path("first.csv").write_text("id,text\n1,A rash.\n")
    negnap(f"annotate first.csv {command(database)} --by note")
    negnap(f"annotate old.csv {command(database)} --by note --overwrite", 1)
    assert database("SELECT * FROM results") == [("1", None, "present")]


@pytest.mark.parametrize("content", ["id,text\n", "id,text\n1,\n"])
def test_an_input_with_no_notes_replaces_nothing(negnap, sqlite, command, content):
    negnap(f"annotate old.csv {command(sqlite)}")
    Path("new.csv").write_text(content)
    assert "left as it was" in negnap(f"annotate new.csv {command(sqlite)} --overwrite", 1).err
    assert len(sqlite("SELECT * FROM results")) == 2


def test_other_terms_change_our_columns_and_leave_the_users(negnap, database, command):
    options = f"old.csv {command(database)} --by note"
    negnap(f"annotate {options}")
    database("ALTER TABLE results ADD checked integer")
    Path("terms.txt").write_text("fever\tFEVER\ncough\tCOUGH\n")
    negnap(f"annotate {options} --overwrite")
    assert database.columns("results") == ["note_id", "FEVER", "checked", "COUGH"]
