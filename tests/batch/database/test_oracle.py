"""There is no Oracle to test on, so its statements are compiled and read."""

import pytest

from spacy_negnap.batch.plan import make_plan
from spacy_negnap.batch.tables import omop

sa = pytest.importorskip("sqlalchemy")


@pytest.fixture
def oracle():
    from sqlalchemy.dialects.oracle.base import OracleDialect

    return OracleDialect()


def output(dialect, existing=(), **options):
    from spacy_negnap.batch.database.output import OutputTable

    table = make_plan(terms={"fever": "437663"}, **options).table
    types = dict.fromkeys(existing, sa.types.NullType())
    columns, _ = table.build([])
    return OutputTable(dialect, None, "results", table, columns, types)


def definition(dialect, table):
    return str(sa.schema.CreateTable(table).compile(dialect=dialect))


@pytest.mark.filterwarnings("ignore:.*concept id")
def test_offset_is_quoted_as_the_table_has_it(oracle):
    assert '"offset" VARCHAR2(50 CHAR)' in definition(oracle, output(oracle, omop=True).sql)
    for stored, written in (("offset", ', "offset",'), ("OFFSET", ", offset,")):
        # As reflection gives the names of Oracle's catalogue.
        names = [stored if name == "offset" else name.upper() for name in omop.COLUMNS]
        table = output(oracle, map(oracle.normalize_name, names), omop=True).sql
        assert written in str(table.insert().compile(dialect=oracle))


def test_only_a_notes_own_text_is_a_clob(oracle):
    mentions = output(oracle, assertion=True, keep="mrn", sentence=True, note_text=True)
    lines = definition(oracle, mentions.sql).splitlines()
    assert [line.split()[0] for line in lines if "CLOB" in line] == ["sentence", "note_text"]
    assert "CLOB" not in definition(oracle, output(oracle, by="mrn", keep="ward").sql)


def test_the_ledger_compares_no_clob(oracle):
    from spacy_negnap.batch.database.ledger import Ledger

    ledger = Ledger(oracle, None, "results_negnap", "run")
    assert "note_id VARCHAR2(255 CHAR) NOT NULL" in definition(oracle, ledger.table)
    for statement in ledger.reconciling_statements(output(oracle).note_ids()):
        sql = str(statement.compile(dialect=oracle))
        assert "AS VARCHAR2(255 CHAR))" in sql and "statuses" not in sql
