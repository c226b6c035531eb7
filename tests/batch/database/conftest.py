"""Tests that take `database` run on SQLite, DuckDB, and two servers that start on loopback."""

import functools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from spacy_negnap.pipeline import loader

sa = pytest.importorskip("sqlalchemy")

PASSWORD = "s3cr3t-Pw"


@pytest.fixture(scope="session")
def cached_loader():
    return functools.cache(loader.load_classifier)


@pytest.fixture(autouse=True)
def bundled_model_loaded_once(cached_loader, monkeypatch):
    """The command loads it again for each term list, which would take most of these tests' time."""
    load = loader.load_classifier

    def load_once(model, **options):
        if model or options.get("lexicon"):
            return load(model, **options)
        return cached_loader(model, **options)

    monkeypatch.setattr(loader, "load_classifier", load_once)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class PostgresServer:
    def __init__(self, programs, folder):
        self._programs = programs
        self._folder = folder
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self.port = free_port()
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
            shutil.chown(folder / "password", self._user)
        options = "-D data -U tester -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        self._run("initdb", *options.split())
        with (folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\nfsync = off\n")

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)

    def control(self, action):
        self._run("pg_ctl", action, *"-D data -l log -m fast -w".split())


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("psycopg")
    installed_by_debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    found = shutil.which("initdb") or max(installed_by_debian, default=None)
    if not found or os.name != "posix":
        pytest.skip("PostgreSQL's server is not installed")
    # Not pytest's own folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        started = PostgresServer(Path(found).resolve().parent, Path(folder))
        started.control("start")
        yield started
        started.control("stop")


@pytest.fixture(scope="session")
def mariadb_server(tmp_path_factory):
    """The URL of a server with the worst of the old defaults: Latin-1, and values cut to fit."""
    pytest.importorskip("pymysql")
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program or os.name != "posix":
        pytest.skip("MariaDB's server is not installed")
    folder = tmp_path_factory.mktemp("mariadb")
    port = free_port()
    options = (
        f"--no-defaults --datadir={folder} --port={port} --bind-address=127.0.0.1 --socket= "
        "--skip-grant-tables --character-set-server=latin1 --sql-mode= --innodb-log-file-size=8M "
        "--innodb-flush-log-at-trx-commit=0 --innodb-file-per-table=0 --debug-no-sync"
    ).split()
    user = ["--user=root"] if os.geteuid() == 0 else []
    (folder / "clinic").mkdir()
    with subprocess.Popen([program, *options, *user], stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not is_listening(port):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield f"mysql://tester@127.0.0.1:{port}/clinic"
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Database:
    """Call it with a statement of SQL to run the statement and get its rows."""

    def __init__(self, url):
        self.url = url
        self.kind, _, _ = url.partition(":")
        address = url.replace("postgresql:", "postgresql+psycopg:")
        address = address.replace("mysql:", "mysql+pymysql:")
        self.engine = sa.create_engine(address, poolclass=sa.NullPool)

    def __call__(self, statement, values=None):
        if self.kind == "mysql":
            statement = statement.replace('"', "`")
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement), values)
            return [tuple(row) for row in result] if result.returns_rows else None

    def add_notes(self, ids, text="Denies fever. Cough for {} days."):
        """Every third note has no mention."""
        self("CREATE TABLE IF NOT EXISTS notes (note_id integer, mrn text, note_text text)")
        rows = []
        for note_id in ids:
            mrn = f"00{note_id % 2}"
            note_text = "Well." if note_id % 3 == 0 else text.format(note_id)
            rows.append(f"({note_id}, '{mrn}', '{note_text}')")
        self(f"INSERT INTO notes VALUES {', '.join(rows)}")

    def contents(self):
        return {name: sorted(self(f"SELECT * FROM {name}"), key=str) for name in self.tables}

    def columns(self, table):
        with self.engine.connect() as connection:
            return list(connection.exec_driver_sql(f"SELECT * FROM {table}").keys())

    @property
    def tables(self):
        return sorted(sa.inspect(self.engine).get_table_names())


@pytest.fixture
def postgres(server, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PG", "NEGNAP_"))]:
        monkeypatch.delenv(name)
    database = Database(server.url)
    database("DROP SCHEMA IF EXISTS public, cdm CASCADE; CREATE SCHEMA public")
    return database


@pytest.fixture
def sqlite(tmp_path):
    return Database(f"sqlite:///{tmp_path / 'notes.db'}")


@pytest.fixture
def mariadb(mariadb_server):
    database = Database(mariadb_server)
    with database.engine.begin() as connection:
        connection.exec_driver_sql("DROP DATABASE clinic")
        connection.exec_driver_sql("CREATE DATABASE clinic")
    return database


@pytest.fixture
def duckdb(tmp_path):
    pytest.importorskip("duckdb_engine")
    return Database(f"duckdb:///{tmp_path / 'warehouse.duckdb'}")


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "duckdb"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def file_output(negnap):
    """The rows that a command writes to Parquet, sorted."""
    import pyarrow.parquet

    def run(command):
        negnap(f"{command} -o expected.parquet")
        rows = pyarrow.parquet.read_table("expected.parquet").to_pylist()
        return sorted(tuple(row.values()) for row in rows)

    return run
