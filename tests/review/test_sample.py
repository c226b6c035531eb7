import json
from pathlib import Path

SENTENCES = [
    "Denies fever.",
    "She has a cough.",
    "Possible rash.",
    "Her mother had a cough.",
    "Fever is unlikely.",
    "Return if rash.",
    "Rash, perhaps, or not.",
    "A cough for a week.",
]


def as_on_the_panel(right, total, interval):
    if not total:
        return "no cases yet"
    return f"{right / total:.2f} ({right}/{total}) {interval[0]:.2f} to {interval[1]:.2f}"


class TestSample:
    def test_precision_and_recall_so_far_have_wilson_intervals(self, show, notes):
        tab = show(notes(400))
        tab.choose("#order", "Random sample")
        assert tab.each("#estimates td") == ["no cases yet"] * 2
        # Eight that the model rightly negates, two that it wrongly negates, and one that it misses.
        keys = {"fever": iter("aaaaaaaaxx"), "cough": iter("x")}
        tab.press(" ".join(next(keys[mark], "j") for mark in tab.marks))
        assert tab.each("#estimates td") == ["0.80 (8/10) 0.49 to 0.94", "0.89 (8/9) 0.57 to 0.98"]
        assert tab.text("#sample-progress") == (
            "11 of 200 reviewed, drawn at random from 400 mentions."
        )
        assert len(tab.saved_answers("#download-sample")) == 11

    def test_the_sample_is_spread_over_the_notes_and_stays_the_same(self, show, notes):
        tab = show(notes(400))
        tab.choose("#result", "Negated")
        tab.choose("#order", "Random sample")
        drawn = tab.note_ids
        assert set(tab.marks) == {"fever", "cough"} and not tab.is_shown("#result")
        assert {int(note_id) // 100 for note_id in drawn} == {0, 1, 2, 3}
        tab = show(notes(400)[::-1])
        tab.choose("#order", "Random sample")
        tab.fill("#size", "20")
        assert tab.note_ids == drawn[:20]
        tab.fill("#draw", "2")
        assert len(set(tab.note_ids) & set(drawn[:20])) < 5

    def test_mistakes_picked_out_elsewhere_do_not_skew_the_sample(self, show, notes):
        tab = show(notes(6))
        tab.choose("#order", "Random sample")
        tab.fill("#search", tab.note_ids[2])
        tab.choose("#order", "As in the notes")
        tab.press("x")
        tab.fill("#search", " ")
        tab.choose("#order", "Random sample")
        tab.press("a")
        assert tab.text("#sample-progress").startswith("1 of 6 reviewed")
        assert len(tab.saved_answers("#download-sample")) == 1
        tab.press("a")
        assert tab.text("#sample-progress").startswith("3 of 6 reviewed")

    def test_each_attribute_and_presence_is_scored(self, show, note):
        tab = show([note(i, "[Asthma].", family=0.9) for i in range(3)])
        tab.choose("#order", "Random sample")
        tab.press("a f a u")
        shown = tab.estimates
        assert shown["Family"] == ["0.50 (1/2) 0.09 to 0.91", "1.00 (1/1) 0.21 to 1.00"]
        assert shown["Present"] == ["no cases yet", "0.00 (0/1) 0.00 to 0.79"]
        assert shown["Uncertain"] == ["no cases yet"] * 2

    def test_a_larger_sample_goes_on_from_its_first_open_row(self, show, notes):
        tab = show(notes(20))
        tab.choose("#order", "Random sample")
        drawn = tab.note_ids
        tab.fill("#size", "3")
        tab.press("a x a")
        tab.fill("#size", "12")
        assert (tab.current, tab.text("#position")) == (drawn[3], "4 to 12 of 12")
        tab.press("a k k")
        assert tab.current == drawn[2]
        assert tab.statuses[:5] == ["Confirmed", "Corrected", *["Confirmed"] * 2, "Not reviewed"]

    def test_its_settings_come_back_when_the_file_is_opened_again(self, show, note):
        def labelled(number):
            fields = {"kept": {"ward": "Elm" if number % 2 else "Oak"}}
            label = {"label": "COUGH" if number % 3 else "OTHER"}
            return note(number, "A [cough].", fields=fields, span_fields=label, family=0)

        tab = show(map(labelled, range(30)))
        tab.choose("#order", "Random sample")
        tab.choose("#attribute", "Family")
        tab.choose("#label", "COUGH")
        for control, typed in {"#size": "7", "#draw": "3", "#search": "elm"}.items():
            tab.fill(control, typed)
        tab.press("Enter a x")

        def state():
            values = tab.each("#filters input, #filters select", "element.value")
            return values, tab.current, tab.text("#sample-progress")

        before = state()
        tab = show()
        assert state() == before
        stored = tab.run("JSON.stringify(Object.entries(localStorage))").lower()
        assert "elm" not in stored and "cough" not in stored
        assert not show(map(labelled, range(30, 40))).is_shown("#sample")

    def test_a_small_screen_is_mostly_mentions(self, show, note):
        tab = show([note(i, "Mother had [asthma].", family=0.9) for i in range(20)])
        tab.resize(1024, 700)
        tab.choose("#order", "Random sample")
        header, panel, first = tab.each(
            "header, aside, li:first-child", "element.getBoundingClientRect().toJSON()"
        )
        assert header["height"] < 70 and first["top"] < 200 and first["width"] > 700
        assert first["right"] <= panel["left"]
        assert tab.each("html, aside", "element.scrollWidth <= element.clientWidth") == [True] * 2

    def test_evaluate_gives_the_panels_figures_whatever_the_threshold(self, show, negnap):
        Path("many.csv").write_text("text\n" + "".join(f'"{text}"\n' for text in SENTENCES))
        negnap("annotate many.csv --terms terms.txt --assertion --threshold 1 -o review.html")
        tab = show()
        tab.choose("#order", "Random sample")
        tab.press("a n a o a u a a f a x a")
        tab.download("#download-sample")
        tab.download("#download-reviewed")

        def figures(command):
            (result,) = json.loads(negnap(f"evaluate {command} --json").out).values()
            return {
                name.capitalize(): [
                    as_on_the_panel(s["tp"], s["tp"] + s["fp"], s["precision_interval"]),
                    as_on_the_panel(s["tp"], s["tp"] + s["fn"], s["recall_interval"]),
                ]
                for name, s in (result["attributes"] | {"present": result["present"]}).items()
            }

        assert figures("sample.jsonl") == figures("reviewed.jsonl") == tab.estimates
        assert figures("sample.jsonl --threshold 0.5") != tab.estimates
        printed = negnap("evaluate sample.jsonl").out
        assert "  present" in printed and "at a threshold of 1." in printed
