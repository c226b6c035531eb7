import json
from pathlib import Path

import pytest

EXPORT = """note_id,mrn,note_date,text
1,007,2015-03-01,She is a smoker. Has a DVT in the left calf.
2,007,2024-06-30,She is not a smoker. Her mother had a DVT.
3,1,2020-01-15,History of DVT.
4,<b>,2021-02-20,No DVT. He is a smoker.
5,44,2021-02-21,Feels well.
"""
COMMAND = "annotate export.csv --terms conditions.csv --by mrn"


@pytest.fixture
def cohort(negnap, show):
    """Opens the page of cells for an export."""

    def make(export=EXPORT, options=""):
        Path("export.csv").write_text(export)
        Path("conditions.csv").write_text("term,label\nDVT,DVT\nsmoker,SMOKING\n")
        negnap(f"{COMMAND} {options} -o review.html")
        return show()

    return make


def sentences(tab):
    """Each row's name, and the role, date and text of each sentence that it shows."""
    part = "one.querySelector(part).textContent"
    each = f"(one) => ['.role', '.date', '.context'].map((part) => {part})"
    found = tab.each("li", f"[...element.querySelectorAll('.excerpt')].map({each})")
    return dict(zip(tab.each(".cell-name"), found, strict=True))


def test_a_cell_has_the_tables_status_and_its_dated_sentences(cohort, negnap, table):
    tab = cohort()
    negnap(f"{COMMAND} -o patients.csv")
    cells = {(row["mrn"], row["label"]): row["status"] for row in tab.table()}
    assert cells == {
        (row["mrn"], label): row[label]
        for row in table("patients.csv")
        for label in ("DVT", "SMOKING")
        if row[label]
    }
    shown = sentences(tab)
    assert shown["mrn 007 SMOKING"] == [
        ["Decides: present", "2015-03-01", "She is a smoker."],
        ["Conflicts: absent", "2024-06-30", "She is not a smoker."],
    ]
    assert len(shown["mrn 007 DVT"]) == 1 and "mrn <b> DVT" in shown
    tab.press("j w")
    assert sentences(tab)["mrn 007 DVT"][1] == [
        "Also: family",
        "2024-06-30",
        "Her mother had a DVT.",
    ]
    tab.choose("#result", "With a conflict")
    assert tab.each(".cell-name") == ["mrn 007 SMOKING"]
    tab.choose("#result", "Anything")
    tab.fill("#search", "1")
    tab.click("#found button")
    assert tab.each(".cell-name") == ["mrn 1 DVT"]


def test_the_page_of_another_language_has_its_statuses_and_sentences(cohort):
    note = "Su madre tiene asma. Ella tiene una DVT en la pierna izda. desde ayer."
    tab = cohort(f"note_id,mrn,note_date,text\n1,7,2024-06-30,{note}\n", "--language es")
    assert sentences(tab) == {"mrn 7 DVT": [["Decides: present", "2024-06-30", note[21:]]]}


def test_with_latest_the_question_is_whether_they_have_it_now(cohort):
    cohort().press("a")
    tab = cohort(options="--latest note_date")
    assert sentences(tab)["mrn 007 SMOKING"] == [
        ["Decides: absent", "2024-06-30", "She is not a smoker."],
        ["Conflicts: present", "2015-03-01", "She is a smoker."],
    ]
    assert (tab.statuses[0], tab.each(".choices button")[0]) == ("Not reviewed", "Has it now")
    tab.choose("#order", "Random sample")
    assert tab.each(".cell-name") == ["mrn 007 DVT", "mrn <b> SMOKING"]


def test_a_sample_gives_each_conditions_precision_and_a_record(cohort, negnap):
    texts = ["Has a DVT."] * 30 + ["No DVT."] * 5 + ["She is a smoker."] * 2
    tab = cohort("mrn,text\n" + "".join(f"p{i},{text}\n" for i, text in enumerate(texts)))
    tab.choose("#order", "Random sample")
    tab.fill("#size", "10")
    assert tab.each(".cell-name b") == ["DVT", "SMOKING"] * 2 + ["DVT"] * 8
    tab.press("x a x x" + " a" * 8)
    assert tab.estimates == {
        "DVT": ["0.80 (8/10) 0.49 to 0.94", "30"],
        "SMOKING": ["0.50 (1/2) 0.09 to 0.91", "2"],
    }
    record = tab.download("#download-sample")
    assert "smoker" not in record.read_text()
    assert [line.split() for line in negnap(f"evaluate {record}").out.splitlines()[1:]] == [
        ["DVT", "30", "10", "8", "0.800", "0.490", "to", "0.943"],
        ["SMOKING", "2", "2", "1", "0.500", "0.095", "to", "0.905"],
    ]
    tab.download("#download-reviewed")
    assert "no random sample" in negnap("evaluate reviewed-cells.jsonl").out

    tab.click_and_confirm("#clear")
    assert tab.load(record) == "Loaded 12 decisions from sample-cells.jsonl."
    assert tab.estimates["DVT"][0].startswith("0.80 (8/10)")
    Path("mentions.jsonl").write_text(json.dumps({"text": "Has a DVT.", "spans": []}))
    assert "line 1, is not a decision on a cell" in tab.load("mentions.jsonl")


def test_a_decision_lasts_until_the_patients_notes_change(cohort):
    cohort().press("x x x")
    tab = cohort(EXPORT + "6,1,2025-01-01,Seen again.\n")
    assert tab.statuses[:3] == ["Corrected", "Corrected", "Not reviewed"]
