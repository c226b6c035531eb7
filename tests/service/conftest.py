import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import pytest

httpx = pytest.importorskip("httpx")
pytest.importorskip("fastapi")


class Service:
    """A real `negnap serve`, on a loopback port that the system chooses."""

    def __init__(self, arguments, folder, environment=()):
        command = [sys.executable, "-m", "spacy_negnap", "serve", *map(str, arguments)]
        self.process = subprocess.Popen(
            [*command, "--port", "0"],
            cwd=folder,
            env={**os.environ, "NEGNAP_TOKEN": "", **dict(environment)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._printed = ""

    def __enter__(self):
        for line in self.process.stdout:
            self._printed += line
            if listening := re.fullmatch(r"Listening on (http://127\.0\.0\.1:(\d+))\n", line):
                self.url = listening[1]
                self.port = int(listening[2])
                self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
                self.get = self.client.get
                self.post = self.client.post
                return self
        pytest.fail(self._printed)

    def __exit__(self, *_):
        self.client.close()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()

    def terminate(self):
        """Signal all its processes, as a service manager does."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)

    def log(self):
        """All that it printed, once it has stopped."""
        rest, _ = self.process.communicate(timeout=60)
        return self._printed + rest

    def begin(self, note, headers=""):
        return Upload(self.port, json.dumps(note).encode(), headers)


class Upload:
    """A request whose body is kept back until `finish`."""

    def __init__(self, port, body, headers):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.body = body
        head = f"Host: 127.0.0.1\r\nContent-Length: {len(body)}\r\nExpect: 100-continue\r\n"
        self.socket.sendall(f"POST /annotate HTTP/1.1\r\n{head}{headers}\r\n".encode())
        # The reply starts like "HTTP/1.1 100". It is only peeked at, so `reply` can still read it.
        start_of_reply = self.socket.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL)
        #: 100 if the service has admitted the request and asks for its body.
        self.first_status = int(start_of_reply[-3:])

    def finish(self):
        self.socket.sendall(self.body)
        return self.reply()

    def reply(self):
        with self.socket, HTTPResponse(self.socket) as response:
            response.begin()
            return response.status, json.load(response)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "terms.txt").write_text("fever\tSYMPTOM\ncough\tSYMPTOM\nrash\n")
    return folder


@pytest.fixture(scope="module")
def serve(folder):
    """Starts a service, with the command's arguments and any environment variables."""
    with ExitStack() as stack:

        def start(*arguments, **environment):
            return stack.enter_context(Service(arguments, folder, environment))

        yield start
