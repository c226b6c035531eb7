"""What a Spark job leaves behind, on a machine with no network."""

import shutil
import sys
from pathlib import Path

import pytest

JOB = """
import os
from pyspark.sql import SparkSession
from spacy_negnap.spark import annotate

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
notes = spark.createDataFrame([("1", "No fever.")], "id string, text string")
print(annotate(notes, terms=["fever"]).collect()[0].negated, "ORT_DISABLE_TELEMETRY" in os.environ)
"""


def test_sparks_workers_leave_no_file_and_call_nobody(sealed, root, tmp_path):
    """The driver never sets the telemetry switch, so each worker must."""
    pytest.importorskip("pyspark")
    java = shutil.which("java")
    ip = shutil.which("ip")
    if not (java and ip):
        pytest.skip("this needs Java, and `ip` to give Spark its loopback")
    (tmp_path / "job.py").write_text(JOB)
    script = f"""
        {ip} link set lo up
        export JAVA_HOME='{Path(java).resolve().parents[1]}' PYTHONPATH='{root}'
        export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost PYSPARK_PYTHON=python
        JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 python job.py
    """
    traces = sealed(script, scripts=Path(sys.executable).parent, cwd=tmp_path)
    assert traces.stdout == "True False\n"
    assert traces.files == []
    assert traces.connections == 0
