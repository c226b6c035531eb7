"""What a database cannot hold is refused before any note is labelled."""

from pathlib import Path

import pytest

from spacy_negnap.batch.labeller import Labeller


@pytest.fixture
def refused(negnap, monkeypatch):
    """The message of a command that must stop before the work."""

    def run(command):
        with monkeypatch.context() as patch:
            patch.setattr(Labeller, "label_notes", lambda *_: pytest.fail("a note was labelled"))
            message = negnap(f"annotate {command}", 1).err
        assert "--resume" not in message
        return message

    return run


@pytest.mark.parametrize(("name", "most"), [("sqlite", 2000), ("postgres", 1600), ("mariadb", 500)])
def test_the_most_columns_fit_and_one_more_does_not(negnap, refused, request, name, most):
    database = request.getfixturevalue(name)
    command = f"notes.csv --terms terms.txt --by note -o {database.url} --output-table wide"
    Path("terms.txt").write_text("".join(f"sign{i}\tL{i}\n" for i in range(most)))
    assert f"needs {most + 1:,} columns" in refused(command) and not database.tables
    Path("terms.txt").write_text("".join(f"sign{i}\tL{i}\n" for i in range(most - 1)))
    negnap(f"annotate {command}")
    assert len(database.columns("wide")) == most


def test_names_are_measured_as_the_database_does(negnap, refused, postgres, mariadb):
    command = "notes.csv --terms terms.txt --by note --output-table"
    assert "over 56 bytes" in refused(f"{command} {'é' * 29} -o {postgres.url}")
    assert "over 57 characters" in refused(f"{command} {'t' * 58} -o {mariadb.url}")
    Path("terms.txt").write_text(f"fever\t{'é' * 32}\n", "utf-8")
    assert "limit of 63 bytes" in refused(f"{command} t -o {postgres.url}")
    assert not postgres.tables
    negnap(f"annotate {command} {'t' * 57} -o {mariadb.url}")


@pytest.mark.parametrize("name", ["postgres", "mariadb", "duckdb"])
def test_omop_ids_over_32_bits_need_a_wider_column(negnap, refused, request, name):
    database = request.getfixturevalue(name)
    database("CREATE TABLE note (note_id bigint, note_text text)")
    database(f"INSERT INTO note VALUES (1, 'A fever.'), ({2**31}, 'A cough.')")
    command = f"{database.url} --terms terms.txt --omop -o {database.url}"
    assert "whole numbers of 32 bits" in refused(command) and database.tables == ["note"]
    assert "1 rejected" in negnap(f"annotate {command} --skip-bad").err
    change = "MODIFY note_id" if name == "mariadb" else "ALTER note_id TYPE"
    database(f"ALTER TABLE note_nlp {change} bigint")
    negnap(f"annotate {command} --append")
    assert sorted(database("SELECT note_id FROM note_nlp")) == [(1,), (2**31,)]
    database(f"UPDATE note_nlp SET note_nlp_id = {2**31 - 1} WHERE note_id = 1")
    assert "have run out" in refused(f"{command} --append")


def test_a_long_id_is_refused_only_where_it_does_not_fit(negnap, refused, postgres, sqlite):
    Path("in.csv").write_text(f"id,text\n1,A fever.\n{'x' * 256},A cough.\n")
    command = "in.csv --terms terms.txt --output-table mentions -o"
    message = refused(f"{command} {postgres.url}")
    assert "at most 255 characters" in message and "xxx" not in message and not postgres.tables
    assert "2 mentions" in negnap(f"annotate {command} {sqlite.url}").err


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A1,ab", "whole numbers"),
        ("007,ab", "would not stay as it is"),
        ("1,abcd", "at most 3 characters"),
    ],
)
def test_the_types_of_a_table_that_exists_are_respected(refused, mariadb, row, message):
    mariadb("CREATE TABLE notes (note_id integer, ward varchar(3), fever text)")
    Path("terms.txt").write_text("fever\tFEVER\n")
    Path("in.csv").write_text(f"id,ward,text\n{row},A fever.\n")
    options = "--terms terms.txt --by note --keep ward --output-table notes"
    assert message in refused(f"in.csv {options} -o {mariadb.url}")
