"""The command and its server, without a browser."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import srsly

from spacy_negnap.adapt.answers import add_answers, read_answers
from spacy_negnap.adapt.note_sample import NoteSample
from spacy_negnap.adapt.teach.history import QuestionHistory
from spacy_negnap.cli import main


def test_only_its_own_page_with_the_token_is_served(teach, capfd):
    teacher = teach()
    page = f"/?token={teacher.server.token}"
    assert teacher.server.socket.getsockname()[0] == "127.0.0.1"
    status, html = teacher.request("GET", page)
    assert status == 200
    assert "Quaxle" not in html
    assert teacher.request("GET", page, Host=f"localhost:{teacher.port}")[0] == 200

    key = next(iter(teacher.proposals("/questions")))
    save = json.dumps({"answers": {key: {"negated": True}}})
    refused = [
        teacher.request("GET", "/"),
        teacher.request("GET", "/?token=%C3%A9"),
        teacher.request("GET", "/report"),
        teacher.request("GET", page, Host=f"elsewhere.test:{teacher.port}"),
        teacher.request("POST", "/save", save),
        teacher.post("/save", save, Authorization="Bearer wrong"),
        teacher.post("/save", save, Host="elsewhere.test"),
        teacher.post("/save", save, Origin="http://elsewhere.test"),
        teacher.post("/save", save, Origin=f"http://127.0.0.1:{teacher.port + 1}"),
        teacher.post("/save", save, Origin="null"),
    ]
    assert {status for status, _ in refused} == {403}
    assert teacher.on_disk == {}
    assert teacher.post("/save", save, Origin=f"http://127.0.0.1:{teacher.port}")[0] == 200
    assert list(teacher.on_disk.values()) == [{"negated": True}]
    assert teacher.server.token not in "".join(capfd.readouterr())


def test_no_error_or_log_has_a_word_that_was_sent(teach, capfd, monkeypatch):
    teacher = teach()
    key = next(iter(teacher.proposals("/questions")))
    replies = [
        teacher.post("/search", "Quaxle"),
        teacher.post("/search", '["Quaxle"]'),
        teacher.post("/search", '{"wording": ["Quaxle"]}'),
        teacher.post("/save", json.dumps({"answers": {key: {"negated": "Quaxle"}}})),
        teacher.post("/save", json.dumps({"answers": {key: {"Quaxle": True}}})),
        teacher.post("/Quaxle", "{}"),
        teacher.post("/search", "", **{"Content-Length": "2000000"}),
    ]

    def fail_quoting_the_phrase(_notes, phrase):
        raise KeyError(phrase)

    monkeypatch.setattr(NoteSample, "search", fail_quoting_the_phrase)
    replies.append(teacher.post("/search", '{"wording": "Quaxle"}'))
    assert [status for status, _ in replies] == [400, 400, 400, 400, 409, 404, 413, 500]
    printed = "".join(capfd.readouterr())
    assert "KeyError" in printed
    assert "Quaxle" not in printed + repr(replies)
    assert teacher.on_disk == {}


def test_rounds_and_their_record_outlast_a_restart(teach):
    teacher = teach()
    first = teacher.proposals("/questions")
    assert len(first) == 10
    assert teacher.proposals("/questions") == first
    agreed, corrected, *_ = first
    answers = {agreed: first[agreed], corrected: {"negated": not first[corrected]["negated"]}}
    teacher.call("/save", answers=answers)
    teacher.stop()

    teacher = teach()
    assert teacher.proposals("/questions") == first
    assert teacher.call("/questions")["answers"] == answers
    overview = teacher.call("/overview")
    assert (overview["answers"], overview["corrections"]) == (2, 1)
    assert overview["foreseen"] == [True, False]

    seen = set(first)
    for size in (10, 10, 6):
        questions = teacher.proposals("/questions", skip=True).keys()
        assert len(questions) == size
        assert questions.isdisjoint(seen)
        seen |= questions
    again = teacher.proposals("/questions", skip=True).keys()
    assert len(again) == 10
    assert again.isdisjoint(answers)

    teacher.call("/save", answers={agreed: {}, corrected: {}})
    assert teacher.on_disk == {}
    assert teacher.call("/overview")["foreseen"] == []
    assert not re.search("denies|Quaxle|Findings", Path("work/adapt/teaching.json").read_text())


def test_a_sense_and_an_attribute_of_the_users_own_are_learned(teach):
    teacher = teach()
    first, *_ = teacher.proposals("/questions")
    teacher.call("/save", answers={first: {"negated": True}})
    teacher.stop()

    teacher = teach("--attribute", "severe")
    assert all("severe" in labels for labels in teacher.proposals("/questions").values())
    assert teacher.call("/overview")["foreseen"] == []
    teacher.call("/save", answers={first: {}})
    found = teacher.proposals("/search", wording="QUAXLE")
    assert list(found.values()) == [{"negated": False, "severe": False}] * 12
    keys = list(found)
    labels = {"negated": False, "severe": True, "other_sense": True}
    teacher.call("/save", answers=dict.fromkeys(keys[:6], labels))
    assert list(teacher.proposals("/mentions", keys=keys[6:]).values()) == [labels] * 6
    assert teacher.call("/overview")["foreseen"] == [], "searched mentions are no questions"


def test_a_model_that_decides_negation_alone_is_offered_no_other_sense(teach, semeval_checkpoint):
    teacher = teach("--source", str(semeval_checkpoint))
    key, *_ = teacher.proposals("/questions")
    assert teacher.post("/save", json.dumps({"answers": {key: {"other_sense": True}}}))[0] == 409
    teacher.call("/save", answers={key: {"negated": True}})
    assert teacher.call("/overview")["answers"] == 1


def test_a_stored_history_opens(root):
    history = QuestionHistory(root / "tests/stored/teaching-1")
    answers = {
        "5f1c0e7a9b3d2c48:11-16": {"negated": True},
        "0d94b6e1c7a8f253:4-9": {"negated": True},
    }
    outcomes = history.outcomes(answers, ["negated"])
    assert [outcome.was_foreseen for outcome in outcomes] == [True, False]


def test_a_restart_does_not_take_a_file_of_answers_again(teach):
    text = "She denies fever."
    row = {"id": "a", "text": text, "spans": [{"start": 11, "end": 16, "negated": False}]}
    srsly.write_jsonl("earlier.jsonl", [row])
    teacher = teach("--labelled", "earlier.jsonl")
    (key,) = teacher.proposals("/answers")
    teacher.call("/save", answers={key: {"negated": True}})
    teacher.stop()
    assert teach("--labelled", "earlier.jsonl").on_disk == {text: {"negated": True}}


def test_answers_that_other_commands_add_meanwhile_are_kept(teach, capsys):
    teacher = teach()
    assert main(["teach", "notes.jsonl", "--port", "0"]) == 1
    assert "another `negnap teach` is using this folder" in capsys.readouterr().err
    assert main(["teach", "notes.jsonl", "--work", "other", "--port", str(teacher.port)]) == 1
    assert "Give another --port" in capsys.readouterr().err

    def add(number):
        span = {"start": 3, "end": 7, "negated": True}
        add_answers(teacher.args.work, [{"id": "a", "text": f"No gout {number}", "spans": [span]}])

    questions = teacher.proposals("/questions")
    with ThreadPoolExecutor(4) as threads:
        added = threads.map(add, range(20))
        for key, labels in questions.items():
            teacher.call("/save", answers={key: labels})
    list(added)
    assert len(read_answers(teacher.args.work)) == 30
