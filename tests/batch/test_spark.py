import os
import shutil
import sys
import time
from collections import Counter
from pathlib import Path

import pyarrow.parquet
import pytest
import spacy

from spacy_negnap.errors import NegnapError, NegnapWarning
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.term_files import Term
from spacy_negnap.spark import annotate


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """A cluster of two executor processes on loopback."""
    pyspark = pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java, and there is none on PATH")
    from pyspark.sql import SparkSession

    # Workers write under SPARK_HOME, so it is a folder of links and not the installed package.
    home, package = tmp_path_factory.mktemp("spark"), os.path.dirname(pyspark.__file__)
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(os.path.join(package, part))
    scala = next((home / "jars").glob("scala-library-*")).name.split("-")[2].rsplit(".", 2)[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_SCALA_VERSION", scala)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # starts faster
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.task.maxFailures", "1")
            .getOrCreate()
        )
        deadline = time.monotonic() + 300
        while len(executors(session)) < 2:
            assert time.monotonic() < deadline, "the executors did not start"
            time.sleep(0.2)
        yield session
        session.stop()


def executors(session):
    return session.sparkContext._jsc.sc().statusTracker().getExecutorInfos()[1:]


def test_two_executors_give_the_commands_table(spark, negnap):
    negnap("annotate notes.csv --terms terms.txt -o o.parquet")
    notes = [(row["id"], row["text"]) for row in read_rows("notes.csv")] + [("011", None)]
    df = spark.createDataFrame(notes, "`Note.ID` string, text string").repartition(6)
    mentions = annotate(df, terms="terms.txt")
    expected = pyarrow.parquet.read_table("o.parquet").to_pylist()
    rows = sorted((row.asDict() for row in mentions.collect()), key=lambda r: list(r.values()))
    assert rows == expected


def test_the_guides_example(spark, blocks_of, negnap, tmp_path):
    (example,) = blocks_of("docs/spark.md", __file__)
    # Spark's JVM keeps its own working folder, so it needs absolute paths.
    code = example.text.replace('"notes.csv"', repr(str(tmp_path / "notes.csv")))
    code = code.replace('"mentions"', repr(str(tmp_path / "mentions")))
    exec(code, {"spark": spark})
    mentions = pyarrow.parquet.read_table("mentions").to_pylist()
    assertions = sorted((mention["text"], mention["assertion"]) for mention in mentions)
    assert assertions == [("cough", "present"), ("fever", "absent"), ("rash", "absent")]


@pytest.mark.parametrize("language", [None, "es"])
def test_a_cohort_in_another_language(spark, language):
    notes = [("1", "Su madre tiene asma."), ("2", "La paciente tiene asma desde hace un mes.")]
    df = spark.createDataFrame(notes, "id string, text string").coalesce(1)
    table = annotate(df, terms=["asma"], by="note", language=language)
    assert {row.note_id: row.asma for row in table.collect()} == {"1": "family", "2": "present"}


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--assertion --keep mrn --note-text",
            {"assertion": True, "keep": "mrn", "note_text": True},
        ),
        ("--by note", {"by": "note"}),
        ("--by mrn --keep ward", {"by": "mrn", "keep": "ward"}),
        ("--by mrn --latest seen", {"by": "mrn", "latest": "seen"}),
        ("--omop", {"omop": True, "first_id": 1}),
    ],
)
def test_every_table_of_split_notes_is_the_commands(spark, negnap, flags, options):
    lines = [
        "note_id,line,mrn,ward,seen,text",
        "1,1,007,A,02/01/2024,She denies",
        "2,1,008,A,13/01/2024,Feels well.",
        "1,2,007,A,02/01/2024,fever.",
        "3,1,007,B,01/02/2023,She has a fever and a cough and a rash.",
    ]
    Path("in.csv").write_text("\n".join(lines))
    Path("terms.txt").write_text("fever\tR50.9\ncough\tR05\nrash\nague\tague\n")
    negnap(f"annotate in.csv --terms terms.txt {flags} -o o.parquet")
    header, *rows = (line.split(",") for line in lines)
    table = annotate(spark.createDataFrame(rows, header), terms="terms.txt", **options)
    expected = pyarrow.parquet.read_table("o.parquet").to_pylist()
    assert table.columns == list(expected[0])

    def timeless(rows):
        return Counter(tuple(row[n] for n in table.columns if "nlp_date" not in n) for row in rows)

    assert timeless(table.collect()) == timeless(expected)


def test_note_nlp_has_ohdsis_types_and_ids_that_other_notes_never_get(spark):
    def note_nlp(ids, **options):
        df = spark.createDataFrame([(i, "Fever. No fever.") for i in ids], "id long, text string")
        return annotate(df.coalesce(1), terms=[Term("fever", concept_id="1")], omop=True, **options)

    first, second = note_nlp([1, 2]), note_nlp([3])
    numbers = [name for name, kind in first.dtypes if kind == "int"]
    assert numbers == [name for name in first.columns if name.endswith("_id")]
    assert {kind for _, kind in first.dtypes} == {"int", "string", "date", "timestamp"}
    ids = sorted(row.note_nlp_id for row in first.union(second).collect())
    assert ids == [1001, 1002, 2001, 2002, 3001, 3002]
    with pytest.warns(NegnapWarning, match="Give first_id"):
        assert dict(note_nlp([3_000_000]).dtypes)["note_nlp_id"] == "bigint"
    with pytest.warns(NegnapWarning, match="note_id is a bigint"):
        wide = note_nlp([2**31], first_id=7)
    assert sorted(tuple(row[:2]) for row in wide.collect()) == [(7, 2**31), (8, 2**31)]
    with pytest.raises(Exception, match="have run out"):
        note_nlp([1], first_id=2**31 - 1).collect()


def test_statuses_get_a_column_for_each_label_of_given_spans(spark):
    schema = "id long, text string, spans array<struct<start: int, end: int, label: string>>"
    df = spark.createDataFrame([(7, "No rash.", [(3, 7, "B")]), (8, "Ill.", [(0, 3, "A")])], schema)
    table = annotate(df, by="note")
    assert table.columns == ["note_id", "A", "B"]
    assert sorted(map(tuple, table.collect())) == [("7", None, "absent"), ("8", "present", None)]


def test_a_model_reaches_the_executors_as_an_archive(spark, tmp_path):
    nlp = spacy.blank("en")
    classifier = nlp.add_pipe("assertion_classifier", config={"threshold": 0, "gate": False})
    classifier.network.add_attributes(["severe"])
    nlp.to_disk(tmp_path / "model")
    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", tmp_path / "model")
    spark.sparkContext.addArchive(f"{archive}#adapted")
    df = spark.createDataFrame([("1", "She has a cough.")], "id string, text string")
    (row,) = annotate(df.coalesce(1), terms=["cough"], model="adapted", assertion=True).collect()
    assert (row.negated, row.severe) == (True, True)


def test_given_spans_and_a_bad_one(spark):
    schema = "id long, text string, spans array<struct<start: int, end: int>>"
    df = spark.createDataFrame([(7, "Denies N/V/D.", [(9, 10)]), (8, "Well.", None)], schema)
    (row,) = annotate(df).collect()
    assert (row.note_id, row.text, row.negated, row.cue) == ("7", "V", True, "Denies")
    with pytest.raises(Exception, match="row 1: span 1 runs from 2 to 40"):
        annotate(spark.createDataFrame([(9, "Well.", [(2, 40)])], schema)).collect()


@pytest.mark.parametrize(
    ("schema", "terms", "message"),
    [
        ("id string, text string", None, "`terms` or `ner`"),
        ("ward string, text string", ["fever"], "no column of ids"),
        ("id string, text long", ["fever"], "does not hold strings"),
    ],
)
def test_mistakes_are_caught_on_the_driver(spark, schema, terms, message):
    with pytest.raises(NegnapError, match=message):
        annotate(spark.createDataFrame([], schema), terms=terms)
