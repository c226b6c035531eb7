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
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qs

from pydantic import ValidationError

from ...errors import NegnapError
from ...types import Row

_RouteT = TypeVar("_RouteT")

_LOOPBACK = "127.0.0.1"
# A browser keeps unsaved answers by port, so the same one is used again where it is free.
_USUAL_PORT = 8642
_MOST_BODY_BYTES = 1_000_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Routes(NamedTuple):
    """What the server does at each path.

    pages: For a GET request, the function that gives the HTML.
    actions: For a POST request, the function that takes the request's JSON and gives the reply's.
    """

    pages: Mapping[str, Callable[[], bytes]]
    actions: Mapping[str, Callable[[Row], Row]]


class _Refusal(Exception):
    """A request is not served. The reason is sent as the reply's text."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        self.status = status
        self.reason = reason


class LoopbackServer(ThreadingTCPServer):
    """Serves only the requests that have its token. Set its `routes`, and call `serve_forever`.

    It is not an `HTTPServer`, since that class asks the network for this machine's name.

    port: The port to listen on. 0 means any free one.
    """

    daemon_threads = True
    # On Windows, reusing the address would let another program take over the port.
    allow_reuse_address = os.name == "posix"
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        super().__init__((_LOOPBACK, port), _Handler)
        self.routes = Routes(pages={}, actions={})
        self.token = secrets.token_urlsafe(24)
        _, bound_port = self.socket.getsockname()
        #: The values that a request's Host header may have.
        self.hosts = {f"{_LOOPBACK}:{bound_port}", f"localhost:{bound_port}"}
        #: The address for the user to open.
        self.address = f"http://{_LOOPBACK}:{bound_port}/?token={self.token}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print the current exception's type and traceback. Its message could quote a note.

        request: The socket, which is not used.
        client_address: The browser's address, which is not used.
        """
        kind, error, trace = sys.exc_info()
        if kind and not isinstance(error, ConnectionError | TimeoutError):
            place = "".join(traceback.format_tb(trace))
            print(f"negnap: a request failed with {kind.__name__}:\n{place}", file=sys.stderr)


def open_server(port: int | None) -> LoopbackServer:
    """Start listening.

    port: The value of `--port`. 0 means any free port. None means the usual port, or any free port
        if that one is taken.
    """
    if port is not None and not 0 <= port <= 65535:
        raise NegnapError(f"--port is {port}. Give a number up to 65535, or 0 for any free port.")
    try:
        return LoopbackServer(_USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return open_server(0)
        problem = f"Cannot listen on port {port}: {error.strerror}"
        raise NegnapError(f"{problem}. Give another --port.") from None


def _route(routes: Mapping[str, _RouteT], path: str) -> _RouteT:
    if path not in routes:
        raise _Refusal(HTTPStatus.NOT_FOUND, "There is nothing at this address.")
    return routes[path]


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    timeout = 30

    def do_GET(self) -> None:
        self._respond("text/html", self._page)

    def do_POST(self) -> None:
        self._respond("application/json", self._action)

    def log_message(self, *_: Any) -> None:
        """Log nothing, since a page's address holds the token."""

    def _page(self) -> bytes:
        path, _, query = self.path.partition("?")
        tokens = parse_qs(query).get("token", [""])
        self._check_access(tokens[0])
        make_page = _route(self.server.routes.pages, path)
        return make_page()

    def _action(self) -> bytes:
        # The body is read before any refusal, since closing with it unread may lose the reply.
        body = self._body()
        self._check_access(self.headers.get("Authorization", "").removeprefix("Bearer "))
        action = _route(self.server.routes.actions, self.path)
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
        if not (length.isdecimal() and int(length) <= _MOST_BODY_BYTES):
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The body is too large.")
        return self.rfile.read(int(length))

    def _check_access(self, token: str) -> None:
        # Another site can point a name of its own at this machine, but the browser then sends that
        # name as the Host.
        host = self.headers.get("Host")
        own_origin = f"http://{host}"
        if host not in self.server.hosts or self.headers.get("Origin", own_origin) != own_origin:
            raise _Refusal(HTTPStatus.FORBIDDEN, "Only the page of `negnap teach` may ask this.")
        if not hmac.compare_digest(token.encode(errors="replace"), self.server.token.encode()):
            reason = "Open the whole address that `negnap teach` printed. It changes at each start."
            raise _Refusal(HTTPStatus.FORBIDDEN, reason)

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
