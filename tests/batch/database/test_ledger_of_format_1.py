"""The tables in tests/stored/ledger-1, which release 0.1.0 wrote from the files there."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

# The tables are stored as SQLite's SQL. PostgreSQL has other types, and true booleans.
FOR_POSTGRES = {
    "DOUBLE": "float",
    "DATETIME": "timestamp",
    ",0,0.0,": ",false,0,",
    ",1,1.0,": ",true,1,",
}


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, root, negnap):
    database = request.getfixturevalue(request.param)
    shutil.copytree(root / "tests/stored/ledger-1", ".", dirs_exist_ok=True)
    script = Path("results.sql").read_text()
    if request.param == "sqlite":
        with closing(sqlite3.connect(database.engine.url.database)) as connection:
            connection.executescript(script)
        return database
    for in_sqlite, in_postgres in FOR_POSTGRES.items():
        script = script.replace(in_sqlite, in_postgres)
    with database.engine.begin() as connection:
        connection.exec_driver_sql(script)
    return database


@pytest.fixture
def append(negnap, stored):
    def run(name, line, options, status=0):
        with open(name, "a") as file:
            file.write(line)
        command = f"annotate {name} --terms terms.txt -o {stored.url} --append {options}"
        return negnap(command, status).err

    return run


def test_old_rows_stay_new_notes_come_and_changes_are_seen(append, stored):
    # The new note is added to the file once, and is new to both tables.
    for table, new_line, options in (
        ("mentions", "4,009,A cough.\n", "--output-table mentions"),
        ("note_nlp", "", "--omop"),
    ):
        before = stored(f"SELECT * FROM {table}")
        printed = append("notes.csv", new_line, options)
        assert "Passed over 3 notes" in printed and "3 of its notes were not labelled by" in printed
        after = stored(f"SELECT * FROM {table}")
        assert set(before) < set(after) and len(after) == 4
    kept = stored("SELECT note_text FROM mentions_negnap WHERE note_id = '3'")
    assert kept == [("He has a fever.",)]
    Path("changed.csv").write_text("note_id,text\n")
    printed = append("changed.csv", "2,A fever.\n", "--output-table mentions")
    assert "1 changed note" in printed and "2 of its notes were not labelled by" in printed


def test_statuses_keep_the_notes_that_the_input_lacks(append, stored):
    Path("new.csv").write_text("note_id,mrn,text\n")
    options = "--by mrn --output-table patients"
    assert "(latest)" in append("notes.csv", "", f"{options} --latest text --skip-bad", 1)
    append("new.csv", "4,008,No cough.\n", options)
    rows = sorted(stored("SELECT * FROM patients"))
    assert rows == [("007", "absent", "present"), ("008", "present", "absent")]
    assert "not labelled by" not in append("notes.csv", "", options)
    assert sorted(stored("SELECT * FROM patients")) == rows


def test_notes_that_had_no_ids_of_their_own_are_not_repeated(append, stored):
    for name, line, table in (
        ("by-patient.csv", "007,A fever.\n", "guessed"),
        ("no-ids.csv", "A fever.\n", "numbered"),
    ):
        append(name, line, f"--output-table {table}")
        assert "Passed over 2 notes" in append(name, "", f"--output-table {table}")
        assert sorted(stored(f"SELECT label FROM {table}")) == [("COUGH",), ("FEVER",)]


def test_the_one_column_of_an_unlabelled_list_becomes_one_for_each_term(append, stored):
    shutil.copy("unlabelled.txt", "terms.txt")
    Path("new.csv").write_text("note_id,mrn,text\n")
    options = "--by mrn --output-table unlabelled"
    assert "counted its terms together" in append("new.csv", "4,009,A cough.\n", options, 1)
    assert stored.columns("unlabelled") == ["mrn", "MENTION"]
    append("notes.csv", "", options)
    assert stored.columns("unlabelled") == ["mrn", "fever", "cough"]
    assert len(stored("SELECT * FROM unlabelled")) == 3
