import json
import shlex
from pathlib import Path

import pytest

MENTIONS = "--terms terms.txt --output-table mentions"
NOTE_NLP = """CREATE TABLE NOTE_NLP (
    NOTE_NLP_ID integer PRIMARY KEY, NOTE_ID integer NOT NULL, section_concept_id integer,
    snippet varchar(250), "offset" varchar(50), lexical_variant varchar(250) NOT NULL,
    note_nlp_concept_id integer, note_nlp_source_concept_id integer, nlp_system varchar(250),
    nlp_date date NOT NULL, nlp_datetime timestamp, term_exists varchar(1),
    term_temporal varchar(50), term_modifiers varchar(2000))"""


@pytest.fixture
def notes(database):
    """The start of a command that reads six notes."""
    database.add_notes(range(6))
    return f"annotate {database.url} --table notes"


def labelled(database):
    """The note's id in each row of the table `mentions`, sorted."""
    return sorted(int(note_id) for (note_id,) in database("SELECT note_id FROM mentions"))


def test_a_table_gets_the_rows_of_the_file_output(negnap, database, file_output):
    database.add_notes(range(300))
    lines = [f"{i},{mrn},{text}\n" for i, mrn, text in database("SELECT * FROM notes")]
    Path("in.csv").write_text("note_id,mrn,note_text\n" + "".join(lines))
    options = "--terms terms.txt --keep mrn --sentence"
    negnap(f"annotate {database.url} --table NOTES {options} --output-table mentions")
    rows = sorted(database("SELECT * FROM mentions"))
    assert len(rows) == 400 and rows == file_output(f"annotate in.csv {options}")
    assert rows == file_output(f"annotate {database.url} --table notes {options}")


def test_a_query_is_sent_as_it_is_and_can_only_read(negnap, database, notes):
    query = (
        "SELECT *\nFROM notes -- one note\r\n"
        "WHERE\tnote_text LIKE '%for 4%' AND mrn <> ':x' -- and no other\n;"
    )
    negnap(f"annotate {database.url} --query {shlex.quote(query)} {MENTIONS}")
    assert labelled(database) == [4, 4]
    negnap(f"annotate {database.url} --query 'DELETE FROM notes RETURNING *' --terms terms.txt", 1)
    assert len(database("SELECT * FROM notes")) == 6


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
def test_a_second_run_is_refused_and_a_later_one_labels_only_new_notes(negnap, database, notes):
    negnap(f"{notes} {MENTIONS}")
    assert "it has rows already" in negnap(f"{notes} {MENTIONS}", 1).err
    database.add_notes([7])
    closing = negnap(f"{notes} {MENTIONS} --append").err
    assert "1 note: 1 with" in closing and "Passed over 6 notes" in closing
    assert "0 notes" in negnap(f"{notes} {MENTIONS} --resume").err
    assert labelled(database) == [1, 1, 2, 2, 4, 4, 5, 5, 7, 7]


def test_changes_made_by_hand_lose_and_repeat_nothing(negnap, database, notes):
    negnap(f"{notes} {MENTIONS}")
    for change in (
        "DROP TABLE mentions",
        "DELETE FROM mentions",
        "DELETE FROM mentions WHERE note_id = '2'",
        "DROP TABLE mentions_negnap",
    ):
        database(change)
        negnap(f"{notes} {MENTIONS} --append")
        assert labelled(database) == [1, 1, 2, 2, 4, 4, 5, 5], change


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--terms terms.txt --output-table notes", "names the table of notes"),
        ("--terms terms.txt --output-table other", "it has no column 'start'"),
        ("--terms terms.txt --output-table mentions --model absent", "no such model"),
        ("--output-table mentions", "nothing to label"),
        ("--terms terms.txt --output-table mentions --keep ward", "no column 'ward'"),
    ],
)
def test_a_mistaken_overwrite_changes_nothing(negnap, sqlite, options, message):
    sqlite.add_notes(range(6))
    notes = f"annotate {sqlite.url} --table notes"
    negnap(f"{notes} {MENTIONS}")
    sqlite("CREATE TABLE other AS SELECT * FROM notes")
    before = sqlite.contents()
    assert message in negnap(f"{notes} {options} --overwrite", 1).err
    assert sqlite.contents() == before


def test_note_nlp_ids_go_on_and_other_tools_rows_stay(negnap, database, notes):
    database(NOTE_NLP.replace("NOTE_NLP (", "note_nlp ("))
    database(
        "INSERT INTO note_nlp (note_nlp_id, note_id, lexical_variant, nlp_date, nlp_system) "
        "VALUES (500, 1, 'x', '2020-01-01', 'another')"
    )
    omop = f"{notes} --terms terms.txt --omop -o {database.url}"
    negnap(omop, 1)
    negnap(f"{omop} --append")
    database.add_notes(range(6, 300))
    negnap(f"{omop} --append")
    ids = [row[0] for row in database("SELECT note_nlp_id FROM note_nlp ORDER BY 1")]
    assert ids == list(range(500, 901))
    database("DELETE FROM notes WHERE note_id > 1")
    negnap(f"{omop} --overwrite")
    rows = database('SELECT note_nlp_id, lexical_variant, "offset" FROM note_nlp ORDER BY 1')
    assert rows == [(500, "x", None), (501, "fever", "7"), (502, "Cough", "14")]


def test_omops_own_tables_need_not_be_named(negnap, database):
    columns = "5 AS person_id, 11 AS note_id, 'Fever' AS note_title, 'No fever.' AS note_text"
    database(f'CREATE TABLE "NOTE" AS SELECT {columns}')
    negnap(f"annotate {database.url} --terms terms.txt --omop -o {database.url}")
    rows = database("SELECT note_id, snippet, term_exists FROM note_nlp")
    assert rows == [(11, "No fever.", "N")]


def test_duckdb_finds_tables_by_schema_and_its_file_is_private(negnap, duckdb):
    duckdb("CREATE SCHEMA cdm; CREATE TABLE cdm.Note AS SELECT 1 AS note_id, 'Fever.' AS note_text")
    command = f"annotate {duckdb.url} --terms terms.txt --omop"
    assert "there is no table" in negnap(command, 1).err
    for name in ("cdm.note_nlp", "note_nlp", "CDM.NOTE_NLP"):
        negnap(f"{command} --table cdm.note --output-table {name} --append")
        assert duckdb(f"SELECT note_nlp_id, note_id FROM {name}") == [(1, 1)]
    negnap(f"annotate notes.csv {MENTIONS} -o duckdb:///new.duckdb")
    assert Path("new.duckdb").stat().st_mode & 0o077 == 0
    assert "would be lost" in negnap(f"annotate notes.csv {MENTIONS} -o duckdb://", 1).err


def test_ids_and_text_survive_a_servers_own_defaults(negnap, database):
    long = "She has a fever. " + "é😀 " * 12_000
    Path("in.csv").write_text(f"id,text\na,{long}\nA,No cough.\ná,A rash.\n", "utf-8")
    command = f"annotate in.csv {MENTIONS} -o {database.url} --note-text --append"
    negnap(command)
    Path("in.csv").write_text("id,text\nA,A cough.\n")
    negnap(command)
    rows = sorted(database("SELECT note_id, trim(note_text) FROM mentions"))
    assert rows == [("A", "A cough."), ("a", long.strip()), ("á", "A rash.")]


def test_a_new_note_nlp_has_the_specifications_types(negnap, postgres):
    postgres.add_notes([1])
    postgres("CREATE SCHEMA cdm")
    negnap(f"annotate {postgres.url} --table notes --terms terms.txt --omop --output-table cdm.nlp")
    postgres(NOTE_NLP)
    describe = (
        "SELECT column_name, data_type, character_maximum_length, is_nullable "
        "FROM information_schema.columns WHERE table_name = :name ORDER BY ordinal_position"
    )
    assert postgres(describe, {"name": "nlp"}) == postgres(describe, {"name": "note_nlp"})


def test_statuses_take_in_new_notes(negnap, database, notes, file_output):
    Path("terms.txt").write_text("cough\tCOUGH\nrash\tRASH\n")
    by_patient = f"{notes} --terms terms.txt --by mrn"
    negnap(f"{by_patient} --output-table patients")
    database("INSERT INTO notes VALUES (8, '001', 'No rash.'), (9, '002', 'Well.')")
    assert "2 notes" in negnap(f"{by_patient} --output-table patients --append").err
    rows = sorted(database("SELECT * FROM patients"))
    assert rows == file_output(by_patient)
    assert [(mrn, rash) for mrn, _, rash in rows] == [
        ("000", None),
        ("001", "absent"),
        ("002", None),
    ]
    database("DROP TABLE patients_negnap")
    message = negnap(f"{by_patient} --output-table patients --append", 1).err
    assert "no run of negnap wrote" in message


def test_odd_names_and_values_stay_text(negnap, database):
    name = "O'Neil's \"ward\"; 5% :x"
    column = "date (%s) :y"
    row = {"id": "it's; --", "text": "<p>No fever\0 here.</p>", column: "'); x"}
    Path("in.jsonl").write_text(json.dumps(row))
    options = shlex.join(["--output-table", name, "--keep", column, "--sentence"])
    negnap(f"annotate in.jsonl --terms terms.txt -o {database.url} {options}")
    assert database.tables == [name, f"{name}_negnap"]
    read = shlex.join(["--table", name, "--text-column", "sentence", "--keep", column])
    found = json.loads(negnap(f"annotate {database.url} {read} --terms terms.txt -o -").out)
    assert (found["id"], found["kept"]) == (row["id"], {column: row[column]})


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
def test_a_split_note_is_joined_and_its_text_is_kept(negnap, database):
    database("CREATE TABLE parts (note_id integer, line integer, note_text text)")
    database("INSERT INTO parts VALUES (1, 2, 'fever.'), (2, 1, 'Well.'), (1, 1, 'She denies')")
    negnap(f"annotate {database.url} --table parts {MENTIONS}")
    query = (
        'SELECT start, "end", negated, note_text FROM mentions JOIN mentions_negnap USING (note_id)'
    )
    assert database(query) == [(11, 16, True, "She denies fever.")]


def test_repeated_and_missing_ids_are_bad_rows(negnap, sqlite):
    sqlite.add_notes(range(300))
    sqlite("INSERT INTO notes VALUES (1, '', 'Rash.'), (299, '', 'Rash.'), (NULL, '', 'Rash.')")
    command = f"annotate {sqlite.url} --query 'SELECT * FROM notes' {MENTIONS}"
    assert "an earlier note has its id" in negnap(command, 1).err
    assert "3 rejected" in negnap(f"{command} --overwrite --skip-bad").err
    assert len(Path("rejects.jsonl").read_text().splitlines()) == 3
    assert len(labelled(sqlite)) == 400


# Expressions that fail, with an error that quotes the note.
QUOTING = {
    "postgresql": ["CAST(note_text AS integer)", "to_tsquery(note_text)", "note_text::regclass"],
    "mysql": ["EXTRACTVALUE('<a/>', CONCAT('!', note_text))"],
    "sqlite": ["json_extract('{}', note_text)"],
    "duckdb": ["CAST(note_text AS integer)", "error(note_text)", "strptime(note_text, '%Y')"],
}


def test_errors_quote_no_note_and_still_name_a_slip_in_the_query(negnap, database):
    database.add_notes([1])

    def message(column, table="notes"):
        query = shlex.quote(f"SELECT note_id, note_text, {column} AS n FROM {table}")
        return negnap(f"annotate {database.url} --query {query} --terms terms.txt", 1).err

    for shown in map(message, QUOTING[database.kind]):
        assert "Check the query" in shown and "--resume" not in shown
        assert "denies" not in shown.lower() and "fever" not in shown
    assert "wrad" in message("wrad") and "ntoes" in message("1", "ntoes")
    assert "syntax" in message("1 WHERE").lower()


def test_a_note_that_is_not_utf8_is_a_bad_row(negnap, sqlite):
    sqlite("CREATE TABLE notes AS SELECT 1 AS id, CAST(x'6665766572ff' AS text) AS text")
    message = negnap(f"annotate {sqlite.url} --table notes --terms terms.txt", 1).err
    assert "row 1" in message and "fever" not in message


def test_a_password_is_never_shown_and_can_come_from_the_environment(
    negnap, postgres, monkeypatch, capsys
):
    postgres.add_notes([1])
    url = postgres.url
    password = postgres.engine.url.password
    bare = url.replace(f":{password}", "")
    options = "--table notes --terms terms.txt"
    wrong_password = negnap(f"annotate {url.replace(password, password + 'x')} {options}", 1).err
    with_at_sign = negnap(f"annotate {url.replace(password, 'x@' + password)} {options}", 1).err
    shown = [
        wrong_password,
        with_at_sign,
        negnap(f"annotate {url} {options} -o o.csv").err,
        negnap(f"annotate {bare}?password={password} {options} --output-table m").err,
        negnap(f"annotate {url}x {options}", 1).err,
        negnap(f"annotate {url.replace('postgresql', 'postgresql+absent')} {options}", 1).err,
        negnap(f"annotate {url} --table absent --terms terms.txt", 1).err,
        negnap(f"evaluate {url}", 1).err,
    ]
    with pytest.raises(SystemExit):
        negnap(f"annotate notes.csv --database '{url.replace(password, f'a {password}')}'")
    assert password not in "".join(shown) + capsys.readouterr().err
    assert "authentication failed" in wrong_password and "%40" in with_at_sign
    assert "no password supplied" in negnap(f"annotate {bare} {options}", 1).err
    monkeypatch.setenv("NEGNAP_DB_PASSWORD", password)
    assert "2 mentions" in negnap(f"annotate {bare} {options} --output-table n").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("sqlite:///absent.db --table notes", "no such file"),
        ("duckdb:///absent.duckdb --table notes", "duckdb"),
        ("sqlite:///notes.db", "--table or --query"),
        ("sqlite:///notes.db --table absent", "there is no table 'absent'"),
        ("sqlite:///notes.db --query 'SELECT note_text FROM notes'", "no column of ids"),
        ("sqlite:///notes.db --table notes -o notes.db --format csv", "overwrite an input"),
        ("notes.csv -o sqlite:///notes.db", "--output-table"),
        ("notes.csv --table notes", "URL"),
    ],
)
def test_a_mistaken_command_says_why_and_makes_no_file(negnap, sqlite, options, message):
    sqlite.add_notes([1])
    before = set(Path().iterdir())
    assert message in negnap(f"annotate {options} --terms terms.txt", 1).err
    assert set(Path().iterdir()) == before
