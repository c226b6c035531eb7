"""Every test here runs in Chromium and in Firefox, with real clicks and key presses."""

import csv
import json
import re
import shutil
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from spacy_negnap.review.page import write_review
from spacy_negnap.types import ATTRIBUTES

WIDTH, HEIGHT = 1280, 800


class Tab:
    """What a test reads from a page. A subclass for each browser does the acting."""

    def each(self, selector, value="element.textContent"):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.run(f"{found}.map((element) => {value})")

    def text(self, selector):
        (text,) = self.each(selector)
        return text

    def is_shown(self, selector):
        return any(self.each(selector, "element.checkVisibility()"))

    def wait_for(self, selector, text):
        until(lambda: text in self.text(selector))

    @property
    def marks(self):
        return self.each("mark")

    @property
    def note_ids(self):
        return [text.removeprefix("Note ") for text in self.each(".note-id")]

    @property
    def statuses(self):
        return self.each(".status")

    @property
    def current(self):
        """The note of the one row that has an outline."""
        outlined = self.each("li", "getComputedStyle(element).outlineStyle !== 'none'")
        (note_id,) = [name for name, shown in zip(self.note_ids, outlined, strict=True) if shown]
        return note_id

    def load(self, path):
        self.run("void (document.getElementById('notice').textContent = '')")
        self.upload("#load-file", str(Path(path).resolve()))
        until(lambda: self.text("#notice"))
        return self.text("#notice")

    @property
    def estimates(self):
        rows = self.each("#estimates tr", "[...element.cells].map((cell) => cell.textContent)")
        return {name: figures for name, *figures in rows}

    def table(self):
        with self.download("#download-table").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def saved_rows(self, button="#download-reviewed"):
        return [json.loads(line) for line in self.download(button).read_bytes().splitlines()]

    def saved_answers(self, button="#download-reviewed"):
        return [
            (row["id"], row["text"][span["start"] : span["end"]], answers(span))
            for row in self.saved_rows(button)
            for span in row["spans"]
        ]


def answers(span):
    return {name: span[name] for name in ATTRIBUTES if name in span}


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "the page never got there"
        time.sleep(0.05)
    return result


class ChromiumTab(Tab):
    def __init__(self, page, faults):
        self.page = page
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept())

        def check_request(request):
            if not re.fullmatch("file:.*html", request.url):
                faults.append(request.url)

        page.on("request", check_request)
        self.run = page.evaluate
        self.open = page.goto
        self.reload = page.reload
        self.back = page.go_back
        self.click = page.click
        self.click_and_confirm = page.click
        self.double_click = page.dblclick
        self.fill = page.fill
        self.upload = page.set_input_files

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def hold(self, key):
        for _ in range(5):
            self.page.keyboard.down(key)
        self.page.keyboard.up(key)

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def choose(self, selector, label):
        self.page.focus(selector)
        self.page.select_option(selector, label=label)

    def download(self, selector):
        with self.page.expect_download() as started:
            self.click(selector)
        started.value.save_as(started.value.suggested_filename)
        return Path(started.value.suggested_filename)


class FirefoxTab(Tab):
    def __init__(self, client, downloads):
        self._client, self._downloads = client, downloads
        self.handle = client.open(type="tab", focus=True)["handle"]

    @property
    def client(self):
        if self._client.window != self.handle:
            self._client.switch_to_window(self.handle)
        return self._client

    def _find(self, selector):
        return self.client.find_element("css selector", selector)

    def run(self, expression):
        return self.client.execute_script(f"return {expression}", sandbox=None)

    def open(self, url):
        self.client.navigate(url)

    def reload(self):
        self.client.refresh()

    def back(self):
        self.client.go_back()

    def click(self, selector):
        self._find(selector).click()

    def double_click(self, selector):
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.click(self._find(selector)).click().perform()

    def hold(self, key):
        from marionette_driver.keys import Keys

        key = getattr(Keys, key.upper()) if key[1:] else key
        actions = self.client.actions.sequence("key", "keyboard")
        for _ in range(5):
            actions.key_down(key)
        actions.key_up(key).perform()

    def resize(self, width, height):
        bars = self.run("outerHeight - innerHeight")
        self.client.set_window_rect(width=width, height=height + bars)

    def click_and_confirm(self, selector):
        self.click(selector)
        self.client.switch_to_alert().accept()

    def fill(self, selector, text):
        self._find(selector).clear()
        self._find(selector).send_keys(text)

    def upload(self, selector, path):
        self._find(selector).send_keys(path)

    def choose(self, selector, label):
        # Marionette does not scroll a menu out from under the header.
        self.run(f"document.querySelector({json.dumps(selector)}).focus()")
        self._find(selector).find_element("xpath", f"option[. = '{label}']").click()

    def press(self, keys):
        from marionette_driver.keys import Keys

        actions = self.client.actions.sequence("key", "keyboard")
        for chord in keys.split():
            held = [getattr(Keys, key.upper()) if key[1:] else key for key in chord.split("+")]
            for key in held:
                actions.key_down(key)
            for key in reversed(held):
                actions.key_up(key)
        actions.perform()

    def download(self, selector):
        self.click(selector)

        def finished():
            files = list(self._downloads.iterdir())
            return len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size

        until(finished)
        (file,) = self._downloads.iterdir()
        return Path(shutil.move(file, file.name))


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"there is no {names[0]} on PATH")


class Chromium:
    def __init__(self, stack, folder):
        playwright = pytest.importorskip("playwright.sync_api")
        self._path = installed("chromium", "chromium-browser")
        self._launcher = stack.enter_context(playwright.sync_playwright()).chromium
        self._browser = stack.enter_context(self._launcher.launch(executable_path=self._path))

    @contextmanager
    def session(self, storage):
        with ExitStack() as stack:
            browser, faults = self._browser, []
            if not storage:
                options = {"executable_path": self._path, "args": ["--disable-local-storage"]}
                browser = stack.enter_context(self._launcher.launch(**options))
            size = {"width": WIDTH, "height": HEIGHT}
            context = stack.enter_context(browser.new_context(offline=True, viewport=size))
            yield lambda: ChromiumTab(context.new_page(), faults)
            assert faults == []


class Firefox:
    """Playwright cannot drive a stock Firefox, and Marionette needs no separate driver."""

    def __init__(self, stack, folder):
        marionette = pytest.importorskip("marionette_driver.marionette")
        self._downloads = folder / "downloads"
        self._downloads.mkdir()
        prefs = {
            # With no names and no proxy, Firefox cannot reach its makers' services.
            "network.dns.disabled": True,
            "network.trr.mode": 5,
            "network.proxy.type": 0,
            "browser.download.folderList": 2,
            "browser.download.dir": str(self._downloads),
            "browser.download.alwaysOpenPanel": False,
            "gfx.webrender.all": False,
        }
        self._client = marionette.Marionette(
            bin=str(Path(installed("firefox-esr", "firefox")).resolve()),
            app="fxdesktop",
            app_args=["--remote-allow-system-access"],  # to switch storage off
            port=0,
            headless=True,
            prefs=prefs,
            workspace=str(folder),
            gecko_log=str(folder),
        )
        stack.callback(self._client.cleanup)
        self._client.start_session({"strictFileInteractability": False})

    @contextmanager
    def session(self, storage):
        client, first = self._client, self._client.current_window_handle
        client.set_window_rect(width=WIDTH, height=HEIGHT)
        client.set_pref("dom.storage.enabled", storage)
        yield lambda: FirefoxTab(client, self._downloads)
        for handle in set(client.window_handles) - {first}:
            client.switch_to_window(handle)
            client.close()
        client.switch_to_window(first)


@pytest.fixture(scope="module", params=[Chromium, Firefox], ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with ExitStack() as stack:
        yield request.param(stack, tmp_path_factory.mktemp("browser"))


@pytest.fixture
def show(browser, request, tmp_path, monkeypatch):
    """Opens review.html in a new tab, after making it of any rows that are given."""
    monkeypatch.chdir(tmp_path)
    with browser.session(storage=getattr(request, "param", "") != "no storage") as new_tab:

        def open_page(rows=None, **settings):
            if rows is not None:
                with open("review.html", "wb") as file:
                    write_review(rows, file, **settings)
            tab = new_tab()
            tab.open(Path("review.html").resolve().as_uri())
            return tab

        yield open_page


@pytest.fixture
def note():
    """A labelled row whose mentions are in brackets. Naming an attribute gives all five."""

    def make(note_id, marked, score=0.1, *, fields=(), span_fields=(), **scores):
        scores = dict.fromkeys(ATTRIBUTES if scores else (), 0.0) | scores | {"negated": score}
        labels = dict(span_fields)
        for name, value in scores.items():
            prefix = "" if name == "negated" else f"{name}_"
            labels = {name: value >= 0.5, f"{prefix}score": value, f"{prefix}cue": None} | labels
        spans = [
            {"start": found.start() - 2 * count, "end": found.end() - 2 * count - 2, **labels}
            for count, found in enumerate(re.finditer(r"\[.*?\]", marked, re.DOTALL))
        ]
        text = re.sub(r"[][]", "", marked)
        return {"id": str(note_id), "text": text, "spans": spans, **dict(fields)}

    return make


@pytest.fixture
def notes(note):
    """Notes with ids from 0, each with one mention. The odd ones are negated."""
    return lambda count: [
        note(i, f"Day {i}: no [fever].", 0.9) if i % 2 else note(i, f"Day {i}: a [cough].")
        for i in range(count)
    ]
