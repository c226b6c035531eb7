"""Cohorts, NOTE_NLP and pages in the other languages, and collections that mix them."""

import csv
import json
from pathlib import Path

import pytest
import srsly

from spacy_negnap import annotate

STATUSES = ["present", "absent", "family", "possible", "historical", "hypothetical"]
# Each note has one term for each status, in that order.
NOTES = {
    "es": (
        "Acude por tos desde ayer. No ha tenido fiebre. Su madre tiene asma. Posible neumonía.\n"
        "AP: gota en 2015.\nPlan: volver si aparece disnea.",
        "tos fiebre asma neumonía gota disnea",
    ),
    "fr": (
        "Consulte pour une toux depuis hier. Pas de fièvre. Sa mère a un asthme. Suspicion de "
        "pneumopathie.\nATCD : goutte en 2015.\nCAT : reconsulter en cas de dyspnée.",
        "toux fièvre asthme pneumopathie goutte dyspnée",
    ),
    "it": (
        "Giunge per tosse da ieri. Nega febbre. La madre soffre di asma. Sospetta polmonite.\n"
        "APR: gotta nel 2015.\nIndicazioni: tornare in caso di dispnea.",
        "tosse febbre asma polmonite gotta dispnea",
    ),
    "de": (
        "Seit gestern Husten. Kein Fieber. Die Mutter hat Asthma. V.a. Pneumonie.\n"
        "Z.n. Gicht 2015.\nProcedere: Wiedervorstellung bei Dyspnoe.",
        "Husten Fieber Asthma Pneumonie Gicht Dyspnoe",
    ),
    "pt": (
        "Refere tosse desde ontem. Nega febre. A mãe tem asma. Suspeita de pneumonia.\n"
        "AP: gota em 2015.\nConduta: retornar se dispneia.",
        "tosse febre asma pneumonia gota dispneia",
    ),
    "nl": (
        "Sinds gisteren hoest. Geen koorts. Haar moeder heeft astma. Mogelijk pneumonie.\n"
        "VG: jicht in 2015.\nBeleid: retour bij dyspneu.",
        "hoest koorts astma pneumonie jicht dyspneu",
    ),
}
MIXED = [
    {"id": "a", "text": "She denies fever, and has a cough."},
    {"id": "b", "text": "La paciente niega fiebre, pero tiene tos."},
    {"id": "c", "text": "Die Patientin hat Husten, aber kein Fieber."},
    {"id": "d", "text": "No fever."},
]


def read_table(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


@pytest.fixture
def mixed(negnap):
    srsly.write_jsonl("mixed.jsonl", MIXED)
    Path("terms.txt").write_text("fever\nfiebre\nFieber\ncough\ntos\nHusten\n")

    def label(options="", notes="mixed.jsonl"):
        negnap(f"annotate {notes} --terms terms.txt -o out.jsonl --summary summary.json {options}")
        return list(srsly.read_jsonl("out.jsonl")), json.loads(Path("summary.json").read_text())

    return label


@pytest.mark.parametrize("code", NOTES)
def test_a_patient_gets_every_status(code):
    text, words = NOTES[code]
    terms = words.split()
    table = annotate([{"id": "1", "mrn": "7", "text": text}], terms, by="mrn", language=code)
    assert table.loc[0, terms].tolist() == STATUSES


def test_note_nlp_knows_what_has_ended_and_what_is_to_be_ruled_out(negnap):
    text = "Niega tos. La fiebre ha desaparecido. Descartar neumonía."
    srsly.write_jsonl("in.jsonl", [{"id": "1", "text": text}])
    Path("terms.csv").write_text("term,concept_id\ntos,1\nfiebre,2\nneumonía,3\n", "utf8")
    negnap("annotate in.jsonl --terms terms.csv --language es --omop -o out.csv")
    rows = read_table("out.csv")
    assert [row["term_exists"] for row in rows] == ["N", "Y", "N"]
    assert ["rule_out=true" in row["term_modifiers"] for row in rows] == [False, False, True]


def test_each_note_of_a_mixed_collection_is_read_in_its_own_language(mixed):
    rows, summary = mixed()
    assert [row.get("read_as") for row in rows] == [None, "es", "de", None]
    negated = [[span["negated"] for span in row["spans"]] for row in rows]
    assert negated == [[True, False], [True, False], [False, True], [True]]
    assert summary["other_languages"] == {"es": 1, "de": 1}
    assert rows[1]["spans"] == mixed("--language es")[0][1]["spans"]


@pytest.mark.parametrize("choice", ["--language en", "--model bundled"])
def test_a_chosen_language_or_model_reads_every_note(mixed, choice):
    srsly.write_jsonl("labelled.jsonl", mixed()[0])
    rows, summary = mixed(choice, "labelled.jsonl")
    assert not summary["other_languages"] and not any("read_as" in row for row in rows)
