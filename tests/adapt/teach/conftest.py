"""`negnap teach` on a few notes, served from a thread of this process."""

import json
import threading
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest
import srsly

from spacy_negnap.adapt.answers import read_answers
from spacy_negnap.cli import build_parser
from spacy_negnap.cli.teach import teaching

FINDINGS = "fever cough rash nausea edema wheeze pain headache anemia asthma gout sepsis".split()
FRAMES = [
    "Findings are consistent with %s.",
    "She denies %s.",
    "🙂 Mr Quaxle <nurse> has %s today.",
]


class Teacher:
    """A running command, and a client of it that does what the page does."""

    def __init__(self, arguments):
        self.args = build_parser().parse_args(["teach", *arguments])
        with ExitStack() as stack:
            self.server = stack.enter_context(teaching(self.args))
            threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(self.server.shutdown)
            self.stop = stack.pop_all().close
        _, self.port = self.server.server_address

    def request(self, method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def post(self, path, body, **headers):
        token = {"Authorization": f"Bearer {self.server.token}"}
        return self.request("POST", path, body, **token | headers)

    def call(self, path, **fields):
        status, text = self.post(path, json.dumps(fields))
        assert status == 200, text
        return json.loads(text)

    def proposals(self, path, **fields):
        """The labels that a list shows, by key and in its order."""
        listing = self.call(path, **fields)
        shown = {}
        for note in listing["notes"]:
            for span in note["spans"]:
                key = f"{note['key']}:{span['start']}-{span['end']}"
                shown[key] = {name: label for name, [label] in span["model"].items()}
        return {key: shown[key] for key in listing["keys"]}

    @property
    def on_disk(self):
        """The labels in the answers' file, by note."""
        labels = {}
        for row in read_answers(self.args.work):
            (span,) = row["spans"]
            labels[row["text"]] = {
                name: value for name, value in span.items() if isinstance(value, bool)
            }
        return labels


@pytest.fixture
def teach(tmp_path, monkeypatch):
    """Starts the command with any more options."""
    monkeypatch.chdir(tmp_path)
    texts = [frame % finding for frame in FRAMES for finding in FINDINGS]
    notes = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    srsly.write_jsonl("notes.jsonl", notes)
    (tmp_path / "terms.txt").write_text("\n".join(FINDINGS))
    with ExitStack() as stack:

        def start(*options):
            teacher = Teacher(["notes.jsonl", "--terms", "terms.txt", "--port", "0", *options])
            stack.callback(teacher.stop)
            return teacher

        yield start
