"""A site with its own label policy teaches the bundled model, with `negnap adapt run`."""

import random
import shutil
import zipfile

import pytest
import srsly
from spacy_negnap.adapt.cue_learning import CueLearner
from thinc.api import Config

from spacy_negnap import NegnapWarning
from spacy_negnap.adapt.answers import add_answers, read_answers, save_questions
from spacy_negnap.adapt.inputs import Inputs, record_inputs
from spacy_negnap.adapt.questions import choose_questions
from spacy_negnap.adapt.run import Run
from spacy_negnap.adapt.unlabelled.sampling import make_pseudo_data
from spacy_negnap.cli import main
from spacy_negnap.formats import read_rows
from spacy_negnap.pipeline.loader import load_classifier

DRUGS = "aspirin warfarin metformin lisinopril prednisone insulin heparin digoxin".split()
SIGNS = "fever cough rash nausea edema wheeze headache dizziness".split()
ORGANS = "heart liver spleen thyroid".split()
RARE = "quaxled"
TINY = {"data.sentences": 60, "search.sentences": 10, "corrections.questions": 60}
TINY |= {"pretraining.replay": 0, "self_training.replay": 0, "corrections.replay": 90}
TINY |= {"self_training.epochs": 1, "self_training.blends": [], "corrections.folds": 2}


def note(number):
    rng = random.Random(number)
    (held, taken), (absent, other, present) = rng.sample(DRUGS, 2), rng.sample(SIGNS, 3)
    verb = "suspended" if number else RARE
    text = f"No {absent} or {other}, but has {present}. Her {held} was {verb} on day {number}."
    return {"id": f"note-{number}", "text": f"{text} She takes {taken} daily."}


def answered(row):
    """At this site a drug that is no longer given is negated."""
    span, text = row["spans"][0], row["text"]
    is_negated = span["end"] <= text.index(", but") or text[span["end"] :].startswith(" was")
    place = {"start": span["start"], "end": span["end"]}
    return {"id": row["id"], "text": text, "spans": [{**place, "negated": is_negated}]}


@pytest.fixture(scope="module")
def site(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    srsly.write_jsonl(folder / "notes.jsonl", map(note, range(40)))
    (folder / "terms.txt").write_text("\n".join(DRUGS + SIGNS))
    Config().from_disk(root / "configs/adapt.cfg", overrides=TINY).to_disk(folder / "tiny.cfg")
    return folder


def adapt(site, *more, work="work"):
    given = {"terms": "terms.txt", "config": "tiny.cfg", "work": work, "output": "packages"}
    flags = [part for name, value in given.items() for part in (f"--{name}", site / value)]
    return main(["adapt", "run", *map(str, [site / "notes.jsonl", *flags, *more])])


@pytest.fixture(scope="module")
def questions(site):
    assert adapt(site) == 0
    assert srsly.read_json(site / "work/scores.json")["chosen"] == "source"
    assert "gave it nothing" in (site / "work/report.html").read_text("utf8")
    return list(read_rows(site / "work/uncertain.jsonl"))


@pytest.fixture(scope="module")
def corrected(site, questions):
    rare = {**note(0), "spans": [{"start": (at := note(0)["text"].index("Her ") + 4), "end": 0}]}
    rare["spans"][0]["end"] = note(0)["text"].index(" was", at)
    srsly.write_jsonl(site / "reviewed.jsonl", map(answered, [*questions, rare]))
    pretrained = (site / "work/pretrained/summary.json").stat().st_mtime_ns
    assert adapt(site, "--labelled", site / "reviewed.jsonl") == 0
    assert (site / "work/pretrained/summary.json").stat().st_mtime_ns == pretrained
    return site / "work"


def test_questions_include_mentions_that_the_gate_stopped(questions):
    stopped = [row for row in questions[:20] if row["spans"][0]["score"] == 0]
    assert sum(answered(row)["spans"][0]["negated"] for row in stopped) >= 3


def test_questions_include_a_sure_use_of_a_common_cue(questions):
    # The model is surer of a list's first item than of its second.
    assert {row["spans"][0]["start"] == len("No ") for row in questions} == {True, False}


def test_it_learns_the_cue_and_no_rare_word(site, corrected):
    text = "The amiodarone was suspended, and he takes a statin. No fever."
    mentions = [(text.index(w), text.index(w) + len(w)) for w in ("amiodarone", "statin", "fever")]
    before, after = (
        [one.negated for one in load_classifier(model).assess([(text, mentions)])[0]]
        for model in (None, corrected / "model")
    )
    assert (before, after) == ([False, False, True], [True, False, True])
    assert "suspended" in (corrected / "cues.txt").read_text("utf8")
    with zipfile.ZipFile(next((site / "packages").iterdir())) as wheel:
        assert not any(RARE.encode() in wheel.read(name) for name in wheel.namelist())


def test_the_next_questions_are_new(questions, corrected):
    def places(rows):
        return {(row["note_id"], row["spans"][0]["start"]) for row in rows}

    assert not places(questions) & places(read_rows(corrected / "uncertain.jsonl"))


def test_the_report_opens_with_the_verdict_and_the_changes(corrected):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((corrected / "report.html").as_uri())
        assert page.inner_text(".verdict strong") == "Install the corrected model."
        assert "95% interval" in page.inner_text(".verdict")
        first = page.locator(".changes tr").nth(1)
        assert first.inner_text().split()[:4] == ["…", "suspended", "negated", "39"]
        assert first.bounding_box()["y"] < 500


def test_another_attribute_is_corrected_and_the_rest_stay(site, corrected):
    shutil.copytree(corrected, site / "other", ignore=shutil.ignore_patterns("answers.jsonl"))
    rows = [note(number) for number in range(1, 30)]
    for row in rows:
        held, taken = (row["text"].index(word) + len(word) for word in ("Her ", "takes "))
        ends = row["text"].index(" was"), row["text"].index(" daily")
        row["spans"] = [
            {"start": start, "end": end, "hypothetical": start == held}
            for start, end in zip((held, taken), ends, strict=True)
        ]
    srsly.write_jsonl(site / "other.jsonl", rows)
    assert adapt(site, "--labelled", site / "other.jsonl", work="other") == 0
    notes = [("Amiodarone was suspended.", [(0, 10)]), ("Her mother had no stroke.", [(18, 24)])]
    (held, before), (taught, after) = (
        [found[0].decisions for found in load_classifier(model, assertion=True).decide(notes)]
        for model in (None, site / "other/model")
    )
    assert taught["hypothetical"].holds and not held["hypothetical"].holds
    assert [one.holds for one in before.values()] == [one.holds for one in after.values()]


def test_a_second_round_adds_to_the_first_and_unanswered_questions_are_skipped(tmp_path):
    first = {"id": "a#1", "text": "No rash or fever", "spans": [{"start": 3, "end": 7}]}
    for labels in ({"negated": True, "family": True}, {"negated": False}):
        spans = [first["spans"][0] | labels]
        srsly.write_jsonl(tmp_path / "reviewed.jsonl", [first | {"spans": spans}])
        add_answers(tmp_path, [tmp_path / "reviewed.jsonl"])
    save_questions(tmp_path, [first | {"spans": [{"start": 11, "end": 16, "negated": True}]}])
    with pytest.warns(NegnapWarning, match="the model's own labels"):
        add_answers(tmp_path, [tmp_path / "uncertain.jsonl"])
    (row,) = read_answers(tmp_path)
    assert [(span["negated"], span["family"]) for span in row["spans"]] == [(False, True)]


@pytest.fixture(scope="module")
def examined(tmp_path_factory):
    """A run over notes in which many wordings of negation stand beside one that is no cue."""
    folder, rng = tmp_path_factory.mktemp("examined"), random.Random(0)
    cues = "No,Denies,Without,Negative for,Free of,Never had,Nil,No sign of,Absence of".split(",")
    texts = (
        f"{cues[number % 2 * number % len(cues)]} {rng.choice(SIGNS)} on day {number}. "
        f"Has {rng.choice(SIGNS)}. The {rng.choice(ORGANS)} was satisfactory on day {number}."
        for number in range(80)
    )
    srsly.write_jsonl(folder / "notes.jsonl", ({"text": text} for text in texts))
    (folder / "terms.txt").write_text("\n".join(SIGNS + ORGANS))
    record_inputs(Inputs(str(folder / "notes.jsonl"), terms=str(folder / "terms.txt")), folder)
    make_pseudo_data(run := Run(folder))
    return run


def with_label(mentions, negated):
    return [{**one.row, "spans": [{**one.span, "negated": negated}]} for one in mentions]


def test_a_frequent_wording_that_is_like_no_cue_is_asked_about_and_learned(examined):
    asked = [examined.mentions[index] for index in choose_questions(examined, examined.source)[:30]]
    answers = with_label((one for one in asked if "satisfactory" in one.context.text), True)
    cues = CueLearner(examined, examined.source, "negated")(answers)
    assert [(cue.label, cue.pattern.split()[-1]) for cue in cues] == [("POSN", "satisfactory")]


def test_a_few_answers_do_not_strike_out_a_common_cue(examined):
    denied = [one for one in examined.mentions if one.context.text.startswith("No ")]
    denied = [one for one in denied if "sign of" not in one.context.text]
    learn = CueLearner(examined, examined.source, "negated")
    assert learn(with_label(denied[:3], False)) == []
    assert [cue[:2] for cue in learn(with_label(denied[:20], False))] == [("PSEUDO", "no")]
    assert learn(with_label(denied[:20], False) + with_label(denied[20:21], True)) == []


def answer(text, number=0):
    """The first word of the text is the mention, and is negated."""
    span = {"start": 0, "end": text.index(" "), "negated": True}
    return {"id": f"answer-{number}", "text": text, "spans": [span]}


@pytest.mark.parametrize("text", ["Surgery, however, can wait.", "Dialysis, though, is for later."])
def test_one_answer_does_not_make_a_cue_of_a_function_word(examined, text):
    assert CueLearner(examined, examined.source, "negated")([answer(text)]) == []


def test_a_cue_is_learned_for_both_sides_of_a_mention(examined):
    before = [answer(f"Stopped {drug}.", number) for number, drug in enumerate(DRUGS[:3])]
    for row in before:
        row["spans"][0].update(start=len("Stopped "), end=len(row["text"]) - 1)
    after = [answer(f"{drug} was stopped.", number) for number, drug in enumerate(DRUGS[3:5], 3)]
    cues = CueLearner(examined, examined.source, "negated")(before + after)
    assert [cue[:2] for cue in cues] == [("POSN", "be stopped"), ("PREN", "stopped")]
