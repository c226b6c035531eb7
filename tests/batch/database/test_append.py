"""A nightly job: each note is in the table once, as it now stands, under the same settings."""

import os
import shutil
from pathlib import Path

import pytest
import spacy

TERMS = "fever\tFEVER\ncough\tCOUGH\nrash\tRASH\n"


@pytest.fixture
def append(negnap):
    """Appends the notes of some CSV lines to the table `results`, and gives what was printed."""
    Path("terms.txt").write_text(TERMS)

    def run(database, lines, options="", status=0):
        Path("in.csv").write_text("\n".join(lines) + "\n")
        output = f"-o {database.url} --output-table results --append"
        return negnap(f"annotate in.csv --terms terms.txt {output} {options}", status).err

    return run


def mentions(database):
    return sorted(database("SELECT note_id, label FROM results"))


def test_a_changed_note_replaces_its_rows_even_if_it_had_none(append, database):
    append(database, ["id,text", "1,A fever.", "2,Well.", "3,A cough.", "4,A rash."])
    lines = ["id,text", "1,A cough.", "2,A rash.", "3,Well.", "4,A rash."]
    printed = append(database, lines)
    assert "3 changed notes" in printed and "Passed over 1 note" in printed
    assert mentions(database) == [("1", "COUGH"), ("2", "RASH"), ("4", "RASH")]
    assert "Passed over 4 notes" in append(database, lines)


@pytest.mark.parametrize("database", ["sqlite", "duckdb"], indirect=True)
def test_a_changed_note_changes_its_patient_and_may_move_to_another(append, database):
    append(database, ["id,mrn,text", "1,A,A fever.", "2,A,A cough."], "--by mrn")
    append(database, ["id,mrn,text", "1,A,No fever.", "2,B,A cough."], "--by mrn")
    rows = sorted(database("SELECT * FROM results"))
    assert rows == [("A", "absent", None, None), ("B", None, "present", None)]


def test_a_changed_note_of_omop_leaves_other_tools_rows(append, database):
    append(database, ["note_id,text", "1,A fever.", "2,A rash."], "--omop")
    database("UPDATE results SET nlp_system = 'another', note_id = 2 WHERE note_id = 1")
    append(database, ["note_id,text", "2,A cough."], "--omop")
    rows = database("SELECT note_nlp_id, note_id, lexical_variant FROM results ORDER BY 1")
    assert rows == [(1, 2, "fever"), (3, 2, "cough")]


def test_notes_under_a_patients_number_are_told_apart_by_their_text(append, database):
    append(database, ["mrn,text", "7,A fever."])
    assert "added as new" in append(database, ["mrn,text", "7,A cough.", "8,A rash.", "8,A rash."])
    everything = ["mrn,text", "8,A rash.", "7,A cough.", "7,A fever.", "8,A rash."]
    assert "Passed over 4 notes" in append(database, everything)
    expected = [("7", "COUGH"), ("7", "FEVER"), ("8", "RASH"), ("8", "RASH")]
    assert mentions(database) == expected
    database("DELETE FROM results WHERE note_id = '7'")
    assert "Passed over 2 notes" in append(database, everything)
    assert mentions(database) == expected


def test_a_patients_number_alone_is_enough_for_statuses(append, sqlite):
    append(sqlite, ["mrn,text", "7,A fever.", "7,No rash."], "--by mrn")
    append(sqlite, ["mrn,text", "7,A cough."], "--by mrn")
    assert sqlite("SELECT * FROM results") == [("7", "present", "present", "absent")]


def test_notes_with_no_ids_are_known_when_they_move_and_new_when_they_differ(append, sqlite):
    append(sqlite, ["text", "A fever."])
    append(sqlite, ["text", "A cough.", "A fever."])
    append(sqlite, ["text", "A rash."])
    assert "Passed over 3 notes" in append(sqlite, ["text", "A cough.", "A rash.", "A fever."])
    ids, labels = zip(*mentions(sqlite), strict=True)
    assert sorted(labels) == ["COUGH", "FEVER", "RASH"] and len(set(ids)) == 3


def test_an_id_that_comes_twice_replaces_nothing(append, sqlite):
    append(sqlite, ["id,text", "1,A fever."])
    printed = append(sqlite, ["id,text", "1,A fever.", "1,A cough."], status=1)
    assert "an earlier note has its id" in printed and mentions(sqlite) == [("1", "FEVER")]


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_the_latest_status_follows_new_notes(append, database):
    options = "--by mrn --latest date"
    append(database, ["id,mrn,date,text", "1,A,13/01/2020,A cough."], options)
    lines = ["id,mrn,date,text", "2,A,13/01/2024,No cough.", "3,A,02/01/2022,A cough."]
    append(database, lines, options)
    assert database('SELECT mrn, "COUGH" FROM results') == [("A", "absent")]


@pytest.mark.parametrize("database", ["mariadb"], indirect=True)
def test_an_unlabelled_list_has_a_column_for_each_term(append, database):
    Path("terms.txt").write_text("fever\nsore throat\n")
    append(database, ["id,text", "1,A fever."], "--by note")
    append(database, ["id,text", "2,No sore throat."], "--by note")
    rows = sorted(database('SELECT note_id, fever, "sore throat" FROM results'))
    assert rows == [("1", "present", None), ("2", None, "absent")]


def test_a_label_that_a_later_note_brings_gets_a_column(negnap, database):
    row = '{"id": "%s", "text": "Ill.", "spans": [{"start": 0, "end": 3, "label": "%s"}]}'
    for cells in (("1", "b"), ("2", "a %")):
        Path("in.jsonl").write_text(row % cells)
        negnap(f"annotate in.jsonl --by note -o {database.url} --output-table results --append")
    rows = sorted(database('SELECT note_id, "a %", b FROM results'))
    assert rows == [("1", None, "present"), ("2", "present", None)]


@pytest.mark.parametrize(
    ("terms", "options", "name"),
    [
        (TERMS + "ague\tFEVER\n", "", "terms"),
        (TERMS, "--as-is", "as_is"),
        (TERMS, "--id-column text", "id_column"),
    ],
)
def test_other_settings_are_refused_every_time(append, sqlite, terms, options, name):
    append(sqlite, ["id,text", "1,A fever."])
    before = sqlite.contents()
    Path("terms.txt").write_text(terms)
    for _ in range(2):
        assert f"other settings ({name})" in append(sqlite, ["id,text", "2,Ague."], options, 1)
    assert sqlite.contents() == before


def test_settings_are_compared_by_content_and_not_by_path_time_or_order(append, sqlite):
    Path("cues.txt").write_text("[PREN]\nzorp\n")
    append(sqlite, ["id,text", "1,A fever."], "--lexicon cues.txt")
    os.utime(shutil.copy("cues.txt", "moved.txt"), (0, 0))
    Path("terms.txt").write_text("".join(reversed(TERMS.splitlines(keepends=True))))
    append(sqlite, ["id,text", "2,A fever."], "--lexicon moved.txt")
    Path("moved.txt").write_text("[PREN]\nblip\n")
    assert "(lexicon)" in append(sqlite, ["id,text", "3,A fever."], "--lexicon moved.txt", 1)


def test_a_taught_models_attribute_reaches_the_table_and_omop(negnap, postgres):
    nlp = spacy.blank("en")
    nlp.add_pipe("assertion_classifier").network.add_attributes(["severe"])
    nlp.to_disk("taught")
    command = f"annotate notes.csv --terms terms.txt --model taught -o {postgres.url}"
    negnap(f"{command} --assertion --output-table results")
    negnap(f"{command} --omop")
    mention_rows = postgres("SELECT severe FROM results ORDER BY note_id, start")
    omop_rows = postgres("SELECT term_modifiers FROM note_nlp ORDER BY note_nlp_id")
    assert len(mention_rows) == 3
    for (severe,), (modifiers,) in zip(mention_rows, omop_rows, strict=True):
        assert isinstance(severe, bool)
        assert f"severe={str(severe).lower()}" in modifiers
