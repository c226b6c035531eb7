import codecs
import csv
import json
import random
from pathlib import Path

import pytest

from spacy_negnap.formats import read_rows

MARKUP = '</script><img src=x onerror="document.title=1"><!-- {{notes}} No rash.'


def row(number):
    return f"li:nth-child({number})"


class TestFromTheCommand:
    def test_decisions_survive_a_reload_and_download_for_evaluate(self, show, negnap):
        Path("more.jsonl").write_text(json.dumps({"id": "=<b>id</b>", "text": MARKUP}))
        negnap("annotate notes.csv more.jsonl --terms terms.txt -o review.html")
        tab = show()
        assert tab.marks == ["fever", "cough", "rash", "rash"]
        assert tab.each(".cue") == ["Denies", "No", "No"]
        assert (tab.each(".context")[3], tab.note_ids[3]) == (MARKUP, "=<b>id</b>")
        assert (tab.run("document.title"), tab.each("img")) == ("Negation review", [])

        assert tab.each("#download-reviewed", "element.disabled") == [True]
        tab.press("a")
        tab.click(f"{row(3)} .choices :last-child")
        tab.reload()
        assert "2 reviewed, 1 corrected" in tab.text("#summary")
        assert tab.saved_answers() == [
            ("007", "fever", {"negated": True}),
            ("010", "rash", {"negated": False}),
        ]
        score = json.loads(negnap("evaluate reviewed.jsonl --json").out)["reviewed.jsonl"]
        assert (score["tp"], score["fp"]) == (1, 1)
        assert [(r["note_id"], r["negated"], r["review"]) for r in tab.table()] == [
            ("007", "True", "confirmed"),
            ("007", "False", ""),
            ("010", "False", "corrected"),
            ("'=<b>id</b>", "True", ""),
        ]

    def test_the_page_has_the_runs_threshold_and_gives_back_its_table(self, show, negnap):
        Path("export.csv").write_text(
            "note_id,mrn,Label,findings,impression\n1,007,=x,No fever.,Her mother had a cough.\n"
        )
        Path("coded.csv").write_text("term,concept_id\nfever,437663\ncough,254761\n")
        command = (
            "annotate export.csv --terms coded.csv --assertion --threshold 0.8 --keep mrn "
            "--keep Label --text-column findings --text-column impression -o "
        )
        negnap(command + "review.html")
        negnap(command + "table.csv")
        tab = show()
        assert tab.text("#threshold") == "This run's threshold was 0.8."
        written = list(csv.DictReader(Path("table.csv").read_text("utf-8").splitlines()))
        for ours, theirs in zip(tab.table(), written, strict=True):
            assert float(ours.pop("score")) == float(theirs.pop("score"))
            assert list(ours.items()) == [*theirs.items(), ("review", "")]
        assert Path("reviewed.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"note_id,")
        tab.press("a a")
        saved = read_rows(tab.download("#download-reviewed"))
        assert [(row["column"], row["spans"][0]["concept_id"]) for row in saved] == [
            ("findings", "437663"),
            ("impression", "254761"),
        ]


def test_offsets_hold_in_any_text(show, note):
    chance = random.Random(0)
    pieces = ["a", "word ", "😀", "𝒳", "é", "e\u0301", "\r\n", "\n", " ", "<b>", "\u2028", '"']

    def noise():
        return "".join(chance.choices(pieces, k=chance.choice([1, 3, 200])))

    marked = [noise() for _ in range(12)]
    tab = show([note(i, f"{noise()}[{text}]{noise()}") for i, text in enumerate(marked)])
    assert tab.marks == marked
    tab.press("a " * len(marked))
    assert [text for _, text, _ in tab.saved_answers()] == marked


class TestKeepingDecisions:
    def test_two_tabs_keep_each_others_decisions(self, show, notes):
        first, second = show(notes(4)), show()
        first.press("a")
        second.press("j j x")
        first.press("x")
        second.wait_for("#summary", "3 reviewed, 2 corrected")
        first.reload()
        assert first.statuses == ["Confirmed", "Corrected", "Corrected", "Not reviewed"]

    def test_a_page_made_again_keeps_decisions_on_unchanged_notes(self, show, note):
        show([note(1, "A [cough], no fever."), note(2, "No [rash].")]).press("x a")
        again = [note(0, "[Pain]."), note(1, "A [cough], no [fever].", 0.2), note(2, "An [ache].")]
        assert show(again).statuses == ["Not reviewed", "Corrected", "Not reviewed", "Not reviewed"]

    def test_the_browser_keeps_no_text(self, show, note):
        tab = show([note("mrn77", "A [cough].")])
        tab.fill("#search", "mrn77")
        tab.press("Enter a")
        tab.reload()
        kept = tab.run("JSON.stringify(Object.entries(localStorage)) + location.href")
        assert "negated" in kept and "cough" not in kept and "mrn77" not in kept

    @pytest.mark.parametrize("show", ["no storage"], indirect=True)
    def test_blocked_storage_gives_a_warning_and_a_file_still_works(self, show, notes):
        tab = show(notes(3))
        assert tab.is_shown("#warning")
        tab.press("x a")
        saved = tab.download("#download-reviewed")
        tab.reload()
        assert tab.statuses == ["Not reviewed"] * 3
        assert tab.load(saved) == "Loaded 2 decisions from reviewed.jsonl."
        assert tab.statuses == ["Corrected", "Confirmed", "Not reviewed"]

    def test_storage_that_fills_up_gives_a_warning(self, show, notes):
        tab = show(notes(3))
        assert not tab.is_shown("#warning")
        tab.run("""(() => {
            for (let size = 1 << 22, n = 0; size; n++) {
                try { localStorage.setItem(n, "x".repeat(size)); } catch { size >>= 1; }
            }
        })()""")
        tab.press("x")
        assert tab.is_shown("#warning")
        assert tab.saved_answers() == [("0", "cough", {"negated": True})]

    def test_undo_takes_back_each_step_and_returns_to_its_row(self, show, notes):
        tab = show(notes(3))
        tab.press("a x k c z")
        assert (tab.statuses[:2], tab.current) == (["Confirmed", "Corrected"], "1")
        tab.press("Control+z")
        assert tab.statuses[:2] == ["Confirmed", "Not reviewed"]
        tab.click_and_confirm("#clear")
        assert "0 reviewed" in tab.text("#summary")
        tab.click("#undo")
        tab.reload()
        assert tab.statuses == ["Confirmed", "Not reviewed", "Not reviewed"]

    def test_a_held_key_undoes_one_step_and_redo_brings_steps_back(self, show, notes):
        tab = show(notes(5))
        tab.press("a x a x")
        done = tab.statuses
        tab.hold("z")
        assert "3 reviewed" in tab.text("#summary")
        tab.run("document.getElementById('undo').focus()")
        tab.hold("Enter")
        assert "2 reviewed" in tab.text("#summary")
        tab.press("z z")
        tab.hold("y")
        assert "1 reviewed" in tab.text("#summary")
        tab.press("Control+Shift+z Control+y")
        tab.click("#redo")
        assert tab.statuses == done
        tab.press("z a y")
        assert tab.statuses[3] == "Confirmed"

    def test_agreeing_again_keeps_a_correction_and_only_clear_takes_it_back(self, show, notes):
        tab = show(notes(2))
        tab.press("x k a")
        tab.double_click(f"{row(1)} .choices button")
        tab.press("Space")
        assert tab.saved_answers() == [("0", "cough", {"negated": True})]
        tab.click(f"{row(1)} .clear")
        assert tab.statuses == ["Not reviewed"] * 2

    def test_clearing_leaves_nothing_of_attributes_that_the_page_lacks(self, show, note):
        show([note(i, "A [cough].", family=0.9) for i in range(3)]).press("a a f")
        tab = show([note(i, "A [cough].") for i in range(3)])
        tab.press("c")
        assert [note_id for note_id, _, _ in tab.saved_answers()] == ["1", "2"]
        tab.click_and_confirm("#clear")
        tab.press("a")
        assert tab.saved_answers() == [("0", "cough", {"negated": False})]

    def test_a_term_under_two_labels_has_a_decision_for_each(self, show, note):
        both = note(1, "Known [MS].")
        both["spans"] = [both["spans"][0] | {"label": name} for name in ("SCLEROSIS", "STENOSIS")]
        tab = show([both])
        tab.press("j o a")
        saved = tab.download("#download-reviewed")
        tab.press("c")
        tab.load(saved)
        assert tab.each(".label") == ["SCLEROSIS", "STENOSIS"]
        assert tab.statuses == ["Not reviewed", "Corrected"]


class TestLoading:
    def test_of_joined_files_the_newer_decision_wins(self, show, notes):
        tab = show(notes(2))
        tab.press("a a")
        older = tab.saved_rows()
        tab.press("k x")
        newer = tab.saved_rows()[:1]
        undated = [{**row, "review": None} for row in [*older, *newer]]
        renumbered = [*undated[:2], {**undated[2], "id": "7"}]
        for rows, encoding in [
            ([*older, *newer], "utf-8"),
            ([*newer, *older], "utf-16-le"),
            (undated, "utf-8"),
            (renumbered, "utf-8"),
        ]:
            tab.click_and_confirm("#clear")
            # Each of the files that were joined had a byte-order mark.
            lines = "".join(f"\ufeff{json.dumps(row)}\n" for row in rows)
            Path("joined.jsonl").write_text(lines, encoding)
            assert tab.load("joined.jsonl") == "Loaded 2 decisions from joined.jsonl."
            assert tab.statuses == ["Corrected", "Confirmed"]

    def test_decisions_find_their_notes_by_id_and_else_by_text(self, show, note):
        rows = [note(1, "A [cough]."), note(2, "A [cough]."), note(3, "😀 No [rash].")]
        saved = [note(2, "A [cough]."), note("old-7", "😀 No [rash]."), note(1, "A [fever].")]
        for span in (span for row in saved for span in row["spans"]):
            span["negated"] = True
            del span["score"]
        # As Notepad saves it.
        content = "\r\n\r\n".join(map(json.dumps, saved))
        Path("reviewed.jsonl").write_text(content, "utf-8-sig", newline="")
        tab = show(rows)
        tab.press("j a")
        assert tab.load("reviewed.jsonl") == (
            "Loaded 2 decisions from reviewed.jsonl. 1 replaced a different one, which Undo "
            "brings back. 1 more matched no mention on this page, so keep that file."
        )
        assert tab.statuses == ["Not reviewed", "Corrected", "Corrected"]
        tab.press("z")
        assert tab.statuses == ["Not reviewed", "Confirmed", "Not reviewed"]

    def test_a_wrong_file_loads_nothing_and_is_not_quoted(self, show, note):
        labelled = note(1, "A [cough].")
        good = {"text": "A cough.", "spans": [{"start": 2, "end": 7, "negated": True}]}
        tab = show([labelled])
        for line, problem in [
            ("1,A cough.,True", "line 2, is not a note in mention JSONL"),
            (json.dumps(labelled), "line 2, has scores, so its labels are a model's"),
            (json.dumps(good).replace("true", '"no"'), "line 2, has a “negated” that is not true"),
        ]:
            Path("wrong.jsonl").write_text(f"{json.dumps(good)}\n{line}\n")
            message = tab.load("wrong.jsonl")
            assert problem in message and "cough" not in message
            assert tab.statuses == ["Not reviewed"]


class TestFinding:
    def test_filters_and_pages(self, show, note):
        fever = note("a", "No [fever].", 0.9, span_fields={"label": "SYMPTOM"})
        tab = show([fever, note("b", "No [rash].", 0.6), note("many", "A [cough].\n" * 60)])
        tab.click("#next")
        assert tab.text("#position") == "51 to 62 of 62"
        tab.click(".expand")
        assert tab.each(".context")[0].count("cough") == 60
        tab.fill("#lowest", "0.5")
        assert tab.marks == ["fever", "rash"]
        tab.choose("#label", "SYMPTOM")
        assert tab.marks == ["fever"]
        tab.choose("#result", "Not negated")
        tab.press("j a x z")
        assert tab.text("#position") == "No mentions match."

    def test_a_search_finds_just_that_note_or_term(self, show, note):
        tab = show(
            [
                note(17, "Some [Pain].", fields={"kept": {"mrn": "170"}}),
                note(170, "Some [chest\r\n   pain].", fields={"kept": {"mrn": "17"}}),
                note(117, "It is [painful].", fields={"kept": {"mrn": "009"}}),
                note("pain-clinic", "Some [chest pain].", fields={"kept": {"mrn": "009"}}),
            ]
        )
        for query, expected in {
            "117": ["117"],
            "pain": ["17"],
            " Chest pain": ["170", "pain-clinic"],
            "009": ["117", "pain-clinic"],
            "chest": ["170", "pain-clinic"],
            "1": [],
        }.items():
            tab.fill("#search", query)
            assert tab.note_ids == expected, query
        tab.fill("#search", "17")
        assert tab.note_ids == []
        assert tab.each("#found button") == ["Note id (1 mention)", "mrn (1 mention)"]
        tab.click("#found button:last-child")
        assert (tab.note_ids, tab.text("#found")) == (["170"], "mrn is “17”.")
        tab.choose("#field", "Any part")
        assert tab.note_ids == ["17", "170", "117"]

    def test_a_search_finds_a_wording_in_the_mentions_own_sentence(self, show, note):
        tab = show(
            [
                note(1, "😀 Findings are CONSISTENT\r\nwith [pneumonia]."),
                note(2, "This is consistent with her age. She has a [cough]."),
                note(3, "It is inconsistent with [gout] (r/o?)."),
                note(4, "The [rash] hasn’t resolved."),
            ]
        )
        for query, (note_ids, marked) in {
            "consistent with": (["1"], ["CONSISTENT\r\nwith"]),
            "hasn't": (["4"], ["hasn’t"]),
            "(r/o?": (["3"], ["(r/o?"]),
            "resolv": (["4"], ["resolv"]),
        }.items():
            tab.fill("#search", query)
            assert (tab.note_ids, tab.each(".context .found")) == (note_ids, marked)
        tab.fill("#search", "cough")
        assert tab.each(".around") == ["This is consistent with her age. "]
        tab.choose("#field", "Sentence")
        tab.fill("#search", "is")
        assert tab.note_ids == ["3"]

    def test_least_certain_is_nearest_to_the_threshold(self, show, note):
        tab = show([note(s, "A [cough].", s) for s in (0.5, 0.99, 0.78, 0.85)], threshold=0.8)
        tab.choose("#order", "Least certain first")
        assert tab.note_ids == ["0.78", "0.85", "0.99", "0.5"]

    def test_a_reload_or_back_gives_the_same_filters_list_and_place(self, show, notes):
        tab = show(notes(200))
        tab.choose("#result", "Negated")
        tab.fill("#search", "fever")
        tab.click("#next")
        tab.press("j " * 20)

        def place():
            values = tab.each("#result, #search", "element.value")
            return values, tab.note_ids, tab.current, tab.run("Math.round(scrollY)")

        before = place()
        assert before[2] == "141" and before[3] > 500
        tab.reload()
        assert place() == before
        Path("other.html").write_text("<p>Elsewhere")
        tab.open(Path("other.html").resolve().as_uri())
        tab.back()
        assert place() == before

    def test_a_reload_goes_on_from_a_row_that_has_left_the_list(self, show, notes):
        tab = show(notes(6))
        tab.choose("#status", "Not reviewed")
        tab.press("j a a k")
        tab.reload()
        assert (tab.note_ids, tab.current) == (["0", "3", "4", "5"], "3")


class TestKeys:
    def test_keys_work_straight_after_a_filter_changes(self, show, notes):
        tab = show(notes(8))
        tab.choose("#result", "Negated")
        tab.press("a j")
        assert (tab.note_ids, tab.current) == (["1", "3", "5", "7"], "5")
        tab.fill("#lowest", "0.5")
        tab.press("j x")
        assert tab.statuses == ["Confirmed", "Corrected", "Not reviewed", "Not reviewed"]

    def test_typing_a_search_decides_nothing(self, show, note):
        tab = show([note(1, "A [cough]."), note(2, "Some [ataxia].")])
        tab.press("/ a t a x i a")
        assert (tab.marks, tab.statuses) == (["ataxia"], ["Not reviewed"])
        tab.press("Enter a")
        assert tab.statuses == ["Confirmed"]

    def test_a_key_acts_on_the_row_that_is_visibly_current(self, show, notes):
        tab = show(notes(5))
        for clicked, note_id in [
            (f"{row(3)} .expand", "2"),
            (f"{row(1)} mark", "0"),
            ("h1", "1"),
            (f"{row(5)} .choices button", "4"),
        ]:
            tab.click(clicked)
            assert tab.current == note_id
            tab.press("a")
            assert tab.statuses[int(note_id)] != "Not reviewed"
        assert tab.statuses[3] == "Not reviewed"

    def test_a_row_that_is_out_of_sight_is_shown_before_a_key_decides_on_it(self, show, notes):
        tab = show(notes(51))
        tab.run("scrollTo(0, 2000)")
        tab.press("a")
        assert "0 reviewed" in tab.text("#summary")
        tab.press("a " * 50)
        assert (tab.current, tab.text("#position")) == ("50", "51 to 51 of 51")
        assert "50 reviewed" in tab.text("#summary")
