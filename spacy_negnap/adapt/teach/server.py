"""A server for one person's browser on this machine. It needs no extra, and logs no request."""

import hmac
import json
import os
import secrets
import sys
import traceback
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from pydantic import ValidationError

from ...errors import NegnapError
from ...types import Row

_LOOPBACK = "127.0.0.1"
# A browser keeps unsaved answers by port, so the same one is used again where it is free.
_USUAL_PORT = 8642
_MOST_BYTES = 1_000_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Routes(NamedTuple):
    """By path: the `pages` that GET gives, and the `actions` that take and give JSON by POST."""

    pages: Mapping[str, Callable[[], bytes]]
    actions: Mapping[str, Callable[[Row], Row]]


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        self.status, self.reason = status, reason


class Server(ThreadingTCPServer):
    """Set its `routes`, and call `serve_forever`.

    It is no `HTTPServer`, which asks the network for this machine's name.
    """

    daemon_threads = True
    # On Windows this would let another program take over the port.
    allow_reuse_address = os.name == "posix"
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        super().__init__((_LOOPBACK, port), _Handler)
        self.routes = Routes({}, {})
        self.token = secrets.token_urlsafe(24)
        port = self.server_address[1]
        self.hosts = {f"{_LOOPBACK}:{port}", f"localhost:{port}"}
        self.address = f"http://{_LOOPBACK}:{port}/?token={self.token}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """An exception's message could quote a note, so only its kind and place are printed."""
        kind, error, trace = sys.exc_info()
        if kind and not isinstance(error, ConnectionError | TimeoutError):
            place = "".join(traceback.format_tb(trace))
            print(f"negnap: a request failed with {kind.__name__}:\n{place}", file=sys.stderr)


def open_server(port: int | None) -> Server:
    """Listen on a `port`. 0 is any free one, and so is None if the usual one is taken."""
    if port is not None and not 0 <= port <= 65535:
        raise NegnapError(f"--port is {port}. Give a number up to 65535, or 0 for any free port.")
    try:
        return Server(_USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return open_server(0)
        problem = f"Cannot listen on port {port}: {error.strerror}"
        raise NegnapError(f"{problem}. Give another --port.") from None


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        self._respond("text/html", self._page)

    def do_POST(self) -> None:
        self._respond("application/json", self._action)

    def log_message(self, *_: Any) -> None:
        """An address holds the token."""

    def _page(self) -> bytes:
        path, _, query = self.path.partition("?")
        self._admit(parse_qs(query).get("token", [""])[0])
        return self._route(self.server.routes.pages, path)()

    def _action(self) -> bytes:
        # A connection that is closed with its body unread may lose the reply too.
        body = self._body()
        self._admit(self.headers.get("Authorization", "").removeprefix("Bearer "))
        action = self._route(self.server.routes.actions, self.path)
        unreadable = _Refusal(HTTPStatus.BAD_REQUEST, "The body is not the JSON that is expected.")
        try:
            fields = json.loads(body)
        except (ValueError, RecursionError):
            raise unreadable from None
        if not isinstance(fields, dict):
            raise unreadable
        try:
            return json.dumps(action(fields)).encode()
        except ValidationError:
            raise unreadable from None

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if not (length.isdecimal() and int(length) <= _MOST_BYTES):
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The body is too large.")
        return self.rfile.read(int(length))

    def _admit(self, token: str) -> None:
        # Another site can point a name of its own at this machine, but cannot hide that name.
        host = self.headers.get("Host")
        own_origin = f"http://{host}"
        if host not in self.server.hosts or self.headers.get("Origin", own_origin) != own_origin:
            raise _Refusal(HTTPStatus.FORBIDDEN, "Only the page of `negnap teach` may ask this.")
        if not hmac.compare_digest(token.encode(errors="replace"), self.server.token.encode()):
            reason = "Open the whole address that `negnap teach` printed. It changes at each start."
            raise _Refusal(HTTPStatus.FORBIDDEN, reason)

    def _route(self, routes: Mapping[str, Any], path: str) -> Any:
        if path not in routes:
            raise _Refusal(HTTPStatus.NOT_FOUND, "There is nothing at this address.")
        return routes[path]

    def _respond(self, media_type: str, make_content: Callable[[], bytes]) -> None:
        try:
            content = make_content()
        except _Refusal as refusal:
            self._send_problem(refusal.status, refusal.reason)
        except NegnapError as error:
            self._send_problem(HTTPStatus.CONFLICT, str(error))
        except OSError as error:
            self._send_problem(HTTPStatus.INTERNAL_SERVER_ERROR, f"{error}.")
        except Exception:
            self.server.handle_error(self.request, self.client_address)
            self._send_problem(HTTPStatus.INTERNAL_SERVER_ERROR, "It failed. See the terminal.")
        else:
            self._send(HTTPStatus.OK, media_type, content)

    def _send_problem(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "text/plain", reason.encode(errors="replace"))

    def _send(self, status: HTTPStatus, media_type: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
