import io
import random
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pandas
import pytest

import spacy_negnap
from spacy_negnap.batch.dates import date_readings, find_date_order, read_date
from spacy_negnap.batch.tables.evidence import cells_with_evidence
from spacy_negnap.batch.tables.statuses import StatusTable
from spacy_negnap.errors import NegnapError

LATEST = "annotate in.csv --terms terms.txt --by mrn --latest date -o o.csv"
AMBIGUOUS = "note_id,mrn,date,text\n1,a,01/02/2024,No cough.\n2,a,02/01/2024,Has a cough.\n"
FLAGS = ["present", "historical", "uncertain", "negated", "hypothetical", "family"]


def note(date, *flags, mrn="a"):
    spans = [{"label": "X", flag: True} for flag in flags]
    return [{"kept": {"mrn": mrn, "date": date}, "spans": spans}]


def rows_of(table, notes):
    _, rows = table.build(table.items_of_all(notes))
    return list(rows)


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        (" 2024-02-01 ", "2024-02-01"),
        ("2024/2/1", "2024-02-01"),
        ("20240201", "2024-02-01"),
        ("2024-02-01 09:05:07", "2024-02-01 09:05:07"),
        ("2024-02-01T23:30:00-05:00", "2024-02-02 04:30"),
        ("202402011230", "2024-02-01 12:30"),
        ("1st of February, 2024", "2024-02-01"),
        ("Thursday, Feb 1, 2024 at 3:15 PM EST", "2024-02-01 15:15"),
        ("01-FEB-24 10.30.00.000000 PM", "2024-02-01 22:30"),
        ("01FEB2024:10:30:00", "2024-02-01 10:30"),
        ("5 Mar 68", "1968-03-05"),
        ("13/2/68", "1968-02-13"),
        ("2/13/2024 1:05 pm", "2024-02-13 13:05"),
        ("10:30 13.02.2024", "2024-02-13 10:30"),
        ("Tue 13/02/2024", "2024-02-13"),
        ("March 2015", "2015-03-01"),
        ("03/2015", "2015-03-01"),
        ("2015", "2015-01-01"),
        ("2151-07-16", "2151-07-16"),
    ],
)
def test_a_date_that_has_one_meaning(written, moment):
    assert set(date_readings(written).values()) == {datetime.fromisoformat(moment)}


@pytest.mark.parametrize(
    "written",
    "|NULL|Feb 3|12|3/4|45123|240201|10:30|31/31/2024|2024-13-01|1900-01-01|9999-12-31".split("|"),
)
def test_what_is_no_date(written):
    assert not date_readings(written)


@pytest.mark.parametrize(
    "style",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%m/%d/%y %I:%M %p",
        "%d-%m-%Y %H:%M",
        "%Y-%m-%d",
        "%d %b %y",
    ],
)
def test_a_column_in_any_style_is_read_back(style):
    chance = random.Random(0)
    days = [datetime(1990, 1, 1) + timedelta(chance.randrange(12_000)) for _ in range(100)]
    cells = [day.strftime(style) for day in days]
    order = find_date_order(cells, "date")
    assert [read_date(cell, order) for cell in cells] == days


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "03/03/2024"],
        ["01/02/2024", "2024-01-13", "13 Jan 2024"],
        ["01/02/2024", "13/01/2024", "01/13/2024"],
        ["24-01-13", "23-12-25"],
    ],
)
def test_an_order_is_never_guessed(cells):
    with pytest.raises(NegnapError, match="cannot be told apart"):
        find_date_order(cells, "date")


@pytest.mark.parametrize(
    ("notes", "status"),
    [
        ([note("2015", "present"), note("2024", "historical")], "historical"),
        ([note("2024", "negated"), note("2015", "present")], "absent"),
        ([note("2015", "negated"), note("2024", "uncertain")], "possible"),
        (
            [note("2015", "present"), note("2024", "family", "hypothetical"), note("2025")],
            "present",
        ),
        ([note("2015", "hypothetical"), note("2024", "family")], "hypothetical"),
        ([note("2024-01-01", "negated"), note("1 Jan 2024", "present")], "present"),
        ([note("2024-01-01 09:00", "present"), note("2024-01-01 17:00", "negated")], "absent"),
        ([note("13/01/2024", "present"), note("01/14/2024", "negated")], "absent"),
    ],
)
def test_the_latest_note_that_says_decides(notes, status):
    assert rows_of(StatusTable(by="mrn", latest="date"), notes) == [["a", status]]


@pytest.mark.parametrize("latest", [None, "date"])
def test_a_cells_evidence_bears_out_the_table(latest):
    chance = random.Random(0)
    table = StatusTable(by="mrn", latest=latest).with_dates([])
    for _ in range(100):
        notes = [note(chance.choice(["2015", "2024"]), *chance.sample(FLAGS, 2)) for _ in range(3)]
        cell = cells_with_evidence(table, notes)["X"]
        assert rows_of(table, notes) == [["a", cell.status]]
        assert len(cell.evidence) == 6
        assert {mention.status for mention in cell.evidence if mention.decides} == {cell.status}
        priorities = [table.priorities(item)["X"] for item in table.items_of_all(notes)]
        assert min(priority.sortable for priority in priorities).endswith(f":{cell.status}")


def test_another_patients_date_settles_the_order(negnap, table):
    for settling, status in [("13/01/2024", "absent"), ("01/13/2024", "present")]:
        Path("in.csv").write_text(f"{AMBIGUOUS}3,b,{settling},Feels well.\n")
        assert negnap(LATEST).err.count("text from 'text'") == 1
        assert table("o.csv")[0] == {"mrn": "a", "SYMPTOM": status, "rash": ""}


def test_an_unclear_column_is_refused_before_the_work(negnap, table):
    Path("in.csv").write_text(AMBIGUOUS)
    assert "--date-order dmy or mdy" in negnap(f"{LATEST} --model absent", 1).err
    assert not list(Path().glob("o.*"))
    negnap(f"{LATEST} --date-order mdy")
    assert table("o.csv")[0]["SYMPTOM"] == "present"


def test_a_pipes_work_is_kept_until_the_order_is_given(negnap, table, monkeypatch):
    piped = LATEST.replace("in.csv", "- --input-format csv")
    for options, status in [("", 1), ("--resume --date-order dmy", 0)]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(AMBIGUOUS.encode())))
        printed = negnap(f"{piped} {options}", status).err
    assert "Resumed after 2 notes" in printed and table("o.csv")[0]["SYMPTOM"] == "absent"


@pytest.mark.parametrize(("date", "options"), [("Zebulon", ""), ("01/13/2024", "--date-order dmy")])
def test_a_note_with_no_good_date_is_a_bad_row(negnap, date, options):
    Path("in.csv").write_text(f"note_id,mrn,date,text\n1,a,{date},No cough.\n")
    printed = negnap(f"{LATEST} {options}", 1).err
    assert "note 1" in printed and "'date'" in printed and date not in printed


@pytest.mark.parametrize(
    "source", ["--table notes --model absent", "--query 'SELECT * FROM notes'"]
)
def test_a_databases_unclear_column_is_refused(negnap, source):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect("in.db")) as database:
        pandas.read_csv(io.StringIO(AMBIGUOUS)).to_sql("notes", database, index=False)
    command = LATEST.replace("in.csv", f"sqlite:///in.db {source}")
    assert "cannot be told apart" in negnap(command, 1).err
    assert not Path("o.csv").exists()


def test_the_dates_that_a_table_holds_settle_those_that_are_appended(negnap):
    pytest.importorskip("sqlalchemy")
    command = LATEST.replace("o.csv", "sqlite:///o.db --output-table t --append")
    for content in ("note_id,mrn,date,text\n3,b,01/13/2024,Feels well.\n", AMBIGUOUS):
        Path("in.csv").write_text(content)
        negnap(command)
    with closing(sqlite3.connect("o.db")) as database:
        assert dict(database.execute("SELECT mrn, SYMPTOM FROM t")) == {"a": "present", "b": None}


def test_a_data_frames_unclear_column_is_refused_before_the_work():
    notes = pandas.read_csv(io.StringIO(AMBIGUOUS))
    with pytest.raises(NegnapError, match="cannot be told apart"):
        spacy_negnap.annotate(notes, ["cough"], by="mrn", latest="date", model="absent")


def test_a_data_frames_dates():
    days = pandas.to_datetime(["2024-02-01", "2024-01-02"])
    notes = pandas.DataFrame(
        {"id": [1, 2], "mrn": "a", "day": days, "text": ["No cough.", "Has a cough."]}
    )
    found = spacy_negnap.annotate(notes, {"cough": "COUGH"}, by="mrn", latest="day")
    assert found.to_dict("records") == [{"mrn": "a", "COUGH": "absent"}]
