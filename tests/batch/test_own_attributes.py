import json
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
import spacy

import spacy_negnap
from spacy_negnap.batch.label_settings import LabelSettings
from spacy_negnap.service import worker

OWN = {"severe": True, "left": False, "other_sense": True}


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A pipeline whose own attributes give every mention the values of `OWN`."""
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("taught")
    network = nlp.add_pipe("assertion_classifier").network
    network.add_attributes(OWN)
    biases = {
        f"{name}_head.output.bias": np.float32([20 if holds else -20])
        for name, holds in OWN.items()
    }
    network.replace_tensors(network.tensors | biases)
    network.mark_updated()
    nlp.to_disk(folder)
    return folder


def test_they_reach_every_output_unasked(negnap, taught):
    command = f"annotate notes.csv --terms terms.txt --model {taught}"
    negnap(f"{command} -o o.parquet --summary s.json")
    table = pyarrow.parquet.read_table("o.parquet")
    assert table.column_names[-4:] == ["cue_end", *OWN]
    assert table.select(list(OWN)).to_pylist() == [OWN] * 3
    assert set(map(str, table.schema.types[-3:])) == {"bool"}
    counts = json.loads(Path("s.json").read_text())["labels"]["SYMPTOM"]
    assert counts == {"not negated": 0, "negated": 0, "severe": 0, "left": 0, "other_sense": 2}
    assert negnap(command).out.splitlines()[1].endswith("(severe, other_sense)")
    span = json.loads(negnap(f"{command} -o -").out.splitlines()[0])["spans"][0]
    assert (span["severe_score"], span["left_cue"], span["negated"]) == (1, None, True)
    assert "family" not in span


def test_a_data_frame_has_them_beside_the_five_and_no_other_sense_counts(taught):
    options = {"terms": {"cough": "COUGH"}, "model": taught}
    mentions = spacy_negnap.annotate(["Has a cough."], assertion=True, **options)
    assert list(mentions)[-4:] == ["section", *OWN]
    assert mentions[list(OWN)].to_dict("records") == [OWN]
    assert spacy_negnap.annotate(["Has a cough."], by="note", **options)["COUGH"].isna().all()


def test_the_service_gives_them_with_either_kind_of_request(taught):
    assert worker.load(LabelSettings(model=str(taught))).own_attributes == list(OWN)
    note = {"text": "Has a cough.", "spans": [{"start": 6, "end": 11}]}
    tasks = [worker.Task([note], assertion, find_mentions=True) for assertion in (False, True)]
    for (row,) in worker.label(tasks):
        assert row["spans"][0].items() >= OWN.items()


def test_other_mentions_of_the_label_still_count(negnap, table):
    spans = [{"start": 3, "end": 13, "other_sense": True}, {"start": 18, "end": 28}]
    Path("in.jsonl").write_text(
        json.dumps({"text": "ST depression. No depression.", "spans": spans})
    )
    negnap("annotate in.jsonl --by note -o o.csv")
    assert table("o.csv")[0]["MENTION"] == "absent"
