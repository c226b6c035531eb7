"""The page in Chromium, with real clicks and key presses."""

import shutil
import threading
from pathlib import Path

import pytest
import spacy
from thinc.api import Config

from spacy_negnap.adapt import answers
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.training.mention_items import fine_tune, to_items

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
SMALL = {
    "data.sentences": 30,
    "pretraining.replay": 16,
    "search.sentences": 10,
    "self_training.replay": 16,
    "self_training.blends": [],
    "corrections.replay": 16,
}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("there is no chromium on PATH")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=path) as chromium,
    ):
        yield chromium


@pytest.fixture
def page(browser):
    """It must raise no error, call no other host, and put nothing but the token in an address."""
    faults = []
    addresses = []

    def on_console(line):
        # Some tests have a request refused on purpose, which the browser logs.
        if "Failed to load" not in line.text:
            faults.append(line.text)

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", on_console)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert faults == []
    for address in addresses:
        assert address.startswith("http://127.0.0.1:")
        assert "?" not in address.partition("?token=")[0]


def visit(page, teacher):
    page.goto(teacher.server.address)
    expect(page.locator("#list-name")).to_have_text("Is the model right?")


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def search(page, wording):
    press(page, "/")
    page.keyboard.type(wording)
    page.keyboard.press("Enter")
    expect(page.locator("#list-name")).to_contain_text("in sentences with")


def contexts(page):
    return page.locator(".context").all_text_contents()


def test_ten_answers_bring_ten_new_questions_and_undo_goes_back(teach, page):
    teacher = teach()
    visit(page, teacher)
    expect(page.locator("#train")).to_be_disabled()
    first = contexts(page)
    press(page, "x" + "a" * 9)
    expect(page.locator("#summary")).to_have_text("10 answers saved, with 1 correction")
    expect(page.locator("#foreseen")).to_have_text("9 of the last 10.")
    expect(page.locator(".status")).to_have_text([""] * 10)
    assert set(teacher.on_disk) == set(first)
    assert set(first).isdisjoint(contexts(page))

    press(page, "z")
    expect(page.locator(".status")).to_have_text(["Saved"] * 9 + [""])
    assert contexts(page) == first
    assert set(teacher.on_disk) == set(first[:9])

    page.click("#show-answers")
    expect(page.locator("#list-name")).to_have_text("Your 9 answers.")
    page.locator("#mentions li", has_text=first[0]).get_by_text("Clear").click()
    expect(page.locator("#summary")).to_have_text("8 answers saved, with 0 corrections")
    assert set(teacher.on_disk) == set(first[1:9])

    page.reload()
    expect(page.locator("#foreseen")).to_have_text("8 of the last 8.")


def test_a_rule_is_stated_by_search_and_its_changes_can_be_answered(teach, page):
    teacher = teach("--assertion")
    visit(page, teacher)
    search(page, "quaxle")
    expect(page.locator("#list-name")).to_have_text("12 mentions in sentences with “quaxle”.")
    for context, mark in zip(contexts(page), page.locator("mark").all_text_contents(), strict=True):
        assert context == f"🙂 Mr Quaxle <nurse> has {mark} today."

    page.click("#show-questions")
    expect(page.locator("#list-name")).to_have_text("Is the model right?")
    search(page, '"Consistent with"')
    expect(page.locator(".found")).to_have_text(["consistent with"] * 12)
    press(page, "fa" * 5)
    expect(page.locator("#summary")).to_have_text("5 answers saved, with 5 corrections")
    assert [labels["family"] for labels in teacher.on_disk.values()] == [True] * 5
    expect(page.locator("#foreseen")).to_be_empty()

    change = page.locator(".change", has_text="consistent with")
    expect(change).to_contain_text("→ family")
    change.click()
    expect(page.locator(".result")).to_have_text(["Family"] * 7)
    press(page, "fa")
    expect(page.locator("#summary")).to_have_text("6 answers saved, with 5 corrections")
    assert teacher.on_disk[contexts(page)[0]]["family"] is False


def test_the_advice_says_when_to_stop(teach, page):
    overview = {"answers": 90, "corrections": 5, "sinceStated": 90, "read": 36, "changes": []}
    page.route("**/overview", lambda route: route.fulfill(json=overview))
    visit(page, teach())
    # `hits` has the number of foreseen answers in each thirty, with the latest last.
    for hits, more, advice in [
        ((30,), {}, "Answer about 50 more."),
        ((30,), {"corrections": 0}, "You agree with it so far."),
        ((10, 15, 22), {"corrections": 5}, "up from 15, so more answers still help."),
        ((10, 22, 21), {}, "stopped rising. If the changes below look right, train"),
        ((10, 22, 27), {"sinceStated": 9}, "check your latest rule."),
        ((10, 22, 27), {"sinceStated": 10}, "train the model."),
    ]:
        foreseen = []
        for count in hits:
            foreseen += [True] * count + [False] * (30 - count)
        overview |= {"foreseen": foreseen, **more}
        page.click("#show-questions")
        expect(page.locator("#advice")).to_contain_text(advice)
        expect(page.locator("#foreseen")).to_have_text(f"{hits[-1]} of the last 30.")


def test_an_answer_shows_as_saved_only_once_it_is(teach, page, monkeypatch):
    teacher = teach()
    visit(page, teacher)
    status = page.locator(".status").first
    may_write = threading.Event()
    save = answers.save_jsonl

    def full_disk(*_):
        may_write.wait()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(answers, "save_jsonl", full_disk)
    press(page, "a")
    expect(status).to_have_text("Saving…")
    may_write.set()
    expect(status).to_have_text("Not saved")
    expect(page.locator("#unsaved")).to_contain_text("No space left on device")
    assert teacher.on_disk == {}
    monkeypatch.setattr(answers, "save_jsonl", save)
    expect(status).to_have_text("Saved")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert len(teacher.on_disk) == 1

    questions = contexts(page)
    teacher.stop()
    press(page, "x")
    expect(page.locator("#unsaved")).to_contain_text("does not reply")
    assert "Quaxle" not in page.evaluate("JSON.stringify(localStorage)")
    teacher = teach("--port", str(teacher.port))
    visit(page, teacher)
    expect(page.locator(".status")).to_have_text(["Saved"] * 2 + [""] * 8)
    assert contexts(page) == questions
    assert set(teacher.on_disk) == set(questions[:2])


def test_one_button_trains_and_opens_the_report(teach, page, tiny_bert, toy_rows, root):
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("negation_classifier", config={"model": {"encoder": str(tiny_bert)}})
    items = to_items(toy_rows, Lexicon(), ["negated"], gate=True)
    fine_tune(pipe.network, items, epochs=1, batch_size=16, learn_rate=0.002, seed=0, title="")
    nlp.to_disk("source")
    Config().from_disk(root / "configs/adapt.cfg", overrides=SMALL).to_disk("small.cfg")
    teacher = teach("--source", "source", "--config", "small.cfg", "--name", "mine")
    visit(page, teacher)
    press(page, "xa")
    page.click("#train")
    expect(page.locator("#progress")).to_be_visible()
    press(page, "a")
    page.click("#stop-training")
    expect(page.locator("#train")).to_have_text("Train the model")
    assert len(teacher.on_disk) == 2

    Path("terms.txt").rename("moved.txt")
    page.click("#train")
    expect(page.locator("#training-problem")).to_contain_text("terms.txt: there is no such file")
    page.click("#close-training")
    Path("moved.txt").rename("terms.txt")

    page.click("#train")
    expect(page.locator("#training-title")).to_have_text("The model is trained", timeout=600_000)
    (wheel,) = Path("packages").resolve().iterdir()
    expect(page.locator("#install")).to_contain_text(f'pip install "{wheel}"')
    expect(page.frame_locator("iframe").locator(".verdict")).to_be_visible()
    expect(page.frame_locator("iframe").locator("tr", has_text="answered")).to_contain_text("2")
