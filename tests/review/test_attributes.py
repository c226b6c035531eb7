import json
from pathlib import Path

import spacy

from spacy_negnap.types import ATTRIBUTES, scored_attributes

NO = dict.fromkeys(ATTRIBUTES, False)
ACCEPT = ".choices button:last-child"


class TestFiveAttributes:
    def test_only_the_attributes_that_were_reviewed_are_saved(self, show, note):
        tab = show([note(i, "Mother had [asthma].", historical=0.9) for i in range(5)])
        tab.press("p f a   u j   n h a   x   a c")
        assert tab.statuses == [
            "Corrected",
            "1 of 5 reviewed",
            "Corrected",
            "Corrected",
            "Not reviewed",
        ]
        assert tab.text("#summary").endswith("3 reviewed, 3 corrected, 1 partly done.")
        tab.choose("#attribute", "Historical")
        tab.press("j j j j a")
        assert [answers for _, _, answers in tab.saved_answers()] == [
            NO | {"family": True},
            {"uncertain": True},
            NO | {"negated": True, "hypothetical": True, "historical": True},
            NO | {"negated": True, "historical": True},
            {"historical": True},
        ]
        assert [(r["assertion"], r["review"]) for r in tab.table()] == [
            ("family", "corrected"),
            ("possible", "partly corrected"),
            ("hypothetical", "corrected"),
            ("absent", "corrected"),
            ("historical", "partly confirmed"),
        ]

    def test_two_tabs_can_decide_on_different_attributes_of_a_mention(self, show, note):
        first, second = show([note(1, "A [cough].", family=0)]), show()
        first.press("u")
        second.wait_for("#summary", "1 partly done")
        second.press("f")
        first.wait_for(".status", "2 of 5")
        first.press("z")
        assert first.saved_answers() == [("1", "cough", {"family": True})]

    def test_the_section_and_kept_columns_are_shown_and_other_fields_left_out(self, show, note):
        fields = {"kept": {"mrn": "007", "=<i>": "=1"}, "column": "findings", "name": "Ann Lee"}
        cue = {"start": 0, "end": 3, "text": "FHx"}
        span = {"section": "family_history", "concept_id": "317009", "family_cue": cue}
        asthma = note(1, "FHx: [asthma]", family=0.9, fields=fields, span_fields=span)
        tab = show([asthma, note(2, "A [cough].", uncertain=0.45)])
        assert tab.each("li:first-child .about span") == [
            "Note 1",
            "mrn: 007",
            "=<i>: =1",
            "Column: findings",
            "Section: family history",
            "Concept: 317009",
            "Cue: FHx",
        ]
        assert (tab.each(".cue"), tab.each(".result")) == (["FHx"], ["Family", "Present"])
        assert "Ann Lee" not in Path("review.html").read_text("utf-8")
        cells = {"mrn": "007", "'=<i>": "'=1", "section": "family_history", "concept_id": "317009"}
        assert cells.items() <= tab.table()[0].items()
        tab.choose("#order", "Least certain first")
        assert tab.marks == ["cough", "asthma"]
        assert tab.text("#scored") == "Negated score"
        tab.choose("#result", "Family")
        tab.fill("#lowest", "0.8")
        assert (tab.marks, tab.text("#scored")) == (["asthma"], "Family score")
        tab.choose("#attribute", "Uncertain")
        assert (tab.marks, tab.text("#scored")) == ([], "Uncertain score")

    def test_accepting_again_keeps_the_corrections(self, show, note):
        tab = show([note(1, "Mother had [asthma].", historical=0.9)])
        tab.press("p f a")
        tab.click(ACCEPT)
        tab.double_click(ACCEPT)
        tab.press("Space a")
        tab.choose("#attribute", "Family")
        tab.press("a")
        assert tab.saved_answers() == [("1", "asthma", NO | {"family": True})]
        # None of that was a step to undo.
        tab.press("z")
        assert tab.saved_answers() == [("1", "asthma", {"historical": False, "family": True})]


class TestOtherSense:
    def test_a_model_that_lacks_it_gives_answers_of_both_kinds(self, show, note):
        tab = show(
            [note(1, "ST [depression]."), note(2, "[Depression]."), note(3, "[Depression].")]
        )
        tab.press("o")
        assert tab.statuses[0] == "Partly reviewed"
        tab.press("a a")
        spans = [span for row in tab.saved_rows() for span in row["spans"]]
        assert [span["other_sense"] for span in spans] == [True, False]
        assert not any(map(scored_attributes, spans))
        assert [row["other_sense"] for row in tab.table()] == ["True", "False", "False"]

    def test_a_pass_over_one_attribute_says_nothing_of_it_unasked(self, show, note):
        tab = show([note(i, "ST [depression].", family=0) for i in range(2)])
        tab.choose("#attribute", "Family")
        tab.press("a o")
        assert [row["spans"][0].get("other_sense") for row in tab.saved_rows()] == [None, True]


class TestOwnAttributes:
    def test_each_gets_a_free_key_and_is_saved_and_loaded(self, show, note):
        tab = show([note(1, "A [rash].", acute=0.1, on_admission=0.9, sample=0.1)])
        assert tab.each(".switch kbd") == list("nuhpfsdto") == tab.each("#keys-for-all kbd")
        tab.choose("#order", "Random sample")
        tab.press("t s a")
        tab.reload()
        assert tab.estimates["Sample"][1].startswith("0.00 (0/1)")
        saved = tab.download("#download-reviewed")

        # A page that does not show them hands them back.
        tab = show([note(2, "A [rash].")])
        tab.load(saved)
        (span,) = tab.saved_rows()[0]["spans"]
        assert (span["acute"], span["on_admission"], span["sample"]) == (True, True, True)

    def test_a_taught_model_reaches_the_page_its_table_and_evaluate(self, show, negnap, table):
        nlp = spacy.blank("en")
        nlp.add_pipe("assertion_classifier").network.add_attributes(["severe", "other_sense"])
        nlp.to_disk("taught")
        command = "annotate notes.csv --terms terms.txt --assertion --model taught -o "
        negnap(command + "review.html")
        negnap(command + "table.csv")
        tab = show()
        assert list(tab.table()[0]) == [*table("table.csv")[0], "review"]
        tab.press("s a a")
        tab.download("#download-reviewed")
        printed = negnap("evaluate reviewed.jsonl --model taught --json").out
        scores = json.loads(printed)["reviewed.jsonl"]["attributes"]
        assert list(scores) == [*ATTRIBUTES, "severe", "other_sense"]
        assert (scores["severe"]["mentions"], scores["severe"]["accuracy"]) == (2, 0.5)
